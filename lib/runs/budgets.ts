import { CtxError } from "../base/errors.ts";
import type { ModelSettings, TokenUsage } from "../models/model.ts";
import type { AgentPlan, Budgets } from "../resolve/plan.ts";
import { ancestry, type Frame } from "./frame.ts";
import { treeUsage } from "./run.ts";

/** The error code for each budget that can run out. The CLI exits 5 on these. */
export const BUDGET_CODES = {
  max_turns: "turn_budget",
  timeout_seconds: "time_budget",
  max_total_tokens: "token_budget",
  max_cost_usd: "cost_budget",
} as const satisfies Record<keyof Budgets, string>;

export function isBudgetCode(code: string | undefined): boolean {
  return Object.values<string | undefined>(BUDGET_CODES).includes(code);
}

export function budgetError(agent: AgentPlan, budget: keyof Budgets): CtxError {
  return new CtxError(
    BUDGET_CODES[budget],
    `${agent.name} ran out of its budget: ${budget} = ${agent.budgets[budget]}`,
    {
      hint: `raise ${budget} under [agent.execution] in ${agent.file}, or narrow the task`,
    },
  );
}

/** Throws unless another model call fits the budgets of this run and of each of its ancestors. */
export function checkBudgets(frame: Frame): void {
  for (const { agent, run, tree } of ancestry(frame)) {
    const usage = treeUsage(tree.runs, run);
    const spent = {
      max_turns: usage.model_turns,
      max_total_tokens: usage.input_tokens + usage.output_tokens,
      max_cost_usd: usage.cost_usd ?? 0,
    };
    for (const budget of ["max_turns", "max_total_tokens", "max_cost_usd"] as const) {
      if (spent[budget] >= (agent.budgets[budget] ?? Infinity)) throw budgetError(agent, budget);
    }
  }
}

/** What Anthropic and OpenAI charge for a token written to their caches, as a multiple of input. */
const CACHE_WRITE_FACTOR = 1.25;

/** What one model call cost in USD; undefined when the model has no price. */
export function costOf({ price }: ModelSettings, usage: TokenUsage): number | undefined {
  if (!price) return;
  const { cached_input_tokens: read, cache_write_tokens: written = 0 } = usage;
  return ((usage.input_tokens - read - written) * price.input +
    read * (price.cached_input ?? price.input) +
    written * (price.cache_write ?? price.input * CACHE_WRITE_FACTOR) +
    usage.output_tokens * price.output) / 1e6;
}
