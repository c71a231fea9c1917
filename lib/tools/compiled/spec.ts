import type * as z from "zod/mini";
import type { JsonObject } from "../../base/json.ts";
import type { Capability } from "../../config/capabilities.ts";
import type { Implementation } from "../implementation.ts";

/** What a compiled tool gets with each call, besides its input. */
export interface CompiledContext<Config = unknown, Restrictions = unknown> {
  /** The binding's `[config]`, with secrets read. */
  config: Config;
  /** The binding's `[restrictions]`, which the tool has to enforce. */
  restrictions: Restrictions;
  /** Aborts when the run stops. */
  signal: AbortSignal;
  /** With `callId`, the same on every attempt of a call: an idempotency key. */
  runId: string;
  callId: string;
  /** The workspace's root. */
  root: string;
}

/** A tool in the host's own code, as `defineTool` gives it. */
export interface CompiledTool {
  id: string;
  version: string;
  description: string;
  capabilities: readonly Capability[];
  repeatable: boolean;
  parameters: JsonObject;
  restrictionNames: readonly string[];
  input: z.core.$ZodType;
  output?: z.core.$ZodType;
  config?: z.core.$ZodType;
  restrictions?: z.core.$ZodType;
  execute(input: unknown, context: CompiledContext): unknown;
}

/** A compiled tool as one that a binding can name. */
export function compiledImplementation(tool: CompiledTool): Implementation {
  return {
    id: tool.id,
    version: tool.version,
    trust: "compiled",
    restrictions: tool.restrictionNames,
    define(binding) {
      if (tool.config) binding.config(tool.config, { secrets: true });
      if (tool.restrictions) binding.restrictions(tool.restrictions);
      return {
        description: tool.description,
        parameters: tool.parameters,
        capabilities: [...tool.capabilities],
        repeatable: tool.repeatable,
        load: async (...at) => (await import("./backend.ts")).compiledBackend(tool, ...at),
      };
    },
  };
}
