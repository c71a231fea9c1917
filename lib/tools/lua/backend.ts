import { CtxError } from "../../base/errors.ts";
import { revealSecrets } from "../../base/secrets.ts";
import { oneLine } from "../../base/text.ts";
import { resourcePath } from "../../config/workspace.ts";
import type { BoundTool } from "../implementation.ts";
import { defaultRunner } from "../../lua/default_runner.ts";
import { scriptFence } from "../../lua/fence.ts";
import { ScriptError, type ScriptHost, type ScriptJob } from "../../lua/job.ts";
import {
  asText,
  type Backend,
  type BackendSite,
  currentIndex,
  OutcomeUnknown,
} from "../backend.ts";

const LOG_LINES_KEPT = 5;

/** Runs a script in a fresh VM for each call, so a resumed run finds it exactly as a new one does. */
export function luaBackend(
  resolved: ScriptJob,
  path: string,
  sources: string[] | undefined,
  tool: BoundTool,
  site: BackendSite,
): Backend {
  const { workspace, consent, redact, shared } = site;
  const fence = scriptFence(workspace, resourcePath(workspace, path));
  const job = { ...resolved, script: { ...resolved.script, fence } };
  const { runner } = shared.get("lua", () => {
    const runner = defaultRunner();
    return { runner, close: async () => await (await runner)[Symbol.asyncDispose]() };
  });
  const context: ScriptHost["context"] = async (request, signal) => {
    const { scriptContext } = await import("../../retrieval/script_context.ts");
    const { workspace } = await currentIndex(site, signal);
    return scriptContext(workspace, consent, { sources })(request, signal);
  };
  return {
    async prepare({ signal }) {
      try {
        await (await runner).run({ ...job, rehearsal: true }, { signal });
      } catch (error) {
        if (!(error instanceof ScriptError)) throw error;
        throw new CtxError("preparation_failed", redact(error.message), {
          hint: "correct the script, or what its manifest lists, and start a new run",
        });
      }
    },
    async call(args, { signal }) {
      const logged: string[] = [];
      const log: ScriptHost["log"] = (level, text) =>
        logged.push(`\n[${level}] ${oneLine(redact(text), 200)}`);
      try {
        const call = { args, config: revealSecrets(JSON.parse(JSON.stringify(tool.config))) };
        return asText(await (await runner).run({ ...job, call }, { signal, context, log }));
      } catch (error) {
        if (!(error instanceof ScriptError)) throw error;
        const message = error.message + logged.slice(-LOG_LINES_KEPT).join("");
        throw error.cutShort ? new OutcomeUnknown(message) : new CtxError(error.code, message);
      }
    },
  };
}
