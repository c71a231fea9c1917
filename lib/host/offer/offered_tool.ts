import type { Json, JsonObject } from "../../base/json.ts";

/** What a tool knows of the request that it answers. */
export interface Caller {
  signal?: AbortSignal;
  /** Whether a model chose the arguments, as over MCP, rather than a program. */
  isModel: boolean;
}

/** A tool of the server, the same over MCP and REST. It checks its own arguments. */
export interface OfferedTool {
  name: string;
  description: string;
  /** True for ctx's own tools, which only read. */
  builtin: boolean;
  parameters: JsonObject;
  execute(args: JsonObject, caller: Caller): Promise<Json>;
}
