// How a live run gets a decision: from the journal, from a standing approval, or from a person.
import { abortable, sleep } from "../base/async.ts";
import { canonicalJson } from "../base/json.ts";
import { CAPABILITIES } from "../config/capabilities.ts";
import { without } from "../resolve/fixed_arguments.ts";
import { whyNotResumable } from "../resolve/plan.ts";
import { effectOf, Suspension } from "../tools/backend.ts";
import type { ApprovalRequest, Decision } from "../tools/call_events.ts";
import type { Frame } from "./frame.ts";
import { operatorName } from "./operator.ts";
import type { ApprovalHandler } from "./options.ts";
import { awaitingApproval, type PendingCall } from "./record.ts";

const POLL_MS = 100;

type Call = Pick<ApprovalRequest, "tool" | "arguments">;

function isSameCall(a: Call, b: Call, ignored: readonly string[] = []): boolean {
  const [first, second] = [a, b].map((call) => canonicalJson(without(call.arguments, ignored)));
  return a.tool === b.tool && first === second;
}

function isSameRequest(a: ApprovalRequest, b: ApprovalRequest): boolean {
  return isSameCall(a, b) && effectOf(a) === effectOf(b) && a.warning === b.warning;
}

/** Whether the same call, anywhere in the tree, already ended with its outcome unknown. */
function wasUnknown({ tree, agent }: Frame, request: ApprovalRequest): boolean {
  const { incidental } = agent.tools.find(({ name }) => name === request.tool) ?? {};
  return tree.runs.some(({ state }) =>
    state.calls.values().some(({ result, started }) =>
      result?.status === "unknown" && started && isSameCall(started, request, incidental)
    )
  );
}

/** The approval that `[policy]` or `--approve` gives without asking, if they cover the request. */
function standingApproval(
  frame: Frame,
  request: ApprovalRequest,
  alsoFor: readonly string[],
): Decision | undefined {
  if (wasUnknown(frame, request)) return;
  const { plan, options: { approve = [] } } = frame.session;
  // The operator's policy answers for the host. It cannot answer for an agent that asks for approval.
  const open = request.capabilities.filter((name) =>
    !plan.policy.allow.includes(name) || frame.authority[name] !== "allowed"
  );
  // A repository could call a binding `workspace_write`, so a capability's name never means a tool.
  const tools = approve.filter((name) => !CAPABILITIES.some((capability) => capability === name));
  const named = [request.tool, ...alsoFor].some((name) => tools.includes(name));
  if (!named && !open.every((name) => approve.includes(name))) return;
  return { approved: true, by: operatorName(), via: open.length ? "flag" : "policy" };
}

async function askHandler(
  handler: ApprovalHandler,
  call: PendingCall,
  signal: AbortSignal,
): Promise<Decision> {
  const answer = await handler(call, signal);
  if (answer === "pause") throw new Suspension();
  const { approved, by = operatorName(), via = "handler", reason } = typeof answer === "object"
    ? answer
    : { approved: answer };
  return { approved: approved === true, by, via, reason };
}

/** Resolves once another process has put a decision into the journal. */
async function awaitOutsider(
  { tree, run }: Frame,
  callId: string,
  signal: AbortSignal,
): Promise<undefined> {
  while (!run.state.approvals.get(callId)?.decision) {
    await sleep(POLL_MS, signal);
    tree.refresh(run);
  }
}

/** Gives a new decision to record, or undefined when the journal has one by now. */
async function askSomeone(frame: Frame, request: ApprovalRequest): Promise<Decision | undefined> {
  const { session: { plan, options }, tree, run } = frame;
  const mode = options.approvals ?? (whyNotResumable(plan) ? "deny" : "pause");
  if (mode === "deny") return { approved: false, by: operatorName(), via: "mode" };
  if (mode === "pause") throw new Suspension();
  tree.commit();
  const call = awaitingApproval(run, request);
  if (run.state.approvals.get(call.call_id)?.decision) return;
  const settled = new AbortController();
  const signal = AbortSignal.any([frame.signal, settled.signal]);
  if (mode === "wait") options.onProgress?.({ type: "waiting", call });
  try {
    const asked = mode === "wait" ? [] : [askHandler(mode, call, signal)];
    return await tree.clock.paused(() =>
      abortable(Promise.race([...asked, awaitOutsider(frame, call.call_id, signal)]), signal)
    );
  } finally {
    settled.abort();
  }
}

/** Gives the committed decision on a request, or throws a `Suspension` to wait for one. */
export async function approve(
  frame: Frame,
  request: ApprovalRequest,
  alsoFor: readonly string[] = [],
): Promise<Decision> {
  const { tree, run, session } = frame;
  const { call_id } = request;
  tree.refresh(run);
  const earlier = run.state.approvals.get(call_id);
  // A yes covers one call with exactly these arguments; a no stands whatever has changed since.
  const stands = earlier && !earlier.used &&
    (earlier.decision?.approved === false || isSameRequest(earlier.request, request));
  if (stands && earlier.decision) return earlier.decision;
  if (!stands) tree.record(run, { type: "approval_requested", ...request });
  const decision = standingApproval(frame, request, alsoFor) ?? await askSomeone(frame, request);
  if (decision) {
    tree.record(run, {
      type: "approval_decided",
      call_id,
      ...decision,
      reason: decision.reason && session.redact(decision.reason),
    });
  }
  tree.commit();
  return run.state.approvals.get(call_id)!.decision!;
}
