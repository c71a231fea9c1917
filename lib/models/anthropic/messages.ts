// Anthropic's Messages API.
import type {
  MessageCreateParamsStreaming,
  MessageParam,
  RawMessageStreamEvent,
} from "@anthropic-ai/sdk/resources/messages";
import { InputError } from "../../base/errors.ts";
import type { Model, ModelRequest, ModelSettings } from "../model.ts";
import { optionalParameters } from "../remote/adjustments.ts";
import { remoteModel } from "../remote/remote_model.ts";
import { askableSchema, wireSchema } from "../remote/schemas.ts";
import { serverOf } from "../remote/server.ts";
import type { WireNames } from "../remote/wire.ts";
import { messageParams } from "./blocks.ts";
import { MessagesReader } from "./reader.ts";
import { type Mode, outputLimit, thinkingModes, thinkingParameters } from "./thinking.ts";

const WRONG_MODE =
  /thinking\.type|adaptive|between_tools|thinking.*(support|disabled)|support.*(thinking|effort)/i;

type Parameters = MessageCreateParamsStreaming & { temperature?: number };

function parameters(
  settings: ModelSettings,
  request: ModelRequest,
  messages: MessageParam[],
  names: WireNames,
  mode: Mode,
  caches: boolean,
): Parameters {
  const { system, tools } = request;
  const { thinking, effort } = thinkingParameters(
    mode,
    settings.reasoning_effort,
    request.maxOutputTokens!,
  );
  const output = askableSchema(request.outputSchema, { allRequired: false });
  // This API has no lenient form: a schema is enforced or not sent.
  const format = output?.strict
    ? { type: "json_schema" as const, schema: output.schema }
    : undefined;
  const cache_control = caches ? { type: "ephemeral" as const } : undefined;
  return {
    // A server that has one model needs no name, and then gets none.
    model: settings.model!,
    messages,
    max_tokens: request.maxOutputTokens!,
    // One cache breakpoint follows the conversation's end. The other keeps the tools and the
    // system prompt cached across runs, and when old results are shortened.
    cache_control,
    system: system.trim() ? [{ type: "text", text: system, cache_control }] : undefined,
    tools: tools.length === 0 ? undefined : tools.map(({ name, description, parameters }) => ({
      name: names.toWire(name),
      description,
      input_schema: wireSchema(parameters),
    })),
    thinking,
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
  const modes = thinkingModes(server.model, settings.reasoning_effort);
  const optional = optionalParameters({ cache_control: /cache_control/ });
  return remoteModel<Parameters, MessageParam, RawMessageStreamEvent>(settings, server, {
    async connect() {
      const client = (await import("../../clients/anthropic.ts")).anthropicClient(server);
      // The body names the model. Told of one that is to be retired, the client prints in every turn.
      return (params, options) => client.messages.create({ ...params, model: "" }, options);
    },
    requiredLimit: outputLimit(server.model),
    historyKey: "messages",
    entries: (request, index, names) => messageParams(request, index, names, server),
    parameters: (request, messages, names) =>
      parameters(settings, request, messages, names, modes[0]!, optional.sends("cache_control")),
    adjust: (said) =>
      optional.adjust(said) ||
      (modes.length > 1 && WRONG_MODE.test(said) && Boolean(modes.shift())),
    reader: (onText) => new MessagesReader(onText),
  });
}
