import type { ChatCompletionChunk } from "openai/resources/chat/completions";
import { isObject, type Json, type JsonObject } from "../../base/json.ts";
import { ServerError } from "../../clients/server_error.ts";
import type { Reader, WireResponse } from "../remote/dialect.ts";
import { brokeOff } from "../remote/failures.ts";
import { tokens, tokenUsage } from "../remote/usage.ts";
import { asText } from "../remote/wire.ts";
import { addToCalls, type PartialCall } from "./chat_calls.ts";

/** `replay.chat`: what servers add to a turn, and want back under the same names. */
export type ChatReplay = {
  reasoning?: string;
  reasoning_content?: string;
  /** OpenRouter's signed or encrypted reasoning. */
  reasoning_details?: JsonObject[];
  /** Gemini's thought signatures, one entry a call. */
  extra_content?: Json[];
};

type Delta = ChatCompletionChunk.Choice.Delta & Omit<ChatReplay, "extra_content">;

/** What a finish reason means, in the spellings that servers use. Any other is a failure. */
function stopOf(reason: string): WireResponse["stop"] | undefined {
  if (
    /^(stop(_sequence)?|end(_turn)?|eos(_token)?|completed?|(tool|function)_(calls?|use))$/i.test(
      reason,
    )
  ) return "end";
  if (/^((model_)?length|max_(output_)?tokens)$/i.test(reason)) return "length";
  if (/^(content_filter|refusal|safety|sensitive|recitation|prohibited_content)/i.test(reason)) {
    return "refusal";
  }
}

/** Content is a string, or with some servers a list of parts. */
function textOf(content: unknown): string {
  return Array.isArray(content)
    ? content.map((part) => part?.text ?? "").join("")
    : asText(content);
}

/** A completion that was not streamed, as one chunk. */
export function asChunk({ choices, usage }: JsonObject): ChatCompletionChunk | undefined {
  const choice = Array.isArray(choices) ? choices[0] : undefined;
  if (!isObject(choice) || !isObject(choice.message)) return;
  const { tool_calls: calls, ...message } = choice.message;
  const tool_calls = [calls].flat().filter(isObject).map((call, index) => ({ ...call, index }));
  const delta = { ...message, tool_calls };
  return { choices: [{ ...choice, delta }], usage } as unknown as ChatCompletionChunk;
}

/** Reads a Chat Completions stream, whose details differ from server to server. */
export class ChatReader implements Reader<ChatCompletionChunk> {
  readonly #onText: (delta: string) => void;
  readonly #outputLimit: number;
  readonly #calls: PartialCall[] = [];
  readonly #replay: ChatReplay = {};
  #text = "";
  #refused = false;
  #finishReason: string | undefined;
  #usage: ChatCompletionChunk["usage"];

  constructor(onText: (delta: string) => void, outputLimit: number | undefined) {
    this.#onText = onText;
    this.#outputLimit = outputLimit ?? Infinity;
  }

  /** Some servers give no finish reason. Then only the count tells that the output was cut. */
  done(): true {
    const cut = tokens(this.#usage?.completion_tokens) >= this.#outputLimit;
    this.#finishReason ??= cut ? "length" : "stop";
    return true;
  }

  get finished(): boolean {
    return this.#finishReason !== undefined;
  }

  accept(chunk: ChatCompletionChunk): boolean {
    this.#usage = chunk.usage ?? this.#usage;
    const choice = chunk.choices?.[0];
    if (!choice) return false;
    const reason: string | null = choice.finish_reason;
    if ("error" in choice && choice.error) throw new ServerError(choice);
    if (reason && !stopOf(reason)) throw brokeOff(reason);
    if (reason) this.#finishReason = reason;

    const delta: Delta = choice.delta ?? {};
    const text = textOf(delta.content) + asText(delta.refusal);
    this.#refused ||= Boolean(delta.refusal);
    this.#text += text;
    this.#onText(text);
    let progress = Boolean(reason || text);
    for (const field of ["reasoning", "reasoning_content"] as const) {
      if (typeof delta[field] !== "string") continue;
      this.#replay[field] = (this.#replay[field] ?? "") + delta[field];
      progress ||= delta[field] !== "";
    }
    for (const detail of delta.reasoning_details?.filter(isObject) ?? []) {
      this.#addDetail(detail);
      progress = true;
    }
    for (const call of delta.tool_calls ?? []) progress = addToCalls(this.#calls, call) || progress;
    return progress;
  }

  /** A detail's text streams in fragments, and its signature covers the whole of it. */
  #addDetail(detail: JsonObject): void {
    const details = this.#replay.reasoning_details ??= [];
    const last = details.at(-1);
    const streamed = { "reasoning.text": "text", "reasoning.summary": "summary" }[`${detail.type}`];
    if (!streamed || !last || last.type !== detail.type || last.index !== detail.index) {
      details.push(detail);
      return;
    }
    for (const [key, value] of Object.entries(detail)) {
      if (value) last[key] = key === streamed ? asText(last[key]) + value : value;
    }
  }

  response(): WireResponse {
    // Only DeepSeek's field is wanted back after a turn without calls, and even when it is empty.
    const { reasoning, reasoning_content, reasoning_details } = this.#replay;
    const chat: ChatReplay = reasoning_content === undefined ? {} : { reasoning_content };
    if (this.#calls.length && reasoning_details) chat.reasoning_details = reasoning_details;
    else if (this.#calls.length && reasoning) chat.reasoning = reasoning;
    const extras = this.#calls.map(({ extra }) => extra);
    if (extras.some(Boolean)) chat.extra_content = extras;
    const usage = this.#usage;
    if (this.#finishReason === "tool_calls" && !extras.length) {
      throw brokeOff("its call is missing");
    }
    return {
      text: this.#text,
      // Calls count by their presence: Gemini finishes them with "stop".
      calls: this.#calls,
      replay: Object.keys(chat).length ? { chat } : undefined,
      stop: this.#refused ? "refusal" : stopOf(this.#finishReason!)!,
      usage: usage
        ? tokenUsage({
          input: usage.prompt_tokens,
          read: usage.prompt_tokens_details?.cached_tokens,
          written: usage.prompt_tokens_details?.cache_write_tokens,
          // Gemini counts its thinking in the total alone.
          output: Math.max(
            tokens(usage.completion_tokens),
            tokens(usage.total_tokens - usage.prompt_tokens),
          ),
        })
        : undefined,
    };
  }
}
