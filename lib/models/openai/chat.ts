// Chat Completions, as OpenAI, Ollama, llama.cpp, vLLM, OpenRouter and Gemini serve it.
import type {
  ChatCompletionChunk,
  ChatCompletionCreateParamsStreaming,
  ChatCompletionMessageParam,
} from "openai/resources/chat/completions";
import { isAzure } from "../../config/providers.ts";
import type { Model, ModelRequest, ModelSettings } from "../model.ts";
import { optionalParameters } from "../remote/adjustments.ts";
import { remoteModel } from "../remote/remote_model.ts";
import { askableSchema, wireSchema } from "../remote/schemas.ts";
import { type Server, serverOf } from "../remote/server.ts";
import type { WireNames } from "../remote/wire.ts";
import { chatMessages } from "./chat_messages.ts";
import { asChunk, ChatReader } from "./chat_reader.ts";

type Parameters = ChatCompletionCreateParamsStreaming;

/** What a server says when it does not take a parameter. */
const OPTIONAL = {
  stream_options: /stream_options|include_usage/,
  max_tokens: /\bmax_tokens\b.*not supported.*max_completion_tokens/,
};

function parameters(
  settings: ModelSettings,
  server: Server,
  { tools, outputSchema, maxOutputTokens }: ModelRequest,
  messages: ChatCompletionMessageParam[],
  names: WireNames,
  sends: (name: keyof typeof OPTIONAL) => boolean,
): Parameters {
  const byOpenAi = server.official || isAzure(server.url);
  // Other servers force a format from the first token, which leaves no way to call a tool.
  const output = byOpenAi || tools.length === 0
    ? askableSchema(outputSchema, { allRequired: true })
    : undefined;
  return {
    // A server that has one model needs no name, and then gets none.
    model: settings.model!,
    messages,
    tools: tools.length === 0 ? undefined : tools.map(({ name, description, parameters }) => ({
      type: "function",
      function: { name: names.toWire(name), description, parameters: wireSchema(parameters) },
    })),
    response_format: output && { type: "json_schema", json_schema: { name: "output", ...output } },
    // OpenAI's reasoning models refuse the older name, and Ollama ignores the newer.
    [byOpenAi || !sends("max_tokens") ? "max_completion_tokens" : "max_tokens"]: maxOutputTokens,
    temperature: settings.temperature,
    reasoning_effort: settings.reasoning_effort as Parameters["reasoning_effort"],
    stream: true,
    stream_options: sends("stream_options") ? { include_usage: true } : undefined,
  };
}

/** The `openai-chat` provider. */
export function chatModel(settings: ModelSettings): Model {
  const server = serverOf(settings);
  const { sends, adjust } = optionalParameters(OPTIONAL);
  return remoteModel<Parameters, ChatCompletionMessageParam, ChatCompletionChunk>(
    settings,
    server,
    {
      async connect() {
        const client = (await import("../../clients/openai.ts")).openAiClient(server);
        return (params, options) => client.chat.completions.create(params, options);
      },
      historyKey: "messages",
      preamble: ({ system }) => system ? [{ role: "system", content: system }] : [],
      entries: ({ messages }, index, names) => chatMessages(messages, index, names, server),
      parameters: (request, messages, names) =>
        parameters(settings, server, request, messages, names, sends),
      adjust,
      asEvent: asChunk,
      reader: (onText, limit) => new ChatReader(onText, limit),
    },
  );
}
