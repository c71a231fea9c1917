// Chat Completions, as OpenAI, Ollama, llama.cpp, vLLM, OpenRouter and Gemini serve it.
import { _iterSSEMessages as frames } from "openai/core/streaming";
import type {
  ChatCompletionCreateParamsStreaming,
  ChatCompletionMessageParam,
} from "openai/resources/chat/completions";
import type { Message, Model, ModelRequest, ModelSettings } from "../model.ts";
import { remoteModel } from "../remote/remote_model.ts";
import { askableSchema, wireSchema } from "../remote/schemas.ts";
import { type Server, serverOf } from "../remote/server.ts";
import { storedReplay } from "../remote/slots.ts";
import { wireArguments, wireId, wireJson, type WireNames } from "../remote/wire.ts";
import { ChatReader, type ChatReplay } from "./chat_reader.ts";

type Parameters = Partial<Omit<ChatCompletionCreateParamsStreaming, "messages">>;

const CALL_ID = /^.{1,40}$/;

function chatMessage(message: Message, names: WireNames): ChatCompletionMessageParam {
  if (message.role === "user") return { role: "user", content: message.text };
  if (message.role === "tool") {
    return { role: "tool", tool_call_id: wireId(message.callId, CALL_ID), content: message.text };
  }
  if (message.calls.length === 0) return { role: "assistant", content: message.text };
  const replay = (storedReplay(message, "chat") ?? {}) as ChatReplay;
  const { reasoning, reasoning_content, reasoning_details, extra_content } = replay;
  return {
    role: "assistant",
    content: message.text || null,
    ...{ reasoning, reasoning_content, reasoning_details },
    tool_calls: message.calls.map((call, index) => ({
      id: wireId(call.id, CALL_ID),
      type: "function",
      function: { name: names.toWire(call.name), arguments: wireArguments(call.arguments) },
      extra_content: extra_content?.[index] ?? undefined,
    })),
  };
}

function parameters(
  settings: ModelSettings,
  server: Server,
  { tools, outputSchema, maxOutputTokens }: ModelRequest,
  names: WireNames,
): Parameters {
  const byOpenAi = server.official || server.host.endsWith(".azure.com");
  // Other servers force a format from the first token, which leaves no way to call a tool.
  const output = byOpenAi || tools.length === 0
    ? askableSchema(outputSchema, { allRequired: true })
    : undefined;
  return {
    model: settings.model,
    tools: tools.length === 0 ? undefined : tools.map(({ name, description, parameters }) => ({
      type: "function",
      function: { name: names.toWire(name), description, parameters: wireSchema(parameters) },
    })),
    response_format: output && { type: "json_schema", json_schema: { name: "output", ...output } },
    // OpenAI's reasoning models refuse the older name, and Ollama ignores the newer.
    [byOpenAi ? "max_completion_tokens" : "max_tokens"]: maxOutputTokens,
    temperature: settings.temperature,
    reasoning_effort: settings.reasoning_effort as Parameters["reasoning_effort"],
    stream: true,
    stream_options: { include_usage: true },
  };
}

/** The `openai-chat` provider. */
export function chatModel(settings: ModelSettings): Model {
  const server = serverOf(settings);
  return remoteModel(settings, server, {
    path: "/chat/completions",
    historyKey: "messages",
    preamble: ({ system }) => system ? [{ role: "system", content: system }] : [],
    encode: ({ messages }, index, names) => wireJson(chatMessage(messages[index]!, names)),
    parameters: (request, names) => parameters(settings, server, request, names),
    frames,
    reader: (onText) => new ChatReader(onText),
  });
}
