import type {
  ChatCompletionContentPart,
  ChatCompletionMessageParam,
} from "openai/resources/chat/completions";
import { sha256Hex } from "../../base/hash.ts";
import type { AssistantMessage, ImagePart, Message } from "../model.ts";
import { dataUrl, sendable } from "../remote/content.ts";
import type { Server } from "../remote/server.ts";
import { storedReplay } from "../remote/slots.ts";
import { wireArguments, wireId, type WireNames } from "../remote/wire.ts";
import type { ChatReplay } from "./chat_reader.ts";

/** Gemini refuses a call without a signature, and documents this one for another model's calls. */
const UNSIGNED = { google: { thought_signature: "skip_thought_signature_validator" } };

/** Mistral's models, wherever they are served, take only ids of nine letters and digits. */
function callId(id: string, { model }: Server): string {
  if (!/(mixtral|stral)\b/i.test(model)) return wireId(id, /^[!-~]{1,40}$/);
  return /^[a-z\d]{9}$/i.test(id) ? id : sha256Hex(id).slice(0, 9);
}

function parts(text: string, images: readonly ImagePart[]): ChatCompletionContentPart[] {
  const shown = images.map((
    image,
  ) => ({ type: "image_url", image_url: { url: dataUrl(image) } } as const));
  return text ? [{ type: "text", text }, ...shown] : shown;
}

function assistantMessage(
  message: AssistantMessage,
  names: WireNames,
  server: Server,
): ChatCompletionMessageParam {
  const stored = storedReplay(message, "chat", server) as ChatReplay | undefined;
  const { reasoning, reasoning_details, extra_content } = stored ?? {};
  // DeepSeek wants the field on every turn, also on one that another model wrote.
  const reasoning_content = stored?.reasoning_content ??
    (/deepseek-(?!r1)/i.test(server.model) ? "" : undefined);
  const unsigned = server.host.endsWith("googleapis.com") && !extra_content;
  const calls = message.calls.map((call, index) => ({
    id: callId(call.id, server),
    type: "function" as const,
    function: { name: names.toWire(call.name), arguments: wireArguments(call.arguments) },
    extra_content: unsigned && index === 0 ? UNSIGNED : extra_content?.[index] ?? undefined,
  }));
  return {
    role: "assistant",
    content: message.text || (calls.length ? null : ""),
    ...{ reasoning, reasoning_content, reasoning_details },
    tool_calls: calls.length ? calls : undefined,
  };
}

/** The images of the results that end at `index`, each group under the id of its call. */
function resultImages(
  messages: readonly Message[],
  index: number,
  server: Server,
): ChatCompletionContentPart[] {
  const message = messages[index];
  if (message?.role !== "tool") return [];
  const { images } = sendable(message);
  const earlier = resultImages(messages, index - 1, server);
  if (images.length === 0) return earlier;
  return [
    ...earlier,
    ...parts(`From the result of call ${callId(message.callId, server)}:`, images),
  ];
}

/** One message as this API's. Only a user can show images, so those of results follow the last. */
export function chatMessages(
  messages: readonly Message[],
  index: number,
  names: WireNames,
  server: Server,
): ChatCompletionMessageParam[] {
  const message = messages[index]!;
  if (message.role === "assistant") return [assistantMessage(message, names, server)];
  const { text, images } = sendable(message);
  if (message.role === "user") {
    return [{ role: "user", content: images.length ? parts(text, images) : text }];
  }
  const content = text || (images.length ? "(see the images that follow)" : "");
  const result = { role: "tool", tool_call_id: callId(message.callId, server), content } as const;
  const shown = messages[index + 1]?.role === "tool" ? [] : resultImages(messages, index, server);
  return shown.length ? [result, { role: "user", content: shown }] : [result];
}
