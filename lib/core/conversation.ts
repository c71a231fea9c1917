// The part of the fold that builds what the model is sent.
import { canonicalJson, type JsonObject, without } from "../base/json.ts";
import { oneLine } from "../base/text.ts";
import { withNote } from "../models/additions.ts";
import type { EventOf } from "./events.ts";
import { allCalls, type CallState, type Inheritance, type RunState, type Said } from "./state.ts";
import { sizeOf } from "./tokens.ts";

export function say(state: RunState, message: Said): void {
  state.messages.push(message);
  state.bytes += sizeOf(message);
}

/** A finished call's result as the model sees it: whole, or as a stub once it is shortened. */
export function resultMessage({ id, number, result, shortened, note }: CallState): Said {
  const { status, output, images } = result!;
  const content = shortened ? { text: `[reopen result=${number}]` } : { text: output, images };
  if (note) content.text = withNote(content.text, note);
  return { role: "tool", callId: id, ...content, isError: status !== "ok" };
}

/** Results land in any order. The model is told them in call order, once the turn has them all. */
export function closeTurnIfDone(state: RunState): void {
  const { calls } = state.turn!;
  if (!calls.every((call) => call.result)) return;
  for (const call of calls) {
    call.messageIndex = state.messages.length;
    say(state, resultMessage(call));
  }
  state.turn = undefined;
  // The tool that reopens results joins now, which changes the start of the request.
  const isCut = ({ result }: CallState) => result?.whole !== undefined;
  if (calls.some(isCut) && allCalls(state).filter(isCut).every((call) => calls.includes(call))) {
    state.rewrittenBefore = state.messages.length;
  }
}

/**
 * Adds a note to the latest message. One of its own would do harm: some servers refuse a user's
 * message after a tool's, and others drop the model's reasoning there.
 */
export function addNote(state: RunState, note: string): void {
  const latest = state.messages.pop()!;
  state.bytes -= sizeOf(latest);
  if (latest.role === "tool") state.calls.get(latest.callId)!.note = note;
  say(state, { ...latest, text: withNote(latest.text, note) });
}

export function shorten(state: RunState, call: CallState): void {
  call.shortened = true;
  call.unread =
    call.messageIndex! > state.messages.findLastIndex(({ role }) => role === "assistant");
  const stub = resultMessage(call);
  state.bytes += sizeOf(stub) - sizeOf(state.messages[call.messageIndex!]!);
  state.messages[call.messageIndex!] = stub;
  state.rewrittenBefore = state.messages.length;
  state.measured = undefined;
}

/** The parts of a run's start that leave its system prompt and tools as they are. */
const OWN_TO_A_RUN = [
  "sequence",
  "at",
  "active_ms",
  "input",
  "images",
  "attached",
  "continues",
  "run_key",
  "batch",
  "staged",
];

export function inherit(state: RunState, earlier: Inheritance): void {
  const { messages, calls, isSpare } = earlier;
  state.messages = isSpare ? messages : [...messages];
  state.bytes = earlier.bytes;
  state.earlierCalls = isSpare ? calls : new Map(calls.values().map((it) => [it.id, { ...it }]));
  const [then, now] = [earlier, state]
    .map(({ start }) => canonicalJson(without(start as JsonObject, OWN_TO_A_RUN)));
  state.rewrittenBefore = then === now ? earlier.rewrittenBefore : state.messages.length;
  // The provider's count holds for as long as the model, the prompt and the tools are the same.
  if (then === now) state.measured = earlier.measured;
  state.summarizedTurns = earlier.summarizedTurns;
  state.taskAt = state.messages.length;
}

/** The latest denials are repeated word for word, so that no summary can lose them. */
const DENIALS_KEPT = 10;

export function summarize(state: RunState, event: EventOf<"context_summarized">): void {
  const { messages, taskAt } = state;
  const isGone = ({ messageIndex = -1 }: CallState) => messageIndex < event.messages;
  const calls = allCalls(state).filter(({ result }) => result);
  const denials = calls.filter((call) => isGone(call) && call.result?.status === "denied")
    .slice(-DENIALS_KEPT)
    .map((call) =>
      `\n${call.name} ${oneLine(call.arguments, 100)} was ${oneLine(call.result!.output, 300)}`
    );
  const text = `[A summary of the conversation so far]\n${event.text}${denials.join("")}`;
  const summary: Said = { role: "user", text };
  const head = taskAt < event.messages ? [messages[taskAt]!, summary] : [summary];
  const gone = messages.splice(0, event.messages, ...head);
  const shift = head.length - gone.length;
  for (const call of calls) {
    call.messageIndex = isGone(call) ? undefined : call.messageIndex! + shift;
  }
  state.taskAt = taskAt < event.messages ? 0 : taskAt + shift;
  state.summarizedTurns += gone.filter(({ role }) => role === "assistant").length;
  state.bytes = messages.reduce((sum, message) => sum + sizeOf(message), 0);
  state.rewrittenBefore = messages.length;
  state.measured = undefined;
}
