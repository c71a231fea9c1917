import { headBytes } from "../base/text.ts";
import type { CallResult, EventBody } from "./events.ts";

/** The bound on a result whose binding sets none. */
export const DEFAULT_MAX_OUTPUT_BYTES = 65_536;

/** An error has to say its cause, however small the binding's bound. */
const MIN_ERROR_BYTES = 1024;

const PREFIXES = { ok: "", error: "error: ", denied: "denied: ", unknown: "outcome unknown: " };

/** `text` within `maxBytes`, cut on a character and marked. Under 5 bytes, only the mark is left. */
export function bounded(text: string, maxBytes: number): { text: string; truncated: boolean } {
  if (headBytes(text, maxBytes).length === text.length) return { text, truncated: false };
  const mark = maxBytes < 120 ? "[cut]" : `\n[cut: truncated at ${maxBytes} bytes]`;
  return { text: headBytes(text, maxBytes - mark.length) + mark, truncated: true };
}

/** The event that ends a call. `said` must be redacted already, since a cut could split a secret. */
export function finished(
  call_id: string,
  status: CallResult["status"],
  said: string,
  maxBytes = DEFAULT_MAX_OUTPUT_BYTES,
): EventBody<"tool_finished"> {
  const bound = status === "ok" ? maxBytes : Math.max(maxBytes, MIN_ERROR_BYTES);
  const { text, truncated } = bounded(PREFIXES[status] + said.toWellFormed(), bound);
  return { type: "tool_finished", call_id, status, output: text, ...truncated && { truncated } };
}

/** A result's text without the status that opens it. */
export function saidBy({ status, output }: CallResult): string {
  return output.slice(PREFIXES[status].length);
}
