import type { TokenUsage } from "../model.ts";

/** A count from a server. Anything but a positive number is 0, since NaN would defeat a budget. */
export function tokens(count: unknown): number {
  return typeof count === "number" && count > 0 && count < Infinity ? Math.ceil(count) : 0;
}

/** Usage from a server's counts, of which `input` includes what was `read` from and `written` to the cache. */
export function tokenUsage(
  counts: Record<"input" | "read" | "written" | "output", unknown>,
): TokenUsage {
  const input = tokens(counts.input);
  const read = Math.min(tokens(counts.read), input);
  const written = Math.min(tokens(counts.written), input - read);
  return {
    input_tokens: input,
    cached_input_tokens: read,
    ...(written ? { cache_write_tokens: written } : {}),
    output_tokens: tokens(counts.output),
  };
}
