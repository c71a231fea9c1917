import type {
  Response as FinalResponse,
  ResponseOutputItem,
  ResponseStreamEvent,
} from "openai/resources/responses/responses";
import type { Json, JsonObject } from "../../base/json.ts";
import { ServerError } from "../../clients/server_error.ts";
import type { ToolCall } from "../model.ts";
import type { Reader, WireResponse } from "../remote/dialect.ts";
import { brokeOff } from "../remote/failures.ts";
import { SEPARATOR } from "../remote/slots.ts";
import { tokens, tokenUsage } from "../remote/usage.ts";
import { asText } from "../remote/wire.ts";
import type { ResponsesSlot as Slot } from "./responses_items.ts";

/** The statuses, and reasons for being incomplete, of a whole response. Any other is a failure. */
const STOPS = new Map<string, WireResponse["stop"]>([
  ["completed", "end"],
  ["max_output_tokens", "length"],
  ["max_tokens", "length"],
  ["content_filter", "refusal"],
]);

/** The slots, if they say more than the text and the calls do. */
function replayOf(slots: Slot[]): JsonObject | undefined {
  // Reasoning is refused without the item that followed it.
  while (slots.at(-1)?.type === "reasoning") slots.pop();
  if (slots.some(({ type }) => type === "reasoning")) return { responses: slots as Json };
  if (!slots.some((slot) => "phase" in slot)) return;
  return { responses: slots.map(({ id: _id, ...slot }) => slot) as Json };
}

/** Reads a Responses stream. Deltas are only shown; the response is made of finished items. */
export class ResponsesReader implements Reader<ResponseStreamEvent> {
  readonly #onText: (delta: string) => void;
  readonly #outputLimit: number | undefined;
  readonly #items: ResponseOutputItem[] = [];
  #shown = "";
  #separator = "";
  #stop: WireResponse["stop"] | undefined;
  #final: FinalResponse | undefined;
  working = false;

  /** llama.cpp reports output that was cut off as complete; reaching `outputLimit` tells. */
  constructor(onText: (delta: string) => void, outputLimit: number | undefined) {
    this.#onText = onText;
    this.#outputLimit = outputLimit;
  }

  get finished(): boolean {
    return this.#final !== undefined;
  }

  accept(event: ResponseStreamEvent): boolean {
    switch (event.type) {
      case "response.output_text.delta":
      case "response.refusal.delta": {
        if (!event.delta) return false;
        const delta = this.#separator + event.delta;
        this.#separator = "";
        this.#shown += delta;
        this.#onText(delta);
        return true;
      }
      case "response.output_item.added":
        this.working = event.item?.type === "reasoning";
        return true;
      case "response.output_item.done":
        this.working = false;
        if (event.item) this.#items.push(event.item);
        if (this.#shown) this.#separator = SEPARATOR;
        return true;
      case "response.completed":
      case "response.incomplete": {
        const { status = event.type.slice("response.".length), error, incomplete_details } =
          event.response;
        if (error) throw new ServerError(error);
        const ending = status === "incomplete" ? incomplete_details?.reason ?? status : status;
        this.#stop = STOPS.get(ending);
        if (!this.#stop) throw brokeOff(ending);
        this.#final = event.response;
        return true;
      }
      case "response.failed":
        throw new ServerError(event.response?.error ?? {});
      case "error":
        throw new ServerError(event);
      default:
        return "delta" in event && Boolean(event.delta);
    }
  }

  response(): WireResponse {
    const { output, usage } = this.#final!;
    const texts: string[] = [];
    const calls: ToolCall[] = [];
    const slots: Slot[] = [];
    let refused = this.#stop === "refusal";
    // Some servers send the items only one by one, and others only in the last event.
    for (const item of output?.length > this.#items.length ? output : this.#items) {
      const id = item.id ? { id: item.id } : {};
      if (item.type === "reasoning" && item.encrypted_content) {
        const { type, summary = [], encrypted_content } = item;
        slots.push({ type, id: item.id, summary, encrypted_content });
      } else if (item.type === "function_call") {
        const { call_id, name, arguments: given } = item;
        calls.push({ id: asText(call_id), name: asText(name), arguments: asText(given) });
        slots.push({ type: item.type, ...id });
      } else if (item.type === "message") {
        const parts = item.content ?? [];
        refused ||= parts.some(({ type }) => type === "refusal");
        const text = parts.map((part) => part.type === "refusal" ? part.refusal : part.text).join(
          "",
        );
        if (text) texts.push(text);
        const phase = item.phase ? { phase: item.phase } : {};
        slots.push({ type: item.type, ...id, ...phase, length: text.length });
      }
    }
    const cutOff = this.#stop === "length" ||
      (this.#outputLimit !== undefined && tokens(usage?.output_tokens) >= this.#outputLimit);
    return {
      text: texts.join(SEPARATOR) || this.#shown,
      calls,
      replay: replayOf(slots),
      stop: refused ? "refusal" : cutOff ? "length" : "end",
      usage: usage
        ? tokenUsage({
          input: usage.input_tokens,
          read: usage.input_tokens_details?.cached_tokens,
          written: usage.input_tokens_details?.cache_write_tokens,
          output: usage.output_tokens,
        })
        : undefined,
    };
  }
}
