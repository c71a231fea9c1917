// The next request to the model. It depends on the plan and the events alone, so a resume sends
// the same one.
import { type Action, record } from "./action.ts";
import { allowance } from "./budgets.ts";
import { compaction, summaryFor, windowOf } from "./compaction.ts";
import { failure } from "./ending.ts";
import { REOPEN, type RunPlan, SKILL, type Tool } from "./plan.ts";
import { allCalls, type RunState } from "./state.ts";
import { BYTES_PER_TOKEN, estimateInput } from "./tokens.ts";
import { budgetWarning } from "./warnings.ts";

/** The tools on offer. The run's own are among them only when there is something to open. */
export function offeredTools(plan: RunPlan, state: RunState): ReadonlyMap<string, Tool> {
  const canReopen = state.rewrittenBefore !== undefined &&
    allCalls(state).some((call) => call.shortened || call.result?.whole);
  const isIdle = (name: string) =>
    name === REOPEN ? !canReopen : name === SKILL && !state.start.instructions?.skills;
  return new Map(plan.tools(state.discovered).entries().filter(([name]) => !isIdle(name)));
}

/** What most runs share comes first, since providers cache a request by its start. */
function systemPrompt({ agent, instructions }: RunPlan, { start }: RunState): string {
  const { prompt, outputSchema } = agent;
  // Every model is told the schema, since not every provider can be given it.
  const format = outputSchema &&
    `Give your final answer as JSON alone, valid against this JSON Schema:\n${
      JSON.stringify(outputSchema)
    }`;
  return [prompt, instructions, start.harness, format, start.situation].filter(Boolean).join(
    "\n\n",
  );
}

export function nextRequest(plan: RunPlan, state: RunState): Action {
  const { model, outputSchema } = plan.agent;
  const preamble = {
    system: systemPrompt(plan, state),
    tools: [...offeredTools(plan, state).values()].map((tool) => tool.spec),
  };
  const window = windowOf(model);
  const shortening = window && compaction(state, preamble, window);
  if (shortening) return record(shortening);

  const refused = state.overflows > 0;
  const summary = (refused || window) && summaryFor(state, preamble, refused ? undefined : window);
  const allowed = allowance(
    plan,
    state,
    () => summary ? Math.ceil(summary.bytes / BYTES_PER_TOKEN) : estimateInput(state, preamble),
  );
  if (allowed === "wait") return { do: "wait", for: "budget" };
  if ("error" in allowed) return record(failure(state, allowed.error));
  const warning = !summary && budgetWarning(plan, state, () => estimateInput(state, preamble));
  if (warning) return record(warning);

  const { messages, rewrittenBefore, taskAt, summarizedTurns } = state;
  const request = summary
    ? {
      system: summary.system,
      tools: [],
      messages: messages.slice(0, summary.messages),
      purpose: "summary" as const,
    }
    : { ...preamble, messages, outputSchema, rewrittenBefore, taskAt, summarizedTurns };
  return {
    do: "ask_model",
    request: { ...request, maxOutputTokens: allowed.holds?.output_tokens },
    intent: { type: "model_requested", ...allowed },
    ...summary && { summary },
  };
}
