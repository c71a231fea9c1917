// Which of a turn's calls start now. Neighbours that only read run side by side, and so do
// children that only read; any other call runs alone, after all that stand before it.
import { type Action, record } from "./action.ts";
import { admit, type Admitted } from "./admit.ts";
import { denialOf, isAwaited } from "./approval.ts";
import { spentBudget } from "./budgets.ts";
import { failure } from "./ending.ts";
import type { EventBody } from "./events.ts";
import { DELEGATE, MAX_DELEGATION_DEPTH, MAX_SIDE_BY_SIDE, type RunPlan } from "./plan.ts";
import { offeredTools } from "./request.ts";
import { finished } from "./result.ts";
import {
  ancestry,
  hasCompany,
  openCalls,
  runningChildren,
  type RunState,
  subtree,
} from "./state.ts";

function onlyReads(plan: RunPlan, { tool, args, needs, needsApproval }: Admitted): boolean {
  if (!tool.repeatable || needsApproval.length) return false;
  return tool.spec.name === DELEGATE
    ? plan.onlyReads(String(args.agent))
    : needs.every((name) => name === "read_only");
}

/** The result of the call that started `child`, which has ended. */
function childResult(id: string, child: RunState, maxBytes: number | undefined): EventBody {
  if (child.output) {
    // A follow-up inherits no children, so this is how it knows what their answers rested on.
    const shown = child.output.citations.flatMap(({ seen, ...passage }) => seen ? passage : []);
    return { ...finished(id, "ok", child.output.text, maxBytes), ...shown.length && { shown } };
  }
  const unknown = subtree(child).some(({ calls }) =>
    calls.values().some(({ result }) => result?.status === "unknown")
  );
  const caution = unknown ? ". The outcome of one of its calls is unknown" : "";
  const why = `the agent ${child.start.agent} failed: ${child.error?.message}${caution}`;
  return finished(id, "error", why, maxBytes);
}

/** A child that stopped for now stops its parent in the same way, so that they resume as one. */
function stopLike({ status, error }: RunState): EventBody {
  if (error) return { type: "run_failed", ...error, resumable: true };
  const waits = status === "waiting_approval" || status === "needs_reconciliation";
  return { type: "run_paused", status: waits ? status : "interrupted" };
}

export function nextForCalls(plan: RunPlan, state: RunState): Action {
  const tools = offeredTools(plan, state);
  const open = openCalls(state);
  const running = open.filter((call) => call.running);
  const waitOr = (action: Action): Action =>
    running.length ? { do: "wait", for: "result" } : action;

  for (const { id } of open) {
    const child = state.children.get(id);
    if (child?.final) return record(childResult(id, child, tools.get(DELEGATE)?.maxOutputBytes));
  }
  const stopped = running.flatMap(({ id }) => state.children.get(id) ?? [])
    .filter(({ status }) => status !== "running");
  if (stopped.length) {
    return stopped.length < running.length
      ? { do: "wait", for: "result" }
      : record(stopLike(stopped[0]!));
  }

  if (running.length === open.length) return { do: "wait", for: "result" };

  // A run that already works beside others starts one call at a time, so that the bound holds for
  // the whole tree.
  let places = (hasCompany(state) ? 1 : MAX_SIDE_BY_SIDE) - runningChildren(state);
  const calls: Admitted[] = [];
  for (const call of open) {
    const admitted = admit(call, tools, plan.authority);
    if (call.running) {
      if ("tool" in admitted && onlyReads(plan, admitted)) continue;
      break;
    }
    const denial = denialOf(state, call.id);
    if (denial) return record(finished(call.id, "denied", denial));
    if ("why" in admitted) return record(finished(call.id, admitted.status, admitted.why));
    if (call.name === DELEGATE && ancestry(state).length > MAX_DELEGATION_DEPTH) {
      const why =
        `delegation goes at most ${MAX_DELEGATION_DEPTH} levels deep; do this task yourself`;
      return record(finished(call.id, "error", why));
    }
    const reads = onlyReads(plan, admitted);
    if (reads ? call.name === DELEGATE && places-- <= 0 : calls.length || running.length) break;
    calls.push(admitted);
    if (!reads) break;
  }
  if (calls.length === 0) return { do: "wait", for: "result" };

  // Once a budget is spent no model could read a result, so no tool is run.
  const spent = spentBudget(plan, state);
  if (spent) return waitOr(record(failure(state, spent)));

  const start = { do: "call", calls } as const;
  const asked = state.approvals.get(calls[0]!.id);
  if (!asked || !calls[0]!.needsApproval.length || !isAwaited(plan, state, asked)) return start;
  return { do: "wait", for: "approval", ...asked.sequence < state.resumedAt && { recheck: start } };
}
