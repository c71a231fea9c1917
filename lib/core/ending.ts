// How a run stops: for now, or for good.
import { isBudgetCode } from "./budgets.ts";
import type { EventBody, RunError } from "./events.ts";
import { finished } from "./result.ts";
import { type RunState, subtree, uncertainCall } from "./state.ts";

/** Failures that a resume would only meet again. A run that fails in any other way can resume. */
const FINAL = ["refusal", "invalid_output", "preparation_denied"];

const TASK_TOO_LARGE = ["output_cut_off", "context_overflow"];

/**
 * The event for a failure. When a child fails because of its task (too large, or `filtered` by the
 * provider), it ends, so that its parent can give another. A fault that only the operator can mend,
 * such as a retired model, stops the whole tree until it is resumed.
 */
export function failure(state: RunState, error: RunError, filtered = false): EventBody {
  const { code, message, hint } = error;
  const final = FINAL.includes(code) || isBudgetCode(code) ||
    (state.parent !== undefined && (filtered || TASK_TOO_LARGE.includes(code)));
  return { type: "run_failed", code, message, hint, resumable: !final };
}

/** The runs at and below `state` that have not ended, children first. */
export function unfinished(state: RunState): RunState[] {
  return subtree(state).filter(({ final }) => !final).reverse();
}

/** All that recording `event` in `state` means: a run that ends for good takes those below along. */
export function withConsequences(state: RunState, event: EventBody): [RunState, EventBody][] {
  const ends = event.type === "run_cancelled" || (event.type === "run_failed" && !event.resumable);
  if (!ends) return [[state, event]];
  return unfinished(state).flatMap((run) => {
    // Nobody will reconcile a run that has ended, so its journal says what is not known.
    const call = uncertainCall(run);
    const lost = call && finished(call.id, "unknown", "the run ended while this call was running");
    return [...lost ? [lost] : [], event].map((each): [RunState, EventBody] => [run, each]);
  });
}
