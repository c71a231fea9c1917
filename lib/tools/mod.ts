import { own } from "../base/json.ts";
import { suggest } from "../base/suggest.ts";
import type { Config } from "../config/config_schema.ts";
import { compiledImplementation, type CompiledTool } from "./compiled/spec.ts";
import { gitDiff, gitLog, gitStatus } from "./git/spec.ts";
import { harnessGetState, harnessRefine } from "./harness/spec.ts";
import type { Implementation } from "./implementation.ts";
import { luaImplementation } from "./lua/spec.ts";
import { command, processExec, workspaceExec } from "./programs/spec.ts";
import { mcpTool } from "./mcp/spec.ts";
import {
  scopedFileRead,
  workspaceList,
  workspaceRead,
  workspaceSearch,
} from "./files/read_spec.ts";
import { get, search } from "./index/spec.ts";
import { agentInvoke } from "./run/spec.ts";
import { webFetch } from "./web/spec.ts";
import {
  workspaceDelete,
  workspaceMove,
  workspacePatch,
  workspaceWrite,
} from "./files/edit_spec.ts";

/** The tools that an agent can list with no binding file. */
export const DIRECT_TOOLS: Readonly<Record<string, Implementation>> = {
  "search": search,
  "get": get,
  "workspace.read": workspaceRead,
  "workspace.list": workspaceList,
  "workspace.search": workspaceSearch,
  "workspace.patch": workspacePatch,
  "workspace.write": workspaceWrite,
  "workspace.delete": workspaceDelete,
  "workspace.move": workspaceMove,
  "workspace.exec": workspaceExec,
  "git.status": gitStatus,
  "git.diff": gitDiff,
  "git.log": gitLog,
  "process.exec": processExec,
  "agent.invoke": agentInvoke,
  "harness.get_state": harnessGetState,
  "harness.refine": harnessRefine,
};

/** The built-in implementations that a binding can name. */
const BINDABLE: readonly Implementation[] = [
  ...Object.values(DIRECT_TOOLS).filter((implementation) => implementation !== agentInvoke),
  scopedFileRead,
  command,
  webFetch,
];

/** Why an id names nothing. */
export interface Unknown {
  message: string;
  hint: string;
}

/** The namespaces whose implementations come from config. Each gets the rest of the id. */
const CONFIGURED: Readonly<
  Record<string, (rest: string, config: Config) => Implementation | Unknown>
> = { lua: luaImplementation, mcp: mcpTool };

/** Whether only ctx may use this name for a tool. */
export function isReservedName(name: string): boolean {
  return own(DIRECT_TOOLS, name) !== undefined ||
    /^(workspace|git|harness|runtime|mcp)\./.test(name);
}

/** Looks an implementation up. Nothing is ever fetched or loaded to find one. */
export function findImplementation(
  id: string,
  config: Config,
  compiled: readonly CompiledTool[],
): Implementation | Unknown {
  const [namespace = ""] = id.split(".");
  const configured = own(CONFIGURED, namespace);
  if (configured) return configured(id.slice(namespace.length + 1), config);
  const known = [...BINDABLE, ...compiled.map(compiledImplementation)];
  const found = known.find((implementation) => implementation.id === id);
  if (found) return found;
  const hint = suggest(id, known.map((implementation) => implementation.id), "Available");
  return namespace === "builtin" ? { message: `unknown implementation "${id}"`, hint } : {
    message: `the implementation "${id}" is not registered in this program`,
    hint: `a host program has to register it as a compiled tool; ${hint}`,
  };
}
