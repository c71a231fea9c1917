import type {
  Base64ImageSource,
  ContentBlockParam,
  ImageBlockParam,
  MessageParam,
  RedactedThinkingBlockParam,
  TextBlockParam,
  ThinkingBlockParam,
  ToolResultBlockParam,
} from "@anthropic-ai/sdk/resources/messages";
import type { AssistantMessage, Content, ModelRequest } from "../model.ts";
import { sendable } from "../remote/content.ts";
import type { Server } from "../remote/server.ts";
import { type CallSlot, fillSlots, storedReplay, type TextSlot } from "../remote/slots.ts";
import { parsedArguments, wireId, type WireNames } from "../remote/wire.ts";

/** One content block, as `replay.anthropic` stores it. */
export type MessagesSlot = ThinkingBlockParam | RedactedThinkingBlockParam | TextSlot | CallSlot;

const CALL_ID = /^[\w-]{1,64}$/;
/** The API refuses a message, a text or an error that is blank. */
const NOTHING = "(empty)";

function assistantBlocks(
  message: AssistantMessage,
  names: WireNames,
  server: Server,
  withThinking: boolean,
) {
  const parts = fillSlots<MessagesSlot>(message, storedReplay(message, "anthropic", server));
  const blocks = parts.flatMap(({ slot, text = "", call }): ContentBlockParam[] => {
    if (slot.type === "message") return text.trim() ? [{ type: "text", text }] : [];
    if (slot.type !== "function_call") return withThinking ? [slot] : [];
    const input = parsedArguments(call!.arguments) ?? {};
    return [{
      type: "tool_use",
      id: wireId(call!.id, CALL_ID),
      name: names.toWire(call!.name),
      input,
    }];
  });
  if (!message.text.trim() && !message.calls.length) blocks.push({ type: "text", text: NOTHING });
  return blocks;
}

function contentOf(message: Content): string | (TextBlockParam | ImageBlockParam)[] {
  const { text, images } = sendable(message);
  if (images.length === 0) return text.trim() ? text : NOTHING;
  const shown = images.map(({ mediaType, data }): ImageBlockParam => ({
    type: "image",
    source: { type: "base64", media_type: mediaType as Base64ImageSource["media_type"], data },
  }));
  return text.trim() ? [{ type: "text", text }, ...shown] : shown;
}

/** One message as this API's. The results of a turn's calls share one, which the last of them gives. */
export function messageParams(
  request: ModelRequest,
  index: number,
  names: WireNames,
  server: Server,
): MessageParam[] {
  const { messages, rewrittenBefore = 0 } = request;
  const message = messages[index]!;
  if (message.role === "assistant") {
    // Thinking is signed together with all that came before it, so a rewrite voids it.
    const content = assistantBlocks(message, names, server, index >= rewrittenBefore);
    return [{ role: "assistant", content }];
  }
  if (message.role === "user") return [{ role: "user", content: contentOf(message) }];
  if (messages[index + 1]?.role === "tool") return [];
  const results: ToolResultBlockParam[] = [];
  for (let at = index;; at--) {
    const result = messages[at];
    if (result?.role !== "tool") return [{ role: "user", content: results.reverse() }];
    results.push({
      type: "tool_result",
      tool_use_id: wireId(result.callId, CALL_ID),
      content: contentOf(result),
      is_error: result.isError || undefined,
    });
  }
}
