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

export function budgetError(agent: AgentPlan, budget: keyof Budgets, detail?: string): CtxError {
  return new CtxError(
    BUDGET_CODES[budget],
    `${agent.name} ran out of its budget: ${budget} = ${agent.budgets[budget]}` +
      (detail ? `; ${detail}` : ""),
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

/** The least output limit that every provider takes. */
const MIN_OUTPUT_TOKENS = 16;

/** The output that the tightest budget still pays for, and whose budget that is. */
export interface Allowance {
  tokens: number;
  agent: AgentPlan;
  budget: "max_total_tokens" | "max_cost_usd";
}

/**
 * What this run's and its ancestors' caps leave for the answer to a request of `estimate()` tokens.
 * Throws if that is too little to send it. No cache is counted on, since it may have expired.
 */
export function allowance(frame: Frame, estimate: () => number): Allowance | undefined {
  const { price } = frame.agent.model;
  let input: number | undefined;
  let least: Allowance | undefined;
  for (const { agent, run, tree } of ancestry(frame)) {
    const { max_total_tokens: tokenCap, max_cost_usd: costCap } = agent.budgets;
    if (tokenCap === undefined && costCap === undefined) continue;
    input ??= estimate();
    const spent = treeUsage(tree.runs, run);
    const limit = (budget: Allowance["budget"], tokens: number) => {
      if (tokens < (least?.tokens ?? Infinity)) {
        least = { tokens: Math.floor(tokens), agent, budget };
      }
    };
    if (tokenCap !== undefined) {
      limit("max_total_tokens", tokenCap - spent.input_tokens - spent.output_tokens - input);
    }
    if (costCap !== undefined && price) {
      const dearest = Math.max(price.input, price.cache_write ?? price.input * CACHE_WRITE_FACTOR);
      const microUsd = (costCap - (spent.cost_usd ?? 0)) * 1e6 - input * dearest;
      limit("max_cost_usd", microUsd < 0 ? 0 : microUsd / price.output);
    }
  }
  if (!least || least.tokens >= MIN_OUTPUT_TOKENS) return least;
  const detail = `a request of about ${input} tokens does not fit, and was not sent`;
  throw budgetError(least.agent, least.budget, detail);
}

/** Models can write this much unless they are told otherwise. */
const LEAST_OWN_LIMIT = 4096;

/** Whether a response that was cut off met the budgets' limit rather than the model's own. */
export function wasCutBy({ tokens }: Allowance, model: ModelSettings, usage: TokenUsage): boolean {
  return tokens <= (model.max_output_tokens ?? LEAST_OWN_LIMIT) ||
    usage.output_tokens >= tokens * 0.95;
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
