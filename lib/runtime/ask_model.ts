// One request to the model, and its response as the journal keeps it.
import { redactJson, redactStream } from "../base/secrets.ts";
import { headBytes } from "../base/text.ts";
import type { Action } from "../core/action.ts";
import { costOf } from "../core/budgets.ts";
import { compaction, summaryFor } from "../core/compaction.ts";
import type { RequestedCall } from "../core/events.ts";
import { findCall, isPreparation } from "../core/state.ts";
import { MAX_OVERFLOWS, transcriptOf } from "../core/summary.ts";
import { credibleUsage, sizeOf } from "../core/tokens.ts";
import { ModelError, type ModelResponse } from "../models/model.ts";
import { redactedReplay } from "../models/redact_replay.ts";
import type { ActiveRun } from "./active_run.ts";
import { messagesOf } from "./pinned.ts";
import { redactedCall } from "./redacted_call.ts";

const MAX_CALLS_PER_TURN = 64;

/** No model is behind these, so their counts are true as they are, zero included. */
const STAND_INS = ["fake", "extractive", "replay"];

/** The calls with no secret in them, each under an id of its own, whatever the model sent. */
function accepted({ plan, state, session }: ActiveRun, calls: readonly RequestedCall[]) {
  const { redact } = session;
  const tools = plan.tools(state.discovered);
  const taken = new Set<string>();
  const isUnfit = (id: string) =>
    !id || findCall(state, id) || taken.has(id) || isPreparation(id) || redact(id) !== id;
  return calls.map((call, index): RequestedCall => {
    let { id } = call;
    for (let n = state.earlierCalls.size + state.calls.size + index + 1; isUnfit(id); n++) {
      id = `ctx_call_${n}`;
    }
    taken.add(id);
    const fault = index < MAX_CALLS_PER_TURN
      ? call.fault
      : `a turn can have at most ${MAX_CALLS_PER_TURN} calls; this one did not run`;
    const name = tools.has(call.name) ? call.name : redact(call.name);
    return redactedCall({ id, name, arguments: call.arguments, fault }, redact);
  });
}

/** Asks the model once and records its response, or records that results must be shortened first. */
export async function askModel(
  run: ActiveRun,
  { request, intent, summary }: Extract<Action, { do: "ask_model" }>,
): Promise<void> {
  const { session: { redact, modelOf }, tree, state, options: { onProgress }, signal } = run;
  tree.record(state, intent);
  await tree.commit();
  const run_id = state.id;
  const stream = redactStream(redact, (delta) => onProgress?.({ type: "text", run_id, delta }));
  const whole = await messagesOf(tree, request.messages);
  const asked = summary && { role: "user", text: transcriptOf(whole, summary.room) } as const;
  const messages = asked ? [asked] : whole;
  let response: ModelResponse;
  try {
    response = await modelOf(state).respond({ ...request, messages }, {
      signal,
      onText: summary ? undefined : stream.write,
      onRetry(reason, wait_ms) {
        stream.flush();
        onProgress?.({ type: "retry", run_id, reason: redact(reason), wait_ms });
      },
    });
    stream.flush();
  } catch (error) {
    if (!(error instanceof ModelError && error.code === "context_overflow")) throw error;
    const shortening = !summary && compaction(state, request, undefined);
    if (shortening) return tree.record(state, shortening);
    if (state.overflows < MAX_OVERFLOWS && (summary || summaryFor(state, request, undefined))) {
      return tree.record(state, { type: "context_compacted", call_ids: [], reason: "overflow" });
    }
    throw error;
  }
  const { model } = run.plan.agent;
  const usage = STAND_INS.includes(model.provider)
    ? response.usage
    : credibleUsage(asked ? { bytes: sizeOf(asked) } : state, request, response);
  const said = {
    text: redactJson(response.text, redact),
    usage: { ...usage },
    cost_usd: costOf(model, usage),
  };
  if (summary) {
    if (response.stop === "refusal" || !said.text.trim()) {
      throw new ModelError("provider_rejected", "the model gave no summary of the conversation", {
        hint: "resume to ask again, or continue on a model with a larger window",
      });
    }
    const text = headBytes(said.text, summary.maxBytes);
    return tree.record(state, {
      type: "context_summarized",
      ...said,
      text,
      messages: summary.messages,
    });
  }
  tree.record(state, {
    type: "model_responded",
    ...said,
    calls: response.stop === "end" ? accepted(run, response.calls) : [],
    stop: response.stop,
    replay: redactedReplay(response.replay, redact),
  });
}
