import { isBudgetCode } from "../../core/budgets.ts";
import type { RunRecord } from "../../core/record.ts";
import { withRunning } from "../../host/decisions.ts";
import {
  continueRun,
  type DriveOptions,
  MAX_INPUT_BYTES,
  resumeRun,
  runAgent,
  RunRefused,
} from "../../host/runs.ts";
import { stagedText } from "../changes/text.ts";
import type { Handler } from "../command.ts";
import type { Invocation } from "../invocation.ts";
import { readStdin } from "../read_stdin.ts";
import { noteFault } from "../report_error.ts";
import { dim, note, print, printJson } from "../terminal.ts";
import { approvalMode } from "./approval_mode.ts";
import { LiveView } from "./live_view.ts";
import { resumeHint } from "./resume_hint.ts";
import { citationsText, statusText, usageText, waitingText } from "./run_text.ts";

const EXIT_CODES = {
  completed: 0,
  failed: 1,
  waiting_approval: 3,
  needs_reconciliation: 4,
  running: 4,
  interrupted: 130,
  cancelled: 130,
};

export function exitCodeOf({ error, status }: RunRecord): number {
  return isBudgetCode(error?.code) ? 5 : EXIT_CODES[status];
}

function report(call: Invocation, record: RunRecord, streamed: string, canResume: boolean): void {
  const { id, status, output, error, usage, pending } = record;
  if (call.json) printJson(record, call.has("events") ? 0 : 2);
  else if (output !== null && !call.has("events") && output !== streamed) {
    print(output.replace(/\n$/, ""));
  }
  if (error) noteFault(error.message, error.hint);
  if (call.json || call.has("events")) return;
  const cited = citationsText(record);
  if (cited) note(cited);
  if (pending.length) note(waitingText(call.ctx, record));
  note(dim(`run ${id} `), statusText(status), dim(` (${usageText(usage)})`));
  if (canResume) note(resumeHint(call, record));
  if (status === "failed") {
    note(
      `${canResume ? "Or follow" : "Follow"} it up with: ${call.ctx} agent continue ${id} INPUT`,
    );
  }
  if (record.staged && !canResume && !pending.length) note(stagedText(call.ctx, record));
}

/** Drives a run with the command line's options, prints how it stopped, and gives the exit code. */
async function driven(
  call: Invocation,
  drive: (options: DriveOptions) => Promise<RunRecord>,
): Promise<number> {
  const view = new LiveView({ json: call.json, events: call.has("events"), ctx: call.ctx });
  let canResume = false;
  try {
    const record = await drive({
      approvals: approvalMode(call),
      approve: call.list("approve"),
      sync: !call.has("no-sync"),
      signal: call.stopSignal(),
      onEvent(event) {
        canResume = event.type === "run_paused" || (event.type === "run_failed" && event.resumable);
        view.onEvent(event);
      },
      onProgress: view.onProgress,
    }).finally(() => view.settle());
    report(call, record, view.streamed, canResume);
    return exitCodeOf(record);
  } catch (thrown) {
    if (!(thrown instanceof RunRefused)) throw thrown;
    const { code, message, hint, record } = thrown;
    report(
      call,
      { ...withRunning(call.workspace, record), error: { code, message, hint } },
      "",
      false,
    );
    return 4;
  }
}

/** A command that starts a run. Its first argument names the agent, or the run to go on from. */
function starting(start: typeof continueRun): Handler {
  return async (call) => {
    const [target, given] = call.args as [string, string];
    const { host } = call;
    const input = given === "-" ? await readStdin(MAX_INPUT_BYTES) : given;
    const flags = {
      model: call.text("model"),
      runKey: call.text("run-key"),
      attach: call.list("attach"),
      from: call.number("from"),
      staged: call.has("staged"),
    };
    return driven(call, (options) => start(host, target, input, { ...options, ...flags }));
  };
}

export const run = starting(runAgent);
export const followUp = starting(continueRun);

export const resume: Handler = (call) =>
  driven(
    call,
    (options) =>
      resumeRun(call.host, call.args[0]!, { ...options, restartMcp: call.has("restart-mcp") }),
  );
