import { RunRefused } from "../../host/runs.ts";
import { exportRun, importRun } from "../../host/travel.ts";
import type { Handler } from "../command.ts";
import type { Invocation } from "../invocation.ts";
import { reportError } from "../report_error.ts";
import { resumeHint } from "../runs/resume_hint.ts";
import { statusText, waitingText } from "../runs/run_text.ts";
import { note, print, printJson, warn } from "../terminal.ts";

/** A run that another process owns gives exit 4, as it does for `resume`. */
function unlessOwned(handler: (call: Invocation) => Promise<void>): Handler {
  return async (call) => {
    try {
      await handler(call);
    } catch (thrown) {
      if (!(thrown instanceof RunRefused)) throw thrown;
      reportError(thrown, { json: call.json, debug: call.has("debug") });
      return 4;
    }
  };
}

export const exportCommand = unlessOwned(async (call) => {
  const { workspace } = call;
  const file = call.text("output")!;
  const exported = await exportRun(workspace, call.args[0]!, file);
  const { id, status } = exported.run;
  if (workspace.config.workspace.id === undefined && status !== "completed") {
    warn(
      "this workspace has no [workspace] id, so only a checkout at this path can import the run",
    );
  }
  if (call.json) return printJson(exported);
  print(`exported run ${id} `, statusText(status), ` to ${file}`);
});

const OUTCOMES = { added: "imported", extended: "extended", unchanged: "already had" };

export const importCommand = unlessOwned(async (call) => {
  const imported = await importRun(call.host, call.args[0]!);
  if (call.json) return printJson(imported);
  const { outcome, run } = imported;
  print(`${OUTCOMES[outcome]} run ${run.id} `, statusText(run.status));
  if (run.pending.length) note(waitingText(call.ctx, run));
  if (run.pending.some(({ diff }) => diff)) {
    note("The diff comes from the file. If the change differs here, the resume asks again.");
  }
  if (["completed", "failed", "cancelled"].includes(run.status)) return;
  note(resumeHint(call, run));
});
