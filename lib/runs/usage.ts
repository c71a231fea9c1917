// Token counts where no provider gives one that can be true: before a request, and after it.
import { Buffer } from "node:buffer";
import type { Message, ModelRequest, ModelResponse, TokenUsage } from "../models/model.ts";

/** On the dense side, as code and JSON are. Bytes, since a Chinese character is about a token. */
const BYTES_PER_TOKEN = 3.5;
/** What a provider's format puts around one message. */
const FRAMING_TOKENS = 4;
/** Beyond any model's window. */
const MAX_TOKENS = 20_000_000;
/** No tokenizer gets a text into this many times fewer tokens than the estimate. */
const MAX_DENSITY = 100;

function tokensIn(text: string): number {
  return Math.ceil(Buffer.byteLength(text) / BYTES_PER_TOKEN);
}

function weigh(message: Message): number {
  const calls = message.role === "assistant" ? message.calls : [];
  return calls.reduce(
    (sum, call) => sum + tokensIn(call.name) + tokensIn(call.arguments),
    FRAMING_TOKENS + tokensIn(message.text),
  );
}

/** Messages never change, so a long run weighs each of them once. */
const weights = new WeakMap<Message, number>();

function weighAll(messages: readonly Message[]): number {
  return messages.reduce((sum, message) => sum + weights.getOrInsertComputed(message, weigh), 0);
}

/** The tokens in `request`. `counted` is the provider's count for the request before it, if any. */
export function estimateInput({ system, tools, messages }: ModelRequest, counted = 0): number {
  if (!counted) return tokensIn(system) + tokensIn(JSON.stringify(tools)) + weighAll(messages);
  const latestTurn = messages.findLastIndex(({ role }) => role === "assistant");
  return counted + weighAll(messages.slice(latestTurn));
}

/** A response's usage, with an estimate for each count that is absent or cannot be true. */
export function credibleUsage(request: ModelRequest, response: ModelResponse): TokenUsage {
  const given: Partial<TokenUsage> = response.usage ?? {};
  const within = (count: number | undefined, least: number, most = MAX_TOKENS) =>
    typeof count === "number" && count >= least && count <= most ? Math.ceil(count) : undefined;
  const said = weigh({ ...response, role: "assistant" }) - FRAMING_TOKENS;
  const leastInput = Math.max(1, weighAll(request.messages) / MAX_DENSITY);
  const input_tokens = within(given.input_tokens, leastInput) ?? estimateInput(request);
  const cached_input_tokens = within(given.cached_input_tokens, 0, input_tokens) ?? 0;
  const written = within(given.cache_write_tokens, 0, input_tokens - cached_input_tokens);
  return {
    input_tokens,
    cached_input_tokens,
    ...written ? { cache_write_tokens: written } : {},
    output_tokens: within(given.output_tokens, said / MAX_DENSITY) ?? said,
  };
}
