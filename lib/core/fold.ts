// Events to state.
import { CtxError } from "../base/errors.ts";
import { addNote, closeTurnIfDone, inherit, say, shorten, summarize } from "./conversation.ts";
import type { CallResult, EventOf, RunError, RunEvent } from "./events.ts";
import {
  addUsage,
  ancestry,
  type CallState,
  findCall,
  type Inheritance,
  NO_USAGE,
  openCalls,
  type RunState,
  type RunStatus,
  type Usage,
} from "./state.ts";

const GO_ON = "Your reply was cut off at the output limit. Go on exactly where it stopped, and " +
  "repeat nothing. A tool call that was cut off did not run: make it again, in smaller parts.";

const FRESH_BUDGET = "Your whole budget is there again.";

function damaged(event: RunEvent | undefined, why: string): CtxError {
  return new CtxError("damaged_run", `the run's event ${event?.sequence ?? 1} is invalid: ${why}`, {
    hint: "this history was altered, or written by a newer ctx; it cannot be used",
  });
}

function openCall(state: RunState, event: RunEvent & { call_id: string }): CallState {
  const call = state.calls.get(event.call_id);
  if (!call || call.result) throw damaged(event, `no call "${event.call_id}" is open`);
  return call;
}

function finish(state: RunState, event: RunEvent & { call_id: string }, result: CallResult): void {
  Object.assign(openCall(state, event), { result: { ...result, at: event.at }, running: false });
  closeTurnIfDone(state);
}

/** Frees what the model requests of these runs held of the budgets. */
function release(state: RunState, ids: readonly string[] = [state.id]): void {
  for (const { holds } of ancestry(state)) for (const id of ids) holds.delete(id);
}

type Paid = EventOf<"model_responded" | "context_summarized">;

/** What one response spent. */
export function usageOf({ usage, cost_usd }: Paid): Usage {
  return { ...usage, model_turns: 1, cost_usd: cost_usd ?? null };
}

function charge(state: RunState, event: Paid): void {
  const turn = usageOf(event);
  state.usage = addUsage(state.usage, turn);
  for (const run of ancestry(state)) run.spent = addUsage(run.spent, turn);
  state.overflows = 0;
  release(state);
}

/** Whether the state lacks the earlier conversation that some of its events refer to. */
function isOnlyLookedAt({ start, inherited }: RunState): boolean {
  return start.continues !== undefined && !inherited;
}

function respond(state: RunState, event: EventOf<"model_responded">): void {
  if (state.turn) throw damaged(event, "the turn before it is unfinished");
  const { text, usage, replay } = event;
  const calls = event.calls.map((requested) => {
    const { id } = requested;
    if (findCall(state, id)) throw damaged(event, `the call id "${id}" is reused`);
    const number = state.earlierCalls.size + state.calls.size + 1;
    const call = { ...requested, number, running: false, attempts: 0 };
    state.calls.set(id, call);
    return call;
  });
  state.measured = { tokens: usage.input_tokens, bytes: state.bytes };
  const made = calls.map((call) => ({ id: call.id, name: call.name, arguments: call.arguments }));
  say(state, { role: "assistant", text, calls: made, replay });
  state.turn = { response: event, calls };
  if (calls.length) state.answerSoFar = "";
  charge(state, event);
}

/** Sets an answer aside and asks for another, which starts with `answerSoFar`. */
function askAgain(state: RunState, event: RunEvent, text: string, answerSoFar: string): void {
  if (state.turn?.calls.length !== 0) throw damaged(event, "there is no answer before it");
  say(state, { role: "user", text });
  Object.assign(state, { turn: undefined, answerSoFar });
}

/** The run stops or starts again, so nothing that was in flight at or below it still is. */
function enter(state: RunState, status: RunStatus, final = false, error?: RunError): void {
  Object.assign(state, { status, final, error, overflows: 0 });
  for (const call of openCalls(state)) call.running = false;
  state.prepared.clear();
  release(state, [...state.holds.keys()]);
}

/** Advances `state` by one event, in place. Throws on an event that cannot follow. */
export function apply(state: RunState, event: RunEvent): void {
  if (event.sequence !== state.events.length + 1) throw damaged(event, "there is a gap before it");
  if (state.final) throw damaged(event, "the run had ended");
  state.events.push(event);
  switch (event.type) {
    case "run_started":
      if (event !== state.start) throw damaged(event, "the run had started");
      if (state.inherited) inherit(state, state.inherited);
      say(state, {
        role: "user",
        text: event.input,
        images: event.images,
        attached: event.attached,
      });
      // The conversation that it goes on with may have been told to stop calling tools.
      if (state.earlierCalls.values().some(({ note }) => note)) addNote(state, FRESH_BUDGET);
      return;
    case "run_resumed":
      state.resumedAt = event.sequence;
      return enter(state, "running");
    case "model_requested":
      return ancestry(state).forEach(({ holds }) => holds.set(state.id, event.holds));
    case "model_responded":
      return respond(state, event);
    case "approval_requested": {
      const { type: _type, sequence, at: _at, active_ms: _active, ...request } = event;
      // A call that was denied stays denied, even if it is requested again with changes.
      if (state.approvals.get(event.call_id)?.decision?.approved === false) return;
      return void state.approvals.set(event.call_id, { request, sequence });
    }
    case "approval_decided": {
      const { approved, by, via, reason, always } = event;
      const approval = state.approvals.get(event.call_id);
      if (!approval) throw damaged(event, "nothing was asked");
      // Two people can answer at once: the first answer stands, but a no outweighs a yes.
      if (approval.decision && (approved || !approval.decision.approved)) return;
      approval.decision = { approved, by, via, reason, always };
      return void (always && state.always.push(approval));
    }
    case "preparation_started":
      return void Object.assign(state.approvals.get(event.call_id) ?? {}, { used: true });
    case "preparation_finished":
      state.prepared.add(event.call_id);
      return void state.discovered.set(event.call_id, event.tools);
    case "tool_started": {
      const call = openCall(state, event);
      call.attempts++;
      return void Object.assign(call, { started: event, running: true });
    }
    case "tool_finished":
      return finish(state, event, event);
    case "files_changed": {
      const call = state.calls.get(event.call_id);
      if (!call) throw damaged(event, `there is no call "${event.call_id}"`);
      return void (call.leftBehind = [...call.leftBehind ?? [], ...event.touched]);
    }
    case "tool_withdrawn":
    case "tool_reconciled": {
      const call = openCall(state, event);
      if (event.type === "tool_withdrawn" || event.outcome === "not-done") {
        return void Object.assign(call, { started: undefined, running: false });
      }
      const output = "The call was interrupted and its output is lost. The operator confirmed " +
        `that it was done.${event.note ? ` Their note: ${event.note}` : ""}`;
      return finish(state, event, { status: "ok", output, touched: call.started?.intends });
    }
    case "context_compacted":
      for (const id of event.call_ids) {
        const call = findCall(state, id);
        if (!call && isOnlyLookedAt(state)) continue;
        if (call?.messageIndex === undefined || call.shortened) {
          throw damaged(event, `the call "${id}" has no result to shorten`);
        }
        shorten(state, call);
      }
      if (event.call_ids.length === 0) state.overflows++;
      return release(state);
    case "context_summarized":
      charge(state, event);
      if (isOnlyLookedAt(state)) return;
      if (state.turn || (state.messages[event.messages]?.role ?? "tool") === "tool") {
        throw damaged(event, "it parts a call from its result");
      }
      return summarize(state, event);
    case "budget_warned":
      if (state.turn) throw damaged(event, "the turn before it is unfinished");
      state.warned = event.last ? "last" : "few";
      return addNote(state, event.text);
    case "output_rejected":
      state.repairs++;
      return askAgain(state, event, event.feedback, "");
    case "output_continued":
      return askAgain(state, event, GO_ON, state.answerSoFar + state.turn?.response.text);
    case "run_paused":
      return enter(state, event.status);
    case "run_completed": {
      const { output: text, structured = false, citations = [] } = event;
      state.output = { text, structured, citations };
      return enter(state, "completed", true);
    }
    case "run_failed": {
      const { code, message, hint } = event;
      return enter(state, "failed", !event.resumable, { code, message, hint });
    }
    case "run_cancelled": {
      const message = `cancelled by ${event.by}`;
      return enter(state, "cancelled", true, { code: "cancelled", message });
    }
    default:
      throw damaged(event satisfies never, "its type is unknown");
  }
}

/** The state after `events`, which start at the run's beginning. It joins `parent`'s children. */
export function fold(
  id: string,
  events: readonly RunEvent[],
  parent?: RunState,
  inherited?: Inheritance,
): RunState {
  const [start] = events;
  if (start?.type !== "run_started") throw damaged(start, "it is not a start");
  const state: RunState = {
    id,
    parent,
    children: new Map(),
    spent: NO_USAGE,
    holds: new Map(),
    events: [],
    start,
    resumedAt: 1,
    status: "running",
    final: false,
    inherited,
    earlierCalls: new Map(),
    messages: [],
    taskAt: 0,
    summarizedTurns: 0,
    overflows: 0,
    bytes: 0,
    calls: new Map(),
    approvals: new Map(),
    always: [],
    prepared: new Set(),
    discovered: new Map(),
    usage: NO_USAGE,
    repairs: 0,
    answerSoFar: "",
  };
  for (const event of events) apply(state, event);
  parent?.children.set(start.parent_call_id!, state);
  return state;
}

/** Gives a run other events that spent the same, keeping its place in its tree. */
export function refold(
  state: RunState,
  events: readonly RunEvent[],
  inherited = state.inherited,
): void {
  const { parent, children, spent, holds } = state;
  Object.assign(state, fold(state.id, events, undefined, inherited), {
    parent,
    children,
    spent,
    holds,
  });
}

/** One run's events. */
export interface RunHistory {
  id: string;
  events: RunEvent[];
}

/** The states of a tree's runs by id. In both, each parent stands before its children. */
export function foldTree(runs: readonly RunHistory[]): Map<string, RunState> {
  const states = new Map<string, RunState>();
  for (const { id, events } of runs) {
    const parentId = events[0]?.type === "run_started" ? events[0].parent_id : undefined;
    states.set(id, fold(id, events, states.get(parentId ?? "")));
  }
  return states;
}
