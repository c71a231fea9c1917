// The next request to the model. It depends on the plan and the events alone, so a resume sends
// the same one.
import { type Action, record } from "./action.ts";
import { allowance } from "./budgets.ts";
import { compaction, windowOf } from "./compaction.ts";
import { failure } from "./ending.ts";
import { REOPEN, type RunPlan, type Tool } from "./plan.ts";
import type { RunState } from "./state.ts";
import { estimateInput } from "./tokens.ts";

/** The tools on offer. The one that reopens results joins when there is something to reopen. */
export function offeredTools(plan: RunPlan, state: RunState): ReadonlyMap<string, Tool> {
  const tools = plan.tools(state.discovered);
  return state.rewrittenBefore === undefined
    ? new Map(tools.entries().filter(([name]) => name !== REOPEN))
    : tools;
}

function systemPrompt({ agent: { prompt, outputSchema } }: RunPlan, { start }: RunState): string {
  // Every model is told the schema, since not every provider can be given it.
  const format = outputSchema &&
    `Give your final answer as JSON alone, valid against this JSON Schema:\n${
      JSON.stringify(outputSchema)
    }`;
  return [prompt, start.harness, format].filter(Boolean).join("\n\n");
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

  const allowed = allowance(plan, state, () => estimateInput(state, preamble));
  if (allowed === "wait") return { do: "wait", for: "budget" };
  if ("error" in allowed) return record(failure(state, allowed.error));
  const { messages, rewrittenBefore } = state;
  const maxOutputTokens = allowed.holds?.output_tokens;
  return {
    do: "ask_model",
    request: { ...preamble, messages, outputSchema, rewrittenBefore, maxOutputTokens },
    intent: { type: "model_requested", ...allowed },
  };
}
