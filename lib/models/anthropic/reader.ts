import type {
  ContentBlock,
  MessageDeltaUsage,
  RawContentBlockDelta,
  RawMessageStreamEvent,
  StopReason,
} from "@anthropic-ai/sdk/resources/messages";
import type { Json } from "../../base/json.ts";
import { ServerError } from "../../clients/server_error.ts";
import type { ToolCall } from "../model.ts";
import type { Reader, WireResponse } from "../remote/dialect.ts";
import { brokeOff } from "../remote/failures.ts";
import { SEPARATOR } from "../remote/slots.ts";
import { tokens, tokenUsage } from "../remote/usage.ts";
import { asText } from "../remote/wire.ts";
import type { MessagesSlot } from "./blocks.ts";

/** A content block as it began, and what its deltas have added. */
interface Block {
  start: ContentBlock;
  content: string;
  signature: string;
}

/** The stop reasons of a whole response. Any other is a failure. */
const STOPS = new Map<StopReason | null, WireResponse["stop"]>([
  [null, "end"],
  ["end_turn", "end"],
  ["tool_use", "end"],
  ["stop_sequence", "end"],
  ["max_tokens", "length"],
  ["pause_turn", "length"],
  ["refusal", "refusal"],
]);

function contentOf(delta: RawContentBlockDelta): string {
  if (delta.type === "text_delta") return delta.text;
  if (delta.type === "thinking_delta") return delta.thinking;
  return delta.type === "input_json_delta" ? delta.partial_json : "";
}

/** Reads a Messages stream. */
export class MessagesReader implements Reader<RawMessageStreamEvent> {
  readonly #onText: (delta: string) => void;
  readonly #blocks = new Map<number, Block>();
  #spoken = false;
  #stopReason: StopReason | null = null;
  #usage: Partial<MessageDeltaUsage> | undefined;
  finished = false;
  /** Thinking may be omitted from the stream, and a call's argument comes only once it is whole. */
  working = false;

  constructor(onText: (delta: string) => void) {
    this.#onText = onText;
  }

  accept(event: RawMessageStreamEvent): boolean {
    switch (event.type) {
      case "message_start":
        this.#count(event.message?.usage);
        return false;
      case "content_block_start": {
        const start = event.content_block;
        const block = { start, content: "", signature: "" };
        this.working = start.type !== "text";
        this.#blocks.set(event.index, block);
        if (start.type === "text") this.#append(block, start.text);
        return true;
      }
      case "content_block_delta": {
        const block = this.#blocks.get(event.index);
        if (!block) throw new ServerError("a delta came for a block that had not started");
        if (event.delta.type === "signature_delta") block.signature += event.delta.signature;
        return this.#append(block, contentOf(event.delta));
      }
      case "content_block_stop":
        return this.working = false;
      case "message_delta": {
        this.#count(event.usage);
        this.#stopReason = event.delta?.stop_reason ?? this.#stopReason;
        if (!STOPS.has(this.#stopReason)) throw brokeOff(this.#stopReason);
        return true;
      }
      case "message_stop":
        return this.finished = true;
      default:
        return false;
    }
  }

  #append(block: Block, more: string | undefined): boolean {
    if (!more) return false;
    if (block.start.type === "text") {
      this.#onText(this.#spoken && !block.content ? SEPARATOR + more : more);
      this.#spoken = true;
    }
    block.content += more;
    return true;
  }

  /** Counts are cumulative, and a later event leaves out or nulls those that it does not know. */
  #count(usage: Partial<MessageDeltaUsage> | undefined): void {
    if (!usage) return;
    const known = Object.entries(usage).filter(([, count]) => typeof count === "number");
    this.#usage = { ...this.#usage, ...Object.fromEntries(known) };
  }

  response(): WireResponse {
    const texts: string[] = [];
    const calls: ToolCall[] = [];
    const slots: MessagesSlot[] = [];
    for (const { start, content, signature } of this.#blocks.values()) {
      if (start.type === "text" && content) {
        texts.push(content);
        slots.push({ type: "message", length: content.length });
      } else if (start.type === "tool_use") {
        const given = content || asText(start.input);
        calls.push({ id: asText(start.id), name: asText(start.name), arguments: given });
        slots.push({ type: "function_call" });
      } else if (start.type === "thinking") {
        const thinking = asText(start.thinking) + content;
        slots.push({ type: start.type, thinking, signature: signature || asText(start.signature) });
      } else if (start.type === "redacted_thinking") {
        slots.push({ type: start.type, data: start.data });
      }
    }
    const thought = slots.length > texts.length + calls.length;
    if (this.#stopReason === "tool_use" && !calls.length) throw brokeOff("its call is missing");
    const usage = this.#usage;
    const read = tokens(usage?.cache_read_input_tokens);
    const written = tokens(usage?.cache_creation_input_tokens);
    // Unlike ours, this API's input_tokens leaves out what was read from or written to the cache.
    const input = tokens(usage?.input_tokens) + read + written;
    return {
      text: texts.join(SEPARATOR),
      calls,
      replay: thought ? { anthropic: slots as unknown as Json } : undefined,
      stop: STOPS.get(this.#stopReason)!,
      usage: usage && tokenUsage({ input, read, written, output: usage.output_tokens }),
    };
  }
}
