// The one loop. `run` enters it with a journal of one event, and `resume` with a longer one.
import { CtxError } from "../base/errors.ts";
import { explain } from "../base/explain.ts";
import { reopenTool } from "../resolve/bind_tool.ts";
import { hostAuthority, intersect } from "../resolve/authority.ts";
import { MAX_DELEGATION_DEPTH } from "../resolve/plan.ts";
import { Suspension } from "../tools/backend.ts";
import { runCalls } from "../tools/lifecycle.ts";
import { type PreparationHost, prepareTools } from "../tools/prepare.ts";
import { approve } from "./approvals.ts";
import { budgetError, checkBudgets } from "./budgets.ts";
import { pageBytes } from "./compaction.ts";
import { conclude, recordStop } from "./ending.ts";
import { ancestry, type Frame } from "./frame.ts";
import { offeredTools, takeModelTurn, windowOf } from "./model_turn.ts";
import { childrenOf, type Run, subtree } from "./run.ts";
import { openCalls } from "./state.ts";

async function advance(frame: Frame): Promise<void> {
  const { session, run, agent, signal } = frame;
  const host = hostOf(frame);
  const tools = [...agent.tools, reopenTool()].map(async (plan) => ({
    plan,
    backend: await session.backendOf(plan),
  }));
  const toolbox = await prepareTools(host, await Promise.all(tools));
  while (!run.state.final) {
    const { turn } = run.state;
    if (turn?.calls.length === 0) conclude(frame, turn.response);
    else if (signal.aborted) throw signal.reason;
    else if (turn) await runCalls(host, offeredTools(run.state, toolbox), openCalls(run.state));
    else await takeModelTurn(frame, toolbox);
  }
}

/** Drives `run` until it stops, and commits how. `above` is its parent's frame, or the root's surroundings. */
export async function drive(
  above: Omit<Frame, "run" | "agent" | "authority">,
  run: Run,
): Promise<void> {
  const { session, tree, parent } = above;
  const agent = session.plan.agents.get(run.state.start.agent)!;
  const deadline = new AbortController();
  using _alarm = tree.clock.alarm(
    run.state.start.active_ms + agent.budgets.timeout_seconds * 1000,
    () => deadline.abort(budgetError(agent, "timeout_seconds")),
  );
  const authority = parent ? intersect(parent.authority, agent.authority) : agent.authority;
  const frame = {
    ...above,
    run,
    agent,
    authority,
    signal: AbortSignal.any([above.signal, deadline.signal]),
  };
  try {
    await advance(frame);
  } catch (thrown) {
    recordStop(frame, thrown);
  }
  tree.commit();
}

/** Runs the child of the call `callId`, from its start or from where it stopped. */
async function delegate(
  frame: Frame,
  callId: string,
  agent: string,
  input: string,
): Promise<string> {
  const { tree, run } = frame;
  let child = childrenOf(tree.runs, run).find(({ state }) => state.start.parent_call_id === callId);
  if (!child) {
    if (ancestry(frame).length > MAX_DELEGATION_DEPTH) {
      throw new CtxError(
        "too_deep",
        `delegation goes at most ${MAX_DELEGATION_DEPTH} levels deep; do this task yourself`,
      );
    }
    checkBudgets(frame);
    const start = {
      agent,
      input,
      harness: await frame.session.harnessOf(agent, input),
      plan: run.state.start.plan,
      parent_id: run.row.id,
      parent_call_id: callId,
    };
    child = tree.start(crypto.randomUUID(), () => ({ type: "run_started", ...start }));
  } else if (!child.state.final) tree.record(child, { type: "run_resumed" });
  // If the child's stop could not be committed, its parent must not go on as if it had failed.
  if (!child.state.final) {
    await drive({ ...frame, parent: frame }, child).catch((error) => {
      throw new Suspension(explain(error));
    });
  }

  const { output, error, final } = child.state;
  if (output) return output.text;
  if (!final) throw new Suspension(error && new CtxError(error.code, error.message, error));
  const unknown = subtree(tree.runs, child).some(({ state }) =>
    state.calls.values().some(({ result }) => result?.status === "unknown")
  );
  const caution = unknown ? ". The outcome of one of its calls is unknown" : "";
  throw new CtxError("child_failed", `the agent ${agent} failed: ${error?.message}${caution}`);
}

/** The run, as the tool lifecycle sees it. */
function hostOf(frame: Frame): PreparationHost {
  const { session, tree, run, signal } = frame;
  return {
    signal,
    // What the policy allows still passes through `approve`, so that the journal shows who allowed it.
    authority: intersect(hostAuthority({ deny: session.plan.policy.deny }), frame.authority),
    redact: session.redact,
    record: (event) => tree.record(run, event),
    commit: () => tree.commit(),
    approve: (request, alsoFor) => approve(frame, request, alsoFor),
    decisionOn(callId) {
      if (run.state.approvals.has(callId)) tree.refresh(run);
      return run.state.approvals.get(callId)?.decision;
    },
    checkCancelled() {
      frame.pollCancel();
      signal.throwIfAborted();
    },
    discoveredBefore: (name) => run.state.discovered.get(name),
    context: (callId) => ({
      signal,
      runId: run.row.id,
      callId,
      delegate: (agent, input) => delegate(frame, callId, agent, input),
      earlierResult(number) {
        const result = run.state.calls.values().find((call) => call.number === number)?.result;
        return result && { text: result.output, pageBytes: pageBytes(windowOf(frame.agent)) };
      },
    }),
  };
}
