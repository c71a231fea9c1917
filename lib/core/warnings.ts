// Telling the model that a budget is about to run out, while it can still conclude. Each budget is
// turned into the number of requests that it has room for, going by how the run has spent so far.
import { count } from "../base/text.ts";
import { costOf, dearest } from "./budgets.ts";
import type { EventBody, EventOf } from "./events.ts";
import type { Budgets, RunPlan } from "./plan.ts";
import { ancestry, runningChildren, type RunState } from "./state.ts";

/** The first warning comes when this many requests are left, or a tenth of a long run's. */
const FEW = 3;
/** What is kept for the answer itself. */
const ANSWER_TOKENS = 1000;
const ANSWER_SHARE_OF_TIME = 0.1;

const LAST = "Your budget ends with this turn. Call no tool: give your final answer now, and " +
  "say what is left undone.";

/** One budget: what is left of it, what the last request needs, and what each one before spends. */
interface Outlook {
  budget: keyof Budgets;
  left: number;
  needs(request: number): number;
  spends(request: number): number;
}

const WORDING: Record<keyof Budgets, (left: number) => string> = {
  max_turns: (left) => count(left, "turn"),
  timeout_seconds: (left) => count(Math.floor(left / 1000), "second"),
  max_total_tokens: (left) => count(left, "token"),
  max_cost_usd: (left) => `$${Number(left.toPrecision(2))}`,
};

/** How `state`, whose next request has about `input` tokens, would use up the budgets of `owner`. */
function outlooks(
  { agent: { model } }: RunPlan,
  state: RunState,
  owner: { budgets: Budgets; run: RunState },
  input: () => number,
): Outlook[] {
  const { budgets, run: { spent, start } } = owner;
  const { events, usage, measured } = state;
  const turns = Math.max(1, usage.model_turns);
  const latest = events.findLast((event): event is EventOf<"model_responded"> =>
    event.type === "model_responded"
  );
  const now = events.at(-1)!.active_ms;
  const timeout = budgets.timeout_seconds * 1000;
  const thinking = latest ? latest.active_ms - events[latest.sequence - 2]!.active_ms : 0;
  const all: Outlook[] = [
    {
      budget: "max_turns",
      left: budgets.max_turns - spent.model_turns - owner.run.holds.size,
      needs: () => 1,
      spends: () => 1,
    },
    {
      budget: "timeout_seconds",
      left: start.active_ms + timeout - now,
      needs: () => Math.max(2 * thinking, ANSWER_SHARE_OF_TIME * timeout),
      spends: () => (now - state.start.active_ms) / turns,
    },
  ];
  const { max_total_tokens, max_cost_usd } = budgets;
  if (max_total_tokens === undefined && max_cost_usd === undefined) return all;

  const next = input();
  const growth = latest ? Math.max(next - (measured?.tokens || next), next / (turns + 1)) : 0;
  const sent = (request: number) => next + request * growth;
  const output_tokens = usage.output_tokens / turns;
  const answer = Math.max(ANSWER_TOKENS, output_tokens);
  const cached = latest ? latest.usage.cached_input_tokens / (latest.usage.input_tokens || 1) : 0;
  if (max_total_tokens !== undefined) {
    all.push({
      budget: "max_total_tokens",
      left: max_total_tokens - spent.input_tokens - spent.output_tokens,
      needs: (request) => sent(request) + answer,
      spends: (request) => sent(request) + output_tokens,
    });
  }
  if (max_cost_usd !== undefined) {
    all.push({
      budget: "max_cost_usd",
      left: max_cost_usd - (spent.cost_usd ?? 0),
      needs: (request) => dearest(model, sent(request), answer),
      spends(request) {
        const input_tokens = sent(request);
        const cached_input_tokens = input_tokens * cached;
        return costOf(model, { input_tokens, cached_input_tokens, output_tokens }) ?? 0;
      },
    });
  }
  return all;
}

/** How many requests a budget has room for, counting no further than `most`. */
function room({ left, needs, spends }: Outlook, most: number): number {
  let requests = 0;
  for (; requests < most && left >= needs(requests); requests++) left -= spends(requests);
  return requests;
}

/**
 * The warning that is due before the run's next request, if one is. A run gets two at most: when
 * few requests are left, and before the last. A child leaves each run above it one to conclude with.
 */
export function budgetWarning(
  plan: RunPlan,
  state: RunState,
  input: () => number,
): EventBody<"budget_warned"> | undefined {
  // A run of format 1 was never told of its budgets, and goes on as it began.
  if (state.start.situation === undefined || state.warned === "last") return;
  const runs = ancestry(state);
  let due: EventBody<"budget_warned"> | undefined;
  let sharing = 1;
  for (const [level, { agent: { budgets } }] of ancestry(plan).entries()) {
    const run = runs[level]!;
    const used = run.spent.model_turns;
    if (level > 0) sharing *= Math.max(1, runningChildren(run));
    if (used === 0) continue;
    const few = Math.min(used, Math.max(FEW, Math.floor(used / 9)));
    for (const outlook of outlooks(plan, state, { budgets, run }, input)) {
      const { budget } = outlook;
      // Runs side by side share everything but time.
      const parts = budget === "timeout_seconds" ? 1 : sharing;
      const mine = Math.floor((room(outlook, (few + 1) * parts + level) - level) / parts);
      if (mine > few) continue;
      if (mine <= 1) return { type: "budget_warned", budget, last: true, text: LAST };
      const left = WORDING[budget](budget === "max_turns" ? mine : outlook.left);
      const text = `Your budget has only ${left} left. Finish what matters most, then answer.`;
      due ??= { type: "budget_warned", budget, text };
    }
  }
  return state.warned ? undefined : due;
}
