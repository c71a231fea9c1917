// The next request to the model. It depends on the plan and the events alone, so a resume sends
// the same one.
import { type Action, record } from "./action.ts";
import { allowance } from "./budgets.ts";
import { compaction, summaryFor, windowOf } from "./compaction.ts";
import { failure } from "./ending.ts";
import { REOPEN, type RunPlan, type Tool } from "./plan.ts";
import { allCalls, type RunState } from "./state.ts";
import { BYTES_PER_TOKEN, estimateInput, sizeOf } from "./tokens.ts";

/** The tools on offer. The one that reopens results joins when there is something to reopen. */
export function offeredTools(plan: RunPlan, state: RunState): ReadonlyMap<string, Tool> {
  const tools = plan.tools(state.discovered);
  const canReopen = state.rewrittenBefore !== undefined &&
    allCalls(state).some((call) => call.shortened || call.result?.whole);
  return canReopen ? tools : new Map(tools.entries().filter(([name]) => name !== REOPEN));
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

  const refused = state.overflows > 0;
  const summary = (refused || window) && summaryFor(state, preamble, refused ? undefined : window);
  const asked = summary && { role: "user", text: summary.transcript } as const;
  const allowed = allowance(
    plan,
    state,
    () => asked ? Math.ceil(sizeOf(asked) / BYTES_PER_TOKEN) : estimateInput(state, preamble),
  );
  if (allowed === "wait") return { do: "wait", for: "budget" };
  if ("error" in allowed) return record(failure(state, allowed.error));

  const { messages, rewrittenBefore, taskAt, summarizedTurns } = state;
  const request = summary && asked
    ? { system: summary.system, tools: [], messages: [asked], purpose: "summary" as const }
    : { ...preamble, messages, outputSchema, rewrittenBefore, taskAt, summarizedTurns };
  return {
    do: "ask_model",
    request: { ...request, maxOutputTokens: allowed.holds?.output_tokens },
    intent: { type: "model_requested", ...allowed },
    ...summary && { summary },
  };
}
