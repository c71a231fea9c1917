// Which old results give way to stubs when a conversation nears the model's window.
import type { ModelSettings } from "../models/model.ts";
import { resultMessage } from "./conversation.ts";
import type { EventBody } from "./events.ts";
import { allCalls, type RunState } from "./state.ts";
import { type SummaryRequest, summaryRequest } from "./summary.ts";
import { BYTES_PER_TOKEN, type Preamble, preambleSize, sizeOf } from "./tokens.ts";

/** Shorten at this share of the window, and down to the next: rarely, so provider caches hold. */
const TRIGGER = 0.8;
const TARGET = 0.5;
/** A summary loses detail for good and costs a turn, so it waits until the window is nearly full. */
const SUMMARY_TRIGGER = 0.95;

/** The tokens that a request may have, when the model's window is known. */
export function windowOf(model: ModelSettings): number | undefined {
  const { context_tokens: window, max_output_tokens: reserved = 0 } = model;
  return window && window - Math.min(reserved, window / 2);
}

/** The next request's size in tokens, and what one byte of it weighs. */
function estimate({ bytes, measured }: RunState, preamble: Preamble) {
  const fixed = preambleSize(preamble);
  // A provider's own count only ever corrects the estimate upward.
  const perByte = Math.max(
    1 / BYTES_PER_TOKEN,
    measured ? measured.tokens / (fixed + measured.bytes) : 0,
  );
  return { tokens: (fixed + bytes) * perByte, perByte };
}

/** The summary to ask for, if the next request needs one. `window` is as for {@link compaction}. */
export function summaryFor(
  state: RunState,
  preamble: Preamble,
  window: number | undefined,
): SummaryRequest | undefined {
  const { tokens, perByte } = estimate(state, preamble);
  if (window === undefined || tokens > window * SUMMARY_TRIGGER) {
    return summaryRequest(state, (window ?? tokens) / perByte);
  }
}

/**
 * The event that shortens results, oldest first, if the next request needs that and some are left.
 * `window` is the tokens that it may have; undefined means that the provider just refused its size.
 */
export function compaction(
  state: RunState,
  preamble: Preamble,
  window: number | undefined,
): EventBody | undefined {
  const { messages } = state;
  const { tokens, perByte } = estimate(state, preamble);
  if (window !== undefined && tokens <= window * TRIGGER) return;
  const latestTurn = messages.findLastIndex(({ role }) => role === "assistant");
  const call_ids: string[] = [];
  let left = tokens;
  for (const call of allCalls(state)) {
    if (left <= (window ?? tokens) * TARGET) break;
    // A denial stays, or the model would forget what it must not do.
    if (call.messageIndex === undefined || call.shortened || call.result?.status === "denied") {
      continue;
    }
    const stub = resultMessage({ ...call, shortened: true });
    const saved = (sizeOf(messages[call.messageIndex]!) - sizeOf(stub)) * perByte;
    if (saved <= 0) continue;
    // What the model has not read yet goes only when the request cannot fit with it.
    const unread = call.messageIndex > latestTurn;
    if (unread && (window === undefined ? call_ids.length > 0 : left <= window)) break;
    call_ids.push(call.id);
    left -= saved;
  }
  if (call_ids.length === 0) return;
  return { type: "context_compacted", call_ids, reason: window ? "budget" : "overflow" };
}

/** How many bytes of a reopened result to give at once: about a quarter of the window at most. */
export function pageBytes(model: ModelSettings): number {
  return Math.max(256, Math.min(Math.floor((windowOf(model) ?? 8192) / 2), 32_768));
}
