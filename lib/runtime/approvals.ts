// How a live run gets a decision from a person.
import { abortable, sleep } from "../base/async.ts";
import type { Decision } from "../core/events.ts";
import { awaitingApproval, type PendingCall } from "../core/record.ts";
import { pendingApproval } from "../core/state.ts";
import { whyNotResumable } from "../resolve/plan.ts";
import type { ActiveRun } from "./active_run.ts";
import type { ApprovalHandler } from "./options.ts";

const POLL_MS = 100;

async function askHandler(
  { plan }: ActiveRun,
  handler: ApprovalHandler,
  call: PendingCall,
  signal: AbortSignal,
): Promise<Decision | "pause"> {
  const answer = await handler(call, signal);
  if (answer === "pause") return answer;
  const { approved, by = plan.standing.by, via = "handler", reason, always } =
    typeof answer === "object" ? answer : { approved: answer };
  return {
    approved: approved === true,
    by,
    via,
    reason,
    ...approved === true && always && { always },
  };
}

/** Resolves once another process has put a decision into the journal. */
async function awaitOutsider({ tree, state }: ActiveRun, signal: AbortSignal): Promise<undefined> {
  while (pendingApproval(state)) {
    await sleep(POLL_MS, signal);
    await tree.refresh(state);
  }
}

/** Gives a new decision, "pause", or undefined when the journal has a decision by now. */
async function askSomeone(
  run: ActiveRun,
  call: PendingCall,
): Promise<Decision | "pause" | undefined> {
  const { session, options, plan } = run;
  const mode = options.approvals ?? (whyNotResumable(session.plan) ? "deny" : "pause");
  if (mode === "deny") return { approved: false, by: plan.standing.by, via: "mode" };
  if (mode === "pause") return mode;
  const settled = new AbortController();
  const signal = AbortSignal.any([run.signal, settled.signal]);
  if (mode === "wait") options.onProgress?.({ type: "waiting", call });
  try {
    const asked = mode === "wait" ? [] : [askHandler(run, mode, call, signal)];
    return await run.tree.clock.paused(() =>
      abortable(Promise.race([...asked, awaitOutsider(run, signal)]), signal)
    );
  } finally {
    settled.abort();
  }
}

/** Commits a decision on the request that the run waits on, or pauses the run. */
export async function awaitDecision(run: ActiveRun): Promise<void> {
  const { tree, state, session } = run;
  await tree.commit();
  await tree.refresh(state);
  const asked = pendingApproval(state);
  if (!asked) return;
  const answer = await askSomeone(run, awaitingApproval(state, asked.request));
  if (answer === "pause") tree.record(state, { type: "run_paused", status: "waiting_approval" });
  else if (answer) {
    const { call_id } = asked.request;
    const reason = answer.reason && session.redact(answer.reason);
    tree.record(state, { type: "approval_decided", call_id, ...answer, reason });
    await tree.commit();
  }
}
