// A run's state is this fold over its events, and nothing else.
import { CtxError } from "../base/errors.ts";
import type { Message, TokenUsage } from "../models/model.ts";
import type { RequestedCall } from "../tools/admit.ts";
import type { Discovered } from "../tools/backend.ts";
import type { ApprovalRequest, CallStatus, Decision, ToolStarted } from "../tools/call_events.ts";
import type { ModelResponded, RunError, RunEvent, RunStarted, RunStatus } from "./events.ts";

/** What a run has spent. `input_tokens` includes the cached ones; cost is null without a price. */
export interface Usage extends TokenUsage {
  model_turns: number;
  cost_usd: number | null;
}

/** One tool call, as far as it has come. */
export interface CallState extends RequestedCall {
  /** Its place among the run's calls, from 1. */
  number: number;
  started?: ToolStarted & { at: string };
  attempts: number;
  result?: {
    status: CallStatus;
    output: string;
    truncated: boolean;
    at: string;
    messageIndex: number;
  };
  /** Whether the model now sees a stub in place of the result. */
  shortened?: boolean;
}

/** The latest request for a call or a preparation. */
export interface ApprovalState {
  request: ApprovalRequest;
  decision?: Decision;
  /** Set once a preparation has started under it, since it covers one start. */
  used?: boolean;
}

export interface RunState {
  start: RunEvent & RunStarted;
  last: RunEvent;
  status: RunStatus;
  /** Whether nothing more can ever happen. */
  final: boolean;
  messages: Message[];
  /** About how many characters `messages` take in a request. */
  chars: number;
  calls: Map<string, CallState>;
  /** The latest response, until it has been acted on in full. */
  turn?: { response: ModelResponded; calls: CallState[] };
  approvals: Map<string, ApprovalState>;
  discovered: Map<string, Record<string, Discovered>>;
  usage: Usage;
  /** The provider's count for the latest request, and what `chars` was then. */
  measured?: { tokens: number; chars: number };
  /** How many messages there were when results were last shortened. */
  rewrittenBefore?: number;
  repairs: number;
  output?: { text: string; structured: boolean };
  error?: RunError;
}

export const NO_USAGE: Usage = {
  model_turns: 0,
  input_tokens: 0,
  cached_input_tokens: 0,
  output_tokens: 0,
  cost_usd: null,
};

export function addUsage(a: Usage, b: Usage): Usage {
  const written = (a.cache_write_tokens ?? 0) + (b.cache_write_tokens ?? 0);
  return {
    model_turns: a.model_turns + b.model_turns,
    input_tokens: a.input_tokens + b.input_tokens,
    cached_input_tokens: a.cached_input_tokens + b.cached_input_tokens,
    ...written ? { cache_write_tokens: written } : {},
    output_tokens: a.output_tokens + b.output_tokens,
    // Rounded, so that sums of prices print as a person would write them.
    cost_usd: b.cost_usd === null
      ? a.cost_usd
      : Math.round(((a.cost_usd ?? 0) + b.cost_usd) * 1e12) / 1e12,
  };
}

/** What the model sees in place of a shortened result. */
export function stubOf(call: CallState): string {
  return `[reopen result=${call.number}]`;
}

/** The calls of the latest turn that have no result yet, in order. */
export function openCalls(state: RunState): CallState[] {
  return state.turn?.calls.filter((call) => !call.result) ?? [];
}

/** The call that started, may have had an effect, and has no result. Live, it is just running. */
export function uncertainCall(state: RunState): CallState | undefined {
  return openCalls(state).find(({ started }) => started && !started.repeatable);
}

/** The request that waits for a decision. A run asks one thing at a time. */
export function pendingApproval(state: RunState): ApprovalRequest | undefined {
  if (state.final) return;
  const waits = ({ request, decision }: ApprovalState) =>
    !decision && !state.calls.get(request.call_id)?.result;
  return state.approvals.values().find(waits)?.request;
}

function damaged(event: RunEvent | undefined, why: string): CtxError {
  return new CtxError("damaged_run", `the run's event ${event?.sequence ?? 1} is invalid: ${why}`, {
    hint: "this history was altered, or written by a newer ctx; it cannot be used",
  });
}

/** What a provider's format puts around one message. */
const FRAMING_CHARS = 80;

function say(state: RunState, message: Message): void {
  state.messages.push(message);
  state.chars += FRAMING_CHARS + message.text.length;
  for (const call of message.role === "assistant" ? message.calls : []) {
    state.chars += call.name.length + call.arguments.length;
  }
}

function openCall(state: RunState, event: RunEvent & { call_id: string }): CallState {
  const call = state.calls.get(event.call_id);
  if (!call || call.result) throw damaged(event, `no call "${event.call_id}" is open`);
  return call;
}

function finish(
  state: RunState,
  event: RunEvent & { call_id: string },
  status: CallStatus,
  output: string,
  truncated = false,
) {
  const call = openCall(state, event);
  if (call !== openCalls(state)[0]) throw damaged(event, "results are out of order");
  call.result = { status, output, truncated, at: event.at, messageIndex: state.messages.length };
  say(state, { role: "tool", callId: call.id, text: output, isError: status !== "ok" });
  if (openCalls(state).length === 0) state.turn = undefined;
}

function respond(state: RunState, event: RunEvent & ModelResponded): void {
  if (state.turn) throw damaged(event, "the turn before it is unfinished");
  const { text, usage, replay, cost_usd = null } = event;
  const calls = event.calls.map((requested) => {
    if (state.calls.has(requested.id)) {
      throw damaged(event, `the call id "${requested.id}" is reused`);
    }
    const call: CallState = { ...requested, number: state.calls.size + 1, attempts: 0 };
    state.calls.set(call.id, call);
    return call;
  });
  state.measured = { tokens: usage.input_tokens, chars: state.chars };
  const made = calls.map((call) => ({ id: call.id, name: call.name, arguments: call.arguments }));
  say(state, { role: "assistant", text, calls: made, replay });
  state.usage = addUsage(state.usage, { ...usage, model_turns: 1, cost_usd });
  state.turn = { response: event, calls };
}

function shorten(state: RunState, event: RunEvent & { call_ids: string[] }): void {
  for (const id of event.call_ids) {
    const call = state.calls.get(id);
    if (!call?.result || call.shortened) {
      throw damaged(event, `the call "${id}" has no result to shorten`);
    }
    call.shortened = true;
    state.chars -= call.result.output.length - stubOf(call).length;
    state.messages[call.result.messageIndex] = {
      role: "tool",
      callId: id,
      text: stubOf(call),
      isError: call.result.status !== "ok",
    };
  }
  state.rewrittenBefore = state.messages.length;
  state.measured = undefined;
}

function end(state: RunState, status: RunStatus, final: boolean, error?: RunError): void {
  Object.assign(state, { status, final, error });
}

/** Advances `state` by one event, in place. Throws on an event that cannot follow. */
export function apply(state: RunState, event: RunEvent): void {
  if (event.sequence !== state.last.sequence + 1) throw damaged(event, "there is a gap before it");
  if (state.final) throw damaged(event, "the run had ended");
  state.last = event;
  switch (event.type) {
    case "run_resumed":
      return end(state, "running", false);
    case "model_requested":
      return;
    case "model_responded":
      return respond(state, event);
    case "approval_requested": {
      const { type: _type, sequence: _sequence, at: _at, active_ms: _active, ...request } = event;
      // A denial can arrive from another process just as this one asks again.
      if (state.approvals.get(event.call_id)?.decision?.approved === false) return;
      state.approvals.set(event.call_id, { request });
      return;
    }
    case "approval_decided": {
      const approval = state.approvals.get(event.call_id);
      if (!approval) throw damaged(event, "nothing was asked");
      // Two people can answer at once: the first answer stands, but a no outweighs a yes.
      if (approval.decision && (event.approved || !approval.decision.approved)) return;
      approval.decision = {
        approved: event.approved,
        by: event.by,
        via: event.via,
        reason: event.reason,
      };
      return;
    }
    case "preparation_started": {
      const approval = state.approvals.get(event.call_id);
      if (approval) approval.used = true;
      return;
    }
    case "preparation_finished":
      state.discovered.set(event.call_id, event.tools);
      return;
    case "tool_started": {
      const call = openCall(state, event);
      call.started = event;
      call.attempts++;
      return;
    }
    case "tool_finished":
      return finish(state, event, event.status, event.output, event.truncated);
    case "tool_reconciled": {
      const note = event.note ? ` Their note: ${event.note}` : "";
      const told =
        `The call was interrupted and its output is lost. The operator confirmed that it was done.${note}`;
      if (event.outcome === "done") finish(state, event, "ok", told);
      else openCall(state, event).started = undefined;
      return;
    }
    case "context_compacted":
      return shorten(state, event);
    case "output_rejected":
      if (state.turn?.calls.length !== 0) throw damaged(event, "there is no answer to reject");
      say(state, { role: "user", text: event.feedback });
      state.turn = undefined;
      state.repairs++;
      return;
    case "run_paused":
      return end(state, event.status, false);
    case "run_completed":
      state.output = { text: event.output, structured: event.structured ?? false };
      return end(state, "completed", true);
    case "run_failed":
      return end(state, "failed", !event.resumable, {
        code: event.code,
        message: event.message,
        hint: event.hint,
      });
    case "run_cancelled":
      return end(state, "cancelled", true, {
        code: "cancelled",
        message: `cancelled by ${event.by}`,
      });
    default:
      throw damaged(event, `its type "${event.type}" cannot stand here`);
  }
}

/** The state after `events`, which must start at the run's beginning. */
export function fold([start, ...rest]: readonly RunEvent[]): RunState {
  if (start?.type !== "run_started" || start.sequence !== 1) {
    throw damaged(start, "it is not a start");
  }
  const state: RunState = {
    start,
    last: start,
    status: "running",
    final: false,
    messages: [],
    chars: 0,
    calls: new Map(),
    approvals: new Map(),
    discovered: new Map(),
    usage: NO_USAGE,
    repairs: 0,
  };
  say(state, { role: "user", text: start.input });
  for (const event of rest) apply(state, event);
  return state;
}
