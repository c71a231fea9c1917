// The whole of a run's control flow. It reads no clock and does no I/O, so a run that is resumed
// takes the step that it would have taken had it never stopped.
import { type Action, record } from "./action.ts";
import { conclude } from "./answer.ts";
import { nextForPreparation } from "./approval.ts";
import { nextForCalls } from "./calls.ts";
import type { RunPlan } from "./plan.ts";
import { nextRequest } from "./request.ts";
import { rollsBack, type RunState, uncertainCall } from "./state.ts";

/** What the run does next. */
export function next(plan: RunPlan, state: RunState): Action {
  if (state.status !== "running") return { do: "stop" };

  // A call that may have had its effect never runs again until it is known whether it had.
  const call = uncertainCall(state);
  if (call && !call.running) {
    // A copy is restored from the journal whenever it is opened, so the call has left no trace.
    if (rollsBack(state, call)) {
      const why = "it was cut short, and the private copy was rolled back";
      return record({ type: "tool_withdrawn", call_id: call.id, why });
    }
    return call.started?.intends
      ? { do: "settle", call }
      : record({ type: "run_paused", status: "needs_reconciliation" });
  }

  const step = plan.preparations.find(({ name }) => !state.prepared.has(name));
  if (step) return nextForPreparation(plan, state, step);

  if (!state.turn) return nextRequest(plan, state);
  if (state.turn.calls.length) return nextForCalls(plan, state);
  return record(conclude(plan, state, state.turn.response));
}
