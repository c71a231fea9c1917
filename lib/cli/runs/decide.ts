import {
  cancelRun,
  decideCall,
  reconcileCall,
  type Reconciliation,
  type Settled,
} from "../../host/decisions.ts";
import { listPending } from "../../host/history.ts";
import type { Handler } from "../command.ts";
import type { Invocation } from "../invocation.ts";
import { join, note, print, printJson } from "../terminal.ts";
import { resumeHint } from "./resume_hint.ts";
import { statusText, waitingText } from "./run_text.ts";

export const approvals: Handler = async (call) => {
  const pending = await listPending(call.workspace);
  if (call.json) return printJson(pending);
  if (pending.length === 0) return note("Nothing waits for a decision.");
  print(
    join(
      pending.map((item) => waitingText(call.ctx, { id: item.run_id, pending: [item] })),
      "\n\n",
    ),
  );
};

function report(call: Invocation, verb: string, { call: settled, run, live }: Settled): void {
  if (call.json) return printJson(run);
  print(`${verb}: ${settled.tool} (${settled.call_id})`);
  note(
    live ? "The run is live and goes on by itself." : resumeHint(call, run),
  );
}

function decide(approved: boolean): Handler {
  return async (call) => {
    const settled = await decideCall(call.workspace, call.args[0]!, call.args[1], {
      approved,
      reason: call.text("reason"),
      always: call.text("always") as "tool" | "call" | undefined,
    });
    report(call, approved ? "approved" : "denied", settled);
  };
}

export const approve = decide(true);
export const deny = decide(false);

export const reconcile: Handler = async (call) => {
  const outcome = call.text("outcome") as Reconciliation["outcome"];
  report(
    call,
    outcome,
    await reconcileCall(call.workspace, call.args[0]!, call.args[1]!, {
      outcome,
      note: call.text("note"),
    }),
  );
};

export const cancel: Handler = async (call) => {
  const run = await cancelRun(call.workspace, call.args[0]!);
  if (call.json) return printJson(run);
  print(
    `run ${run.id} `,
    statusText(run.status),
    run.status === "cancelled" ? "" : " before it could be cancelled",
  );
};
