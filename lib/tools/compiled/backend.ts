import * as z from "zod/mini";
import { abortable } from "../../base/async.ts";
import { CtxError } from "../../base/errors.ts";
import type { Json } from "../../base/json.ts";
import { revealSecrets } from "../../base/secrets.ts";
import type { BoundTool } from "../implementation.ts";
import type { CompiledTool } from "./spec.ts";
import { asText, type Backend, type BackendSite } from "../backend.ts";

async function parsed(
  schema: z.core.$ZodType | undefined,
  value: unknown,
  what: string,
): Promise<unknown> {
  if (!schema) return value;
  const result = await z.safeParseAsync(schema, value);
  if (result.success) return result.data;
  const faults = result.error.issues.map(({ path, message }) => [...path, message].join(": "));
  throw new CtxError("invalid_value", `invalid ${what}: ${faults.join("; ")}`);
}

/** Runs the host's own code, in the supervisor, with the host's permissions. */
export function compiledBackend(
  tool: CompiledTool,
  plan: BoundTool,
  { workspace }: BackendSite,
): Backend {
  return {
    async call(args, { signal, runId, callId }) {
      const work = async () => {
        const input = await parsed(tool.input, args, "arguments");
        const config = await parsed(tool.config, revealSecrets(plan.config), "config");
        const restrictions = await parsed(tool.restrictions, plan.restrictions, "restrictions");
        signal.throwIfAborted();
        const context = { config, restrictions, signal, runId, callId, root: workspace.root };
        return await parsed(tool.output, await tool.execute(input, context), "result");
      };
      // The host's code may ignore the signal; the run stops on time all the same.
      return asText(await abortable(work(), signal) as Json ?? null);
    },
  };
}
