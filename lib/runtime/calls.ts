// The second half of every call's lifecycle: work out what it would do, see that this is what was
// approved, commit the intent, act, and record the result. Nothing here knows one tool from another.
import { CtxError } from "../base/errors.ts";
import { hides, markedNames, revealSecrets } from "../base/secrets.ts";
import type { Admitted } from "../core/admit.ts";
import { approvalStep, standingApproval } from "../core/approval.ts";
import { pageBytes } from "../core/compaction.ts";
import type { ApprovalRequest, EventBody } from "../core/events.ts";
import { DELEGATE } from "../core/plan.ts";
import { finished } from "../core/result.ts";
import { allCalls, type CallState, rollsBack } from "../core/state.ts";
import { redactedBytes, unseal } from "../journal/blobs.ts";
import {
  type Backend,
  type CallContext,
  Outdated,
  type Proposal,
  type ToolResult,
} from "../tools/backend.ts";
import { type ActiveRun, checkStopped } from "./active_run.ts";
import { runChild } from "./child.ts";
import { failed, keepEdits, succeeded } from "./results.ts";
import { toolNamed } from "./run_plan.ts";
import type { Watch } from "./session.ts";

/** How often a call is worked out afresh because other edits of its files came first. */
const MAX_ATTEMPTS = 200;

function backendOf({ session, state }: ActiveRun, name: string): Promise<Backend> {
  return session.backendOf(toolNamed(session.plan, state.start.agent, name));
}

function contextOf(run: ActiveRun, callId: string): CallContext {
  const { plan, state, signal, tree, session } = run;
  return {
    signal,
    runId: state.id,
    callId,
    tool: state.calls.get(callId)!.name,
    resultNumber: state.calls.get(callId)!.number,
    async storedBytes(hash) {
      const sealed = await tree.lease.blob(hash);
      if (!sealed) throw new CtxError("damaged_run", `the blob ${hash} is missing`);
      return unseal(hash, sealed, session.secrets);
    },
    async earlierResult(number) {
      const result = allCalls(state).find((call) => call.number === number)?.result;
      const sealed = result?.whole && await tree.lease.blob(result.whole);
      const whole = sealed && new TextDecoder().decode(redactedBytes(sealed));
      return result && { text: whole || result.output, pageBytes: pageBytes(plan.agent.model) };
    },
  };
}

/** A child's result is not given but follows from its own events, so `next` records it. */
type Work = Omit<Proposal, "carryOut"> & { carryOut(): Promise<ToolResult | string | void> };

async function proposalOf(run: ActiveRun, { id, tool, args }: Admitted): Promise<Work> {
  if (tool.spec.name === DELEGATE) return { carryOut: () => runChild(run, id, args) };
  const backend = await backendOf(run, tool.spec.name);
  const context = contextOf(run, id);
  // Only the binding's own values are references; one that a model writes stays plain data.
  const revealed = () => ({ ...args, ...revealSecrets(tool.fixed) });
  const proposal: Proposal = "propose" in backend
    ? await backend.propose(revealed(), context)
    : { carryOut: () => backend.call(revealed(), context) };
  // The model reads a mark where a secret was, and may write it as if it stood for the value. A tool
  // with a diff can tell a mark that it keeps from one that it adds.
  const marked = !tool.repeatable && !proposal.diff &&
    markedNames(JSON.stringify(args)).find((name) => hides(run.session.redact, name));
  if (!marked) return proposal;
  throw new CtxError(
    "secret_mark",
    `this call did not run: [redacted:${marked}] hides a secret, and would be used as that literal text`,
    { hint: "do without it, or leave this step to a person" },
  );
}

/** Records what the call's approval needs, and gives whether the call may start at once. */
async function isCleared(run: ActiveRun, call: Admitted, proposal: Work): Promise<boolean> {
  const { plan, state, tree, session } = run;
  const { id: call_id, tool: { spec, warning }, args, needsApproval: capabilities } = call;
  const request: ApprovalRequest = {
    call_id,
    tool: spec.name,
    arguments: args,
    capabilities,
    warning,
    basis: proposal.basis,
  };
  const earlier = state.approvals.get(call_id);
  // A call that has been tried is tried again only on what it was first worked out from.
  if (state.calls.get(call_id)!.attempts && earlier?.request.basis !== proposal.basis) {
    throw new Outdated("what the call replaces");
  }
  if (earlier || !standingApproval(plan, state, request)) {
    const diff = await proposal.diff?.();
    request.diff = diff && session.redact(diff);
  }
  for (let event; (event = approvalStep(plan, state, request));) tree.record(state, event);
  // Someone may be answering a request that is already stored, and the commit finds that out.
  if (earlier) await tree.commit();
  return state.approvals.get(call_id)?.decision?.approved === true;
}

/** A call that is about to start. With a `watch`, the files themselves tell what it changed. */
type Ready = [call: Admitted, proposal: Work, watch?: Watch];

async function carryOut(run: ActiveRun, ...[call, proposal, watch]: Ready): Promise<void> {
  const { tree, state } = run;
  let event: EventBody;
  try {
    const result = await proposal.carryOut();
    if (result === undefined) return;
    event = await succeeded(run, call, result, watch ? undefined : proposal.edits);
  } catch (thrown) {
    if (run.signal.aborted) await watch?.cutShort();
    event = thrown instanceof Outdated && state.calls.get(call.id)!.attempts < MAX_ATTEMPTS
      ? { type: "tool_withdrawn", call_id: call.id, why: thrown.message }
      : await failed(run, call, thrown, !rollsBack(state, state.calls.get(call.id)!));
  }
  if (watch && event.type === "tool_finished") event = await watch.finish(event);
  if (event.type === "tool_finished" && !call.tool.repeatable) {
    run.session.site.index?.touched(event.touched?.map(({ path }) => path));
  }
  tree.record(state, event);
  // A read's result rides on the next commit, which comes before anything acts on it.
  if (!call.tool.repeatable) await tree.commit();
}

/** What the call would do, once it may start. Otherwise its request or its result is recorded. */
async function cleared(run: ActiveRun, call: Admitted): Promise<Work | undefined> {
  const { tree, state } = run;
  try {
    // Working a call out can take long, and the response that made it was paid for.
    if (call.needsApproval.length) await tree.commit();
    const proposal = await proposalOf(run, call);
    if (!call.needsApproval.length || await isCleared(run, call, proposal)) return proposal;
  } catch (thrown) {
    const event = await failed(run, call, thrown, false);
    // A denial comes before whatever else is wrong by now.
    await tree.commit();
    await tree.refresh(state);
    if (state.approvals.get(call.id)?.decision?.approved !== false) tree.record(state, event);
  }
}

/** Starts those of `calls` that may start, and gives a promise for each, which records its result. */
export async function startCalls(
  run: ActiveRun,
  calls: readonly Admitted[],
): Promise<Promise<void>[]> {
  const { tree, state } = run;
  const ready: Ready[] = [];
  for (const call of calls) {
    const proposal = await cleared(run, call);
    if (proposal) {
      ready.push([call, proposal, await run.session.watch?.(run, call, proposal.edits)]);
    }
  }
  if (ready.some(([{ tool }]) => !tool.repeatable)) await checkStopped(run);
  for (const [{ id, args, tool }, { edits }, watch] of ready) {
    const { spec, binding, repeatable, contained } = tool;
    const intends = edits && !watch ? keepEdits(run, edits) : undefined;
    const intent = { call_id: id, tool: spec.name, arguments: args, binding, repeatable, intends };
    const { machine } = tree.lease;
    const facts = { ...contained && { contained }, ...machine && !repeatable && { machine } };
    tree.record(state, { type: "tool_started", ...intent, ...facts });
  }
  await tree.commit();
  return ready.map((each) => carryOut(run, ...each));
}

/** Lets the tool tell how far a call came that was cut short. If it cannot, the operator has to. */
export async function settle(run: ActiveRun, { id, name, started }: CallState): Promise<void> {
  const { plan, state, tree } = run;
  const touched = started!.intends!;
  const outcome = await (await backendOf(run, name)).settle?.(touched, contextOf(run, id));
  if (outcome === undefined) {
    return tree.record(state, { type: "run_paused", status: "needs_reconciliation" });
  }
  if (outcome === "not-done") {
    const why = "it was cut short, and its files are as they were before it";
    return tree.record(state, { type: "tool_withdrawn", call_id: id, why });
  }
  const bound = plan.tools(state.discovered).get(name)?.maxOutputBytes;
  tree.record(state, { ...finished(id, "ok", outcome.done, bound), touched });
}
