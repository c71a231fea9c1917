// Anthropic's Messages API. As with OpenAI, the SDK gives the types and the stream decoder, and
// its client, which looks for credentials by itself, is left out.
import { Stream } from "@anthropic-ai/sdk/core/streaming";
import type {
  MessageCreateParamsStreaming,
  OutputConfig,
} from "@anthropic-ai/sdk/resources/messages";
import { InputError } from "../../base/errors.ts";
import type { Model, ModelRequest, ModelSettings } from "../model.ts";
import { remoteModel } from "../remote/remote_model.ts";
import { askableSchema, wireSchema } from "../remote/schemas.ts";
import { serverOf } from "../remote/server.ts";
import type { WireNames } from "../remote/wire.ts";
import { encodeMessage } from "./blocks.ts";
import { MessagesReader } from "./reader.ts";

/** The version that the pinned SDK's types describe. */
const API_VERSION = "2026-10-21";
/** The API requires a limit, and thinking counts toward it. */
const DEFAULT_MAX_TOKENS = 16_384;
const CACHED = { type: "ephemeral" } as const;

type Parameters = Partial<Omit<MessageCreateParamsStreaming, "messages">> & {
  temperature?: number;
};

function parameters(settings: ModelSettings, request: ModelRequest, names: WireNames): Parameters {
  const { system, tools } = request;
  const asked = settings.reasoning_effort;
  const effort = asked === "none" ? undefined : asked as OutputConfig["effort"];
  const output = askableSchema(request.outputSchema, { allRequired: false });
  // This API has no lenient form: a schema is enforced or not sent.
  const format = output?.strict
    ? { type: "json_schema" as const, schema: output.schema }
    : undefined;
  return {
    model: settings.model,
    max_tokens: request.maxOutputTokens,
    // One cache breakpoint follows the conversation's end. The other keeps the tools and the
    // system prompt cached across runs, and when old results are shortened.
    cache_control: CACHED,
    system: system.trim() ? [{ type: "text", text: system, cache_control: CACHED }] : undefined,
    tools: tools.length === 0 ? undefined : tools.map(({ name, description, parameters }) => ({
      name: names.toWire(name),
      description,
      input_schema: wireSchema(parameters),
    })),
    thinking: asked ? { type: effort ? "adaptive" : "disabled" } : undefined,
    output_config: effort || format ? { effort, format } : undefined,
    temperature: settings.temperature,
    stream: true,
  };
}

/** The `anthropic` provider. */
export function messagesModel(settings: ModelSettings): Model {
  const server = serverOf(settings);
  if (server.official && settings.temperature !== undefined) {
    throw new InputError("invalid_config", "Anthropic's API takes no temperature", {
      hint: `remove it from ${server.table}`,
    });
  }
  return remoteModel(
    { ...settings, max_output_tokens: settings.max_output_tokens ?? DEFAULT_MAX_TOKENS },
    server,
    {
      path: "/v1/messages",
      headers: { "anthropic-version": API_VERSION },
      historyKey: "messages",
      encode: (request, index, names) => encodeMessage(request, index, names, server),
      parameters: (request, names) => parameters(settings, request, names),
      frames: (response, controller) => Stream.rawEvents(response, controller),
      reader: (onText) => new MessagesReader(onText),
    },
  );
}
