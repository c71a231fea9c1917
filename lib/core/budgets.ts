// A run spends from its own budgets and from each ancestor's. A request holds the most that it can
// cost while it is in flight, so runs that work side by side never spend the same money twice.
import type { ModelSettings, TokenUsage } from "../models/model.ts";
import type { EventOf, RunError } from "./events.ts";
import { type AgentRules, type Budgets, MAX_SIDE_BY_SIDE, type RunPlan } from "./plan.ts";
import { ancestry, hasCompany, type RunState } from "./state.ts";

/** The error code for each budget that can run out. The CLI exits 5 on these. */
const BUDGET_CODES = {
  max_turns: "turn_budget",
  timeout_seconds: "time_budget",
  max_total_tokens: "token_budget",
  max_cost_usd: "cost_budget",
} as const satisfies Record<keyof Budgets, string>;

/** The least output limit that every provider takes. */
export const MIN_OUTPUT_TOKENS = 16;
/** Models can write this much unless they are told otherwise. */
export const LEAST_OWN_LIMIT = 4096;
/** What Anthropic and OpenAI charge for a token written to their caches, as a multiple of input. */
const CACHE_WRITE_FACTOR = 1.25;

export function isBudgetCode(code: string | undefined): boolean {
  return Object.values<string | undefined>(BUDGET_CODES).includes(code);
}

export function budgetError(agent: AgentRules, budget: keyof Budgets, detail?: string): RunError {
  return {
    code: BUDGET_CODES[budget],
    message: `${agent.name} ran out of its budget: ${budget} = ${agent.budgets[budget]}` +
      (detail ? `; ${detail}` : ""),
    hint:
      `go on with fresh budgets in \`ctx agent continue\`, or raise ${budget} under [agent.execution] in ${agent.file}`,
  };
}

/** What one model call cost in USD; undefined when the model has no price. */
export function costOf({ price }: ModelSettings, usage: TokenUsage): number | undefined {
  if (!price) return;
  const { cached_input_tokens: read, cache_write_tokens: written = 0 } = usage;
  return ((usage.input_tokens - read - written) * price.input +
    read * (price.cached_input ?? price.input) +
    written * (price.cache_write ?? price.input * CACHE_WRITE_FACTOR) +
    usage.output_tokens * price.output) / 1e6;
}

/** The most that `input` tokens can cost. No cache is counted on, since it may have expired. */
export function dearest(model: ModelSettings, input_tokens: number, output_tokens: number): number {
  const usage = { input_tokens, cached_input_tokens: 0, output_tokens };
  const writing = { ...usage, cache_write_tokens: input_tokens };
  return Math.max(costOf(model, usage) ?? 0, costOf(model, writing) ?? 0);
}

/** The output tokens that `dollars` pay for, after a request of `input` tokens. */
export function outputWithin(dollars: number, model: ModelSettings, input: number): number {
  const rest = dollars - dearest(model, input, 0);
  return rest <= 0 ? 0 : Math.floor(rest * 1e6 / (model.price?.output ?? 0));
}

/** What is left of one budget, and how much of that the requests in flight hold. */
interface Balance {
  agent: AgentRules;
  budget: Exclude<keyof Budgets, "timeout_seconds">;
  left: number;
  held: number;
}

function balances(plan: RunPlan, state: RunState): Balance[] {
  const runs = ancestry(state);
  return ancestry(plan).flatMap(({ agent }, level) => {
    const { spent, holds } = runs[level]!;
    const inFlight = [...holds.values()].filter((hold) => hold !== undefined);
    const tokens = (usage: Omit<TokenUsage, "cached_input_tokens">) =>
      usage.input_tokens + usage.output_tokens;
    return ([
      ["max_turns", spent.model_turns, holds.size],
      ["max_total_tokens", tokens(spent), inFlight.reduce((sum, it) => sum + tokens(it), 0)],
      ["max_cost_usd", spent.cost_usd ?? 0, inFlight.reduce((sum, it) => sum + it.cost_usd, 0)],
    ] as const).flatMap(([budget, used, held]) => {
      const cap = agent.budgets[budget];
      return cap === undefined ? [] : { agent, budget, left: cap - used, held };
    });
  });
}

/** The failure, if nothing is left of one of the budgets that the run spends from. */
export function spentBudget(plan: RunPlan, state: RunState): RunError | undefined {
  const spent = balances(plan, state).find(({ left }) => left <= 0);
  return spent && budgetError(spent.agent, spent.budget);
}

/** The output tokens that `amount` of a budget pays for, after a request of `input` tokens. */
function outputFor({ budget }: Balance, amount: number, model: ModelSettings, input: number) {
  if (budget === "max_turns") return amount > 0 ? Infinity : 0;
  if (budget === "max_total_tokens") return amount - input;
  return outputWithin(amount, model, input);
}

function tightest(all: Balance[], outputOf: (balance: Balance) => number) {
  return all.map((balance) => ({ ...balance, output: outputOf(balance) }))
    .reduce((a, b) => b.output < a.output ? b : a);
}

/**
 * Whether a request of about `estimate()` tokens may be sent now, and what it then holds. It has to
 * `wait` while the requests in flight leave too little for it.
 */
export function allowance(
  plan: RunPlan,
  state: RunState,
  estimate: () => number,
): { error: RunError } | "wait" | Pick<EventOf<"model_requested">, "holds"> {
  const error = spentBudget(plan, state);
  if (error) return { error };
  const { model } = plan.agent;
  const all = balances(plan, state);
  const input = all.some(({ budget }) => budget !== "max_turns") ? estimate() : 0;
  const { agent, budget, output } = tightest(all, (it) => outputFor(it, it.left, model, input));
  if (output < MIN_OUTPUT_TOKENS) {
    const detail = `a request of about ${input} tokens does not fit, and was not sent`;
    return { error: budgetError(agent, budget, detail) };
  }
  const whole = Math.min(output, model.max_output_tokens ?? Infinity);
  const part = Math.max(LEAST_OWN_LIMIT, Math.floor(output / MAX_SIDE_BY_SIDE / 2));
  const limit = hasCompany(state) ? Math.min(whole, part) : whole;
  const free = tightest(all, (it) => outputFor(it, it.left - it.held, model, input)).output;
  if (free < limit) return "wait";
  if (output === Infinity) return {};
  const holds = {
    input_tokens: input,
    output_tokens: limit,
    cost_usd: dearest(model, input, limit),
  };
  return { holds: limit < whole ? { ...holds, share: true } : holds };
}

/** Why a response was cut off, if that was a budget's limit rather than the model's own. */
export function cutByBudget(
  plan: RunPlan,
  state: RunState,
  response: EventOf<"model_responded">,
): RunError | "share" | undefined {
  const request = state.events[response.sequence - 2];
  const holds = request?.type === "model_requested" ? request.holds : undefined;
  const { model } = plan.agent;
  const limit = holds?.output_tokens ?? Infinity;
  if (limit === model.max_output_tokens) return;
  const wasMet = limit <= (model.max_output_tokens ?? LEAST_OWN_LIMIT) ||
    response.usage.output_tokens >= limit * 0.95;
  if (!holds || !wasMet) return;
  if (holds.share) return "share";
  const caps = balances(plan, state).filter(({ budget }) => budget !== "max_turns");
  if (caps.length === 0) return;
  const { agent, budget } = tightest(caps, (it) => outputFor(it, it.left, model, 0));
  return budgetError(agent, budget, "the response was cut off where it ended");
}
