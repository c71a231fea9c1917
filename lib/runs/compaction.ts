// Which old results give way to stubs when a conversation nears the model's window.
import type { ModelRequest } from "../models/model.ts";
import { type RunState, stubOf } from "./state.ts";

/** Shorten at this share of the window, and down to the next: rarely, so provider caches hold. */
const TRIGGER = 0.8;
const TARGET = 0.5;

/** On the dense side, as code and JSON are; a provider's own count corrects it upward. */
const CHARS_PER_TOKEN = 3.5;

/** The request's size in tokens, and what one character of it weighs. */
function estimate(
  { chars, measured }: RunState,
  request: ModelRequest,
): { tokens: number; perChar: number } {
  const fixed = request.system.length + JSON.stringify(request.tools).length;
  const perChar = Math.max(
    1 / CHARS_PER_TOKEN,
    measured ? measured.tokens / (fixed + measured.chars) : 0,
  );
  return { tokens: (fixed + chars) * perChar, perChar };
}

/**
 * The calls whose results should be shortened before `request` is sent, oldest first. `window` is
 * the tokens that a request may have; undefined means that the provider just refused its size.
 */
export function resultsToShorten(
  state: RunState,
  request: ModelRequest,
  window: number | undefined,
): string[] {
  const { tokens, perChar } = estimate(state, request);
  if (window !== undefined && tokens <= window * TRIGGER) return [];
  const latestTurn = state.messages.findLastIndex(({ role }) => role === "assistant");
  const chosen: string[] = [];
  let left = tokens;
  for (const call of state.calls.values()) {
    // A denial stays, or the model would forget what it must not do.
    const saved = call.result && !call.shortened && call.result.status !== "denied"
      ? (call.result.output.length - stubOf(call).length) * perChar
      : 0;
    if (saved <= 0) continue;
    if (left <= (window ?? tokens) * TARGET) break;
    // What the model has not read yet goes only when the request cannot fit with it.
    const unread = call.result!.messageIndex > latestTurn;
    if (unread && (window === undefined ? chosen.length > 0 : left <= window)) break;
    chosen.push(call.id);
    left -= saved;
  }
  return chosen;
}

/** How many bytes of a reopened result to give at once: about a quarter of the window at most. */
export function pageBytes(window: number | undefined): number {
  return Math.max(256, Math.min(Math.floor((window ?? 8192) / 2), 32_768));
}
