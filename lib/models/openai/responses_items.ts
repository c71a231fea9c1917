import type {
  ResponseInputItem,
  ResponseReasoningItem,
} from "openai/resources/responses/responses";
import type { AssistantMessage, Content, Message } from "../model.ts";
import { dataUrl, sendable } from "../remote/content.ts";
import type { Server } from "../remote/server.ts";
import { type CallSlot, fillSlots, storedReplay, type TextSlot } from "../remote/slots.ts";
import { wireArguments, wireId, type WireNames } from "../remote/wire.ts";

/** One output item, as `replay.responses` stores it. */
export type ResponsesSlot =
  | Pick<ResponseReasoningItem, "type" | "id" | "summary" | "encrypted_content">
  | TextSlot & { id?: string; phase?: "commentary" | "final_answer" }
  | CallSlot & { id?: string };

const CALL_ID = /^[!-~]{1,64}$/;

function assistantItems(
  message: AssistantMessage,
  names: WireNames,
  server: Server,
): ResponseInputItem[] {
  const parts = fillSlots<ResponsesSlot>(message, storedReplay(message, "responses", server));
  return parts.map(({ slot, text = "", call }): ResponseInputItem => {
    if (slot.type === "function_call") {
      return {
        type: "function_call",
        id: slot.id,
        call_id: wireId(call!.id, CALL_ID),
        name: names.toWire(call!.name),
        arguments: wireArguments(call!.arguments),
      };
    }
    if (slot.type !== "message") return slot;
    const { id, phase } = slot;
    if (!id) return { type: "message", role: "assistant", phase, content: text };
    const content = [{ type: "output_text" as const, text, annotations: [] }];
    return { type: "message", role: "assistant", id, phase, status: "completed", content };
  });
}

function contentOf(message: Content) {
  const { text, images } = sendable(message);
  if (images.length === 0) return text;
  const shown = images.map((
    image,
  ) => ({ type: "input_image", image_url: dataUrl(image), detail: "auto" } as const));
  return text ? [{ type: "input_text", text } as const, ...shown] : shown;
}

/** A message as input items; never none. */
export function inputItems(
  message: Message,
  names: WireNames,
  server: Server,
): ResponseInputItem[] {
  if (message.role === "assistant") return assistantItems(message, names, server);
  if (message.role === "user") {
    return [{ type: "message", role: "user", content: contentOf(message) }];
  }
  const call_id = wireId(message.callId, CALL_ID);
  return [{ type: "function_call_output", call_id, output: contentOf(message) }];
}
