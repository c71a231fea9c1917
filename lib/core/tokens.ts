// Token counts where no provider gives one that can be true: before a request, and after it.
import { byteCount } from "../base/text.ts";
import type { ModelRequest, ModelResponse, TokenUsage, ToolSpec } from "../models/model.ts";
import type { RunState, Said } from "./state.ts";

/** On the dense side, as code and JSON are. Bytes, since a Chinese character is about a token. */
export const BYTES_PER_TOKEN = 3.5;
/** What a provider's format puts around one message. */
const FRAMING_BYTES = 80;
/** An image costs up to about 1,600 tokens. */
const IMAGE_BYTES = 5600;
/** Beyond any model's window. */
const MAX_TOKENS = 20_000_000;
/** No tokenizer gets a text into this many times fewer tokens than the estimate. */
const MAX_DENSITY = 100;

/** The part of a request that is the same in every turn. */
export type Preamble = Pick<ModelRequest, "system" | "tools">;

export function sizeOf(message: Said): number {
  const rest = message.role === "assistant"
    ? message.calls.reduce((sum, call) => sum + byteCount(call.name + call.arguments), 0)
    : (message.images?.length ?? 0) * IMAGE_BYTES +
      (message.role === "user" && message.attached?.bytes || 0);
  return FRAMING_BYTES + byteCount(message.text) + rest;
}

/** A tool is weighed several times in every turn. */
const toolSizes = new WeakMap<ToolSpec, number>();

/** The bytes of the prompt, and of the tools as a JSON list. */
export function preambleSize({ system, tools }: Preamble): number {
  const sizeOf = (tool: ToolSpec) => byteCount(JSON.stringify(tool));
  const start = byteCount(system) + Math.max(2, tools.length + 1);
  return tools.reduce((sum, tool) => sum + toolSizes.getOrInsertComputed(tool, sizeOf), start);
}

/** The tokens in the run's next request, going on from the provider's count of the last one. */
export function estimateInput(
  { bytes, measured }: Pick<RunState, "bytes" | "measured">,
  preamble: Preamble,
): number {
  const uncounted = measured?.tokens ? bytes - measured.bytes : bytes + preambleSize(preamble);
  return (measured?.tokens ?? 0) + Math.ceil(uncounted / BYTES_PER_TOKEN);
}

/** A response's usage, with an estimate for each count that is absent or cannot be true. */
export function credibleUsage(
  state: Pick<RunState, "bytes" | "measured">,
  preamble: Preamble,
  response: ModelResponse,
): TokenUsage {
  const given: Partial<TokenUsage> = response.usage ?? {};
  const within = (count: number | undefined, least: number, most = MAX_TOKENS) =>
    typeof count === "number" && count >= least && count <= most ? Math.ceil(count) : undefined;
  const said = (sizeOf({ ...response, role: "assistant" }) - FRAMING_BYTES) / BYTES_PER_TOKEN;
  const leastInput = Math.max(1, state.bytes / BYTES_PER_TOKEN / MAX_DENSITY);
  const input_tokens = within(given.input_tokens, leastInput) ?? estimateInput(state, preamble);
  const cached_input_tokens = within(given.cached_input_tokens, 0, input_tokens) ?? 0;
  const written = within(given.cache_write_tokens, 0, input_tokens - cached_input_tokens);
  return {
    input_tokens,
    cached_input_tokens,
    ...written && { cache_write_tokens: written },
    output_tokens: within(given.output_tokens, said / MAX_DENSITY) ?? Math.ceil(said),
  };
}
