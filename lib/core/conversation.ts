// The part of the fold that builds what the model is sent.
import type { CallState, RunState, Said } from "./state.ts";
import { sizeOf } from "./tokens.ts";

export function say(state: RunState, message: Said): void {
  state.messages.push(message);
  state.bytes += sizeOf(message);
}

/** A finished call's result as the model sees it: whole, or as a stub once it is shortened. */
export function resultMessage({ id, number, result, shortened }: CallState): Said {
  const { status, output, images } = result!;
  const content = shortened ? { text: `[reopen result=${number}]` } : { text: output, images };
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
  if (calls.some((call) => call.result!.whole)) state.rewrittenBefore ??= state.messages.length;
}

export function shorten(state: RunState, call: CallState): void {
  call.shortened = true;
  const stub = resultMessage(call);
  state.bytes += sizeOf(stub) - sizeOf(state.messages[call.messageIndex!]!);
  state.messages[call.messageIndex!] = stub;
  state.rewrittenBefore = state.messages.length;
  state.measured = undefined;
}
