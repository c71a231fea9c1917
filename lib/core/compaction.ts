// Which old results give way to stubs when a conversation nears the model's window.
import type { ModelSettings } from "../models/model.ts";
import { resultMessage } from "./conversation.ts";
import type { EventBody } from "./events.ts";
import type { RunState } from "./state.ts";
import { BYTES_PER_TOKEN, type Preamble, preambleSize, sizeOf } from "./tokens.ts";

/** Shorten at this share of the window, and down to the next: rarely, so provider caches hold. */
const TRIGGER = 0.8;
const TARGET = 0.5;

/** The tokens that a request may have, when the model's window is known. */
export function windowOf(model: ModelSettings): number | undefined {
  const { context_tokens: window, max_output_tokens: reserved = 0 } = model;
  return window && window - Math.min(reserved, window / 2);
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
  const { bytes, measured, messages } = state;
  const fixed = preambleSize(preamble);
  // A provider's own count only ever corrects the estimate upward.
  const perByte = Math.max(
    1 / BYTES_PER_TOKEN,
    measured ? measured.tokens / (fixed + measured.bytes) : 0,
  );
  const tokens = (fixed + bytes) * perByte;
  if (window !== undefined && tokens <= window * TRIGGER) return;
  const latestTurn = messages.findLastIndex(({ role }) => role === "assistant");
  const call_ids: string[] = [];
  let left = tokens;
  for (const call of state.calls.values()) {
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
