// OpenAI's Responses API.
import type {
  ResponseCreateParamsStreaming,
  ResponseInputItem,
  ResponseStreamEvent,
} from "openai/resources/responses/responses";
import type { Model, ModelRequest, ModelSettings } from "../model.ts";
import { optionalParameters } from "../remote/adjustments.ts";
import { askableSchema, wireSchema } from "../remote/schemas.ts";
import { remoteModel } from "../remote/remote_model.ts";
import { serverOf } from "../remote/server.ts";
import type { WireNames } from "../remote/wire.ts";
import { inputItems } from "./responses_items.ts";
import { ResponsesReader } from "./responses_reader.ts";

type Parameters = ResponseCreateParamsStreaming;

/** The API refuses a lower limit. */
const LEAST_OUTPUT = 16;

function parameters(
  settings: ModelSettings,
  request: ModelRequest,
  input: ResponseInputItem[],
  names: WireNames,
  withReasoning: boolean,
): Parameters {
  const output = askableSchema(request.outputSchema, { allRequired: true });
  const effort = settings.reasoning_effort as NonNullable<Parameters["reasoning"]>["effort"];
  return {
    model: settings.model,
    input,
    instructions: request.system || undefined,
    tools: request.tools.length === 0 ? undefined : request.tools.map((tool) => ({
      type: "function",
      name: names.toWire(tool.name),
      description: tool.description,
      parameters: wireSchema(tool.parameters),
      // Left out, it defaults to strict, which makes optional arguments required.
      strict: false,
    })),
    text: output && { format: { type: "json_schema", name: "output", ...output } },
    max_output_tokens: request.maxOutputTokens && Math.max(request.maxOutputTokens, LEAST_OUTPUT),
    temperature: settings.temperature,
    reasoning: effort && { effort },
    include: withReasoning ? ["reasoning.encrypted_content"] : undefined,
    store: false,
    stream: true,
  };
}

/** The `openai` provider. Nothing is stored at OpenAI, so each request carries the whole run. */
export function responsesModel(settings: ModelSettings): Model {
  const server = serverOf(settings);
  const optional = optionalParameters({
    include: /\binclude\b|encrypted content is not supported/i,
  });
  return remoteModel<Parameters, ResponseInputItem, ResponseStreamEvent>(settings, server, {
    async connect() {
      const client = (await import("../../clients/openai.ts")).openAiClient(server);
      return (params, options) => client.responses.create(params, options);
    },
    historyKey: "input",
    entries: ({ messages }, index, names) => inputItems(messages[index]!, names, server),
    parameters: (request, input, names) =>
      parameters(settings, request, input, names, optional.sends("include")),
    adjust: optional.adjust,
    asEvent: (response) =>
      Array.isArray(response.output)
        ? { type: "response.completed", response } as unknown as ResponseStreamEvent
        : undefined,
    reader: (onText, limit) => new ResponsesReader(onText, server.official ? undefined : limit),
  });
}
