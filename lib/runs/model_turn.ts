import { type Redact, redactJson, redactStream } from "../base/secrets.ts";
import { REOPEN } from "../catalog/run_tools.ts";
import { ModelError, type ModelRequest, type ModelResponse } from "../models/model.ts";
import { redactedReplay } from "../models/redact_replay.ts";
import type { AgentPlan } from "../resolve/plan.ts";
import { redactedCall, type RequestedCall } from "../tools/admit.ts";
import type { Toolbox } from "../tools/toolbox.ts";
import { allowance, budgetError, checkBudgets, costOf, wasCutBy } from "./budgets.ts";
import { resultsToShorten } from "./compaction.ts";
import type { Frame } from "./frame.ts";
import { outputInstruction } from "./output_check.ts";
import type { RunState } from "./state.ts";
import { credibleUsage, estimateInput } from "./usage.ts";

const MAX_CALLS_PER_TURN = 64;

/** No model is behind these, so their counts are true as they are, zero included. */
const STAND_INS = ["fake", "extractive", "replay"];

/** The tools on offer. The one that reopens results joins when there is something to reopen. */
export function offeredTools(state: RunState, toolbox: Toolbox): Toolbox {
  return state.rewrittenBefore === undefined
    ? new Map([...toolbox].filter(([name]) => name !== REOPEN))
    : toolbox;
}

/** The next request. It depends on the plan and the journal alone, so a resume sends the same. */
function requestOf(agent: AgentPlan, state: RunState, toolbox: Toolbox): ModelRequest {
  const { prompt, outputSchema } = agent;
  return {
    system: [prompt, state.start.harness, outputSchema && outputInstruction(outputSchema)].filter(
      Boolean,
    ).join("\n\n"),
    messages: [...state.messages],
    tools: [...offeredTools(state, toolbox).values()].map((tool) => tool.spec),
    outputSchema,
    rewrittenBefore: state.rewrittenBefore,
  };
}

/** Gives each call an id of its own, so that the history stays valid whatever the model sent. */
function accepted(state: RunState, calls: readonly RequestedCall[]): RequestedCall[] {
  const taken = new Set<string>();
  // Preparations are approved under ids in the runtime's namespace.
  const isTaken = (id: string) => state.calls.has(id) || taken.has(id) || id.startsWith("runtime.");
  return calls.map((call, index) => {
    let { id } = call;
    let fault = id && isTaken(id)
      ? `the call id ${JSON.stringify(id)} was used before; call again with a new id`
      : call.fault;
    for (let n = state.calls.size + index + 1; !id || isTaken(id); n++) id = `ctx_call_${n}`;
    taken.add(id);
    if (index >= MAX_CALLS_PER_TURN) {
      fault = `a turn can have at most ${MAX_CALLS_PER_TURN} calls; this one did not run`;
    }
    return { id, name: call.name, arguments: call.arguments, fault };
  });
}

/** A call with no secret in it. An id that holds one is replaced; a tool's name is the config's. */
function withoutSecrets(call: RequestedCall, toolbox: Toolbox, redact: Redact): RequestedCall {
  const id = redact(call.id) === call.id ? call.id : "";
  const name = toolbox.has(call.name) ? call.name : redact(call.name);
  return redactedCall({ ...call, id, name }, redact);
}

/** The tokens that a request may have, when the model's window is known. */
export function windowOf({ model }: AgentPlan): number | undefined {
  const { context_tokens: window, max_output_tokens: reserved = 0 } = model;
  return window && window - Math.min(reserved, window / 2);
}

/** Asks the model once and records its response, or records that results must be shortened first. */
export async function takeModelTurn(frame: Frame, toolbox: Toolbox): Promise<void> {
  const { session, tree, run, agent, signal } = frame;
  checkBudgets(frame);
  const request = requestOf(agent, run.state, toolbox);
  const shorten = (window: number | undefined) => {
    const call_ids = resultsToShorten(run.state, request, window);
    if (call_ids.length) {
      tree.record(run, {
        type: "context_compacted",
        call_ids,
        reason: window ? "budget" : "overflow",
      });
    }
    return call_ids.length > 0;
  };
  const window = windowOf(agent);
  if (window && shorten(window)) return;

  const left = allowance(frame, () => estimateInput(request, run.state.measured?.tokens));
  if (left) request.maxOutputTokens = left.tokens;
  tree.record(run, { type: "model_requested" });
  tree.commit();
  const { onProgress } = session.options;
  const run_id = run.row.id;
  const stream = redactStream(
    session.redact,
    (delta) => onProgress?.({ type: "text", run_id, delta }),
  );
  let response: ModelResponse;
  try {
    response = await session.modelOf(agent.name).respond(request, {
      signal,
      onText: stream.write,
      onRetry(reason, wait_ms) {
        stream.flush();
        onProgress?.({ type: "retry", run_id, reason: session.redact(reason), wait_ms });
      },
    });
    stream.flush();
  } catch (error) {
    if (error instanceof ModelError && error.code === "context_overflow" && shorten(undefined)) {
      return;
    }
    throw error;
  }
  const { redact } = session;
  const { text, stop, replay } = response;
  const usage = STAND_INS.includes(agent.model.provider)
    ? response.usage
    : credibleUsage(request, response);
  const calls = stop === "end"
    ? accepted(run.state, response.calls.map((call) => withoutSecrets(call, toolbox, redact)))
    : [];
  const cost_usd = costOf(agent.model, usage);
  tree.record(run, {
    type: "model_responded",
    text: redactJson(text, redact),
    calls,
    stop,
    usage,
    cost_usd,
    replay: redactedReplay(replay, redact),
  });
  if (stop === "length" && left && wasCutBy(left, agent.model, usage)) {
    throw budgetError(left.agent, left.budget, "the response was cut off where it ended");
  }
  // No tool runs for a result that no model could be paid to read.
  if (calls.length) checkBudgets(frame);
}
