// Providers want a turn's reasoning back in its place among the turn's texts and calls. Those are
// in the message already, so `replay` stores only a slot for each, beside the reasoning itself.
import { isObject, type Json } from "../../base/json.ts";
import type { AssistantMessage, ToolCall } from "../model.ts";
import type { Server } from "./server.ts";

/** Stands for the next `length` characters of the message's text. */
export type TextSlot = { type: "message"; length: number };

/** Stands for the message's next call. */
export type CallSlot = { type: "function_call" };

/** What stands between the texts of one turn. */
export const SEPARATOR = "\n\n";

/** Who wrote a turn. Reasoning is sealed for its own model and host, and others refuse it. */
export function authorOf({ model, url }: Server): string {
  return `${model}@${new URL(url).hostname}`;
}

/** What the adapter called `key` stored with a message, unless another model wrote that. */
export function storedReplay(
  { replay }: AssistantMessage,
  key: string,
  server: Server,
): Json | undefined {
  // Format 1 of the journal names no author, and has one model for a whole run.
  const own = isObject(replay) && (replay.by === undefined || replay.by === authorOf(server));
  return own ? replay[key] : undefined;
}

/**
 * A turn's parts in order, each slot with its text or call. When `stored` does not fit the
 * message, it is the text and then the calls. There is always at least one part.
 */
export function fillSlots<Slot extends { type: string }>(
  { text, calls }: AssistantMessage,
  stored: Json | undefined,
): { slot: Slot; text?: string; call?: ToolCall }[] {
  let slots = (Array.isArray(stored) ? stored : []).filter(isObject);
  const of = (type: string) => slots.filter((slot) => slot.type === type);
  const speaks = text !== "" || calls.length === 0;
  if (of("function_call").length !== calls.length || (speaks && of("message").length === 0)) {
    slots = calls.map(() => ({ type: "function_call" }));
    if (speaks) slots.unshift({ type: "message", length: text.length });
  }
  const lastText = of("message").at(-1);
  let rest = text;
  let called = 0;
  return slots.map((each) => {
    const slot = each as unknown as Slot;
    if (each.type === "function_call") return { slot, call: calls[called++] };
    if (each.type !== "message") return { slot };
    // The last takes all that is left, since redaction may have changed the text's length.
    const text = each === lastText ? rest : rest.slice(0, Number(each.length));
    if (text) rest = rest.slice(text.length).replace(/^\n\n/, "");
    return { slot, text };
  });
}
