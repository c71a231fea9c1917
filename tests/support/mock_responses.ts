// A strict mock of OpenAI's Responses API. mock_provider.ts describes scripts and faults.
import {
  demand,
  demandImage,
  demandKeys,
  demandName,
  demandStrictSchema,
  demandToolSchema,
  demandUnique,
  frame,
  mockProvider,
  pieces,
} from "./mock_provider.ts";

const PARAMETERS = ("model input instructions tools text max_output_tokens temperature reasoning " +
  "include store stream").split(" ");

const fromModel = (item) =>
  item?.role === "assistant" || item?.type === "reasoning" || item?.type === "function_call";

/** The errors of OpenAI's two APIs. */
export const OPENAI_ERRORS = {
  error: ({ message, code = null, type }, status) => ({
    error: {
      message,
      type: type ?? (status >= 500 ? "server_error" : "invalid_request_error"),
      param: null,
      code,
    },
  }),
  quota: {
    status: 429,
    type: "insufficient_quota",
    code: "insufficient_quota",
    message: "You exceeded your current quota.",
  },
  overflow: { status: 400, code: "context_length_exceeded", message: "Your input is too long." },
};

function checkInput(content) {
  for (const part of typeof content === "string" ? [] : content) {
    if (part.type === "input_image") demandImage(part.image_url);
    else demand(part.type === "input_text" && typeof part.text === "string", "bad content part");
  }
}

function check(body) {
  demandKeys(body, PARAMETERS);
  demand(!(body.max_output_tokens < 16), "max_output_tokens must be at least 16");
  demand(body.store === false, "this mock stores nothing");
  for (const tool of body.tools ?? []) {
    demandName(tool.name);
    demand(tool.type === "function", "bad tool");
    demandToolSchema(tool.parameters);
    demand(typeof tool.strict === "boolean", `${tool.name} does not say whether it is strict`);
    if (tool.strict) demandStrictSchema(tool.parameters, true);
  }
  demandUnique((body.tools ?? []).map(({ name }) => name), "tool name");
  const format = body.text?.format;
  if (format) demand(format.name && format.schema?.type === "object", "bad text.format");
  if (format?.strict) demandStrictSchema(format.schema, true);

  const { input } = body;
  demand(Array.isArray(input) && input.length > 0, "input is empty");
  const seals = [];
  const unanswered = new Set();
  input.forEach((item, index) => {
    const startsTurn = fromModel(item) && !fromModel(input[index - 1]);
    if (startsTurn || item.role === "user") {
      demand(unanswered.size === 0, `No tool output found for function call ${[...unanswered]}`);
    }
    if (startsTurn) seals.push("");
    if (item.type === "reasoning") {
      demand(item.encrypted_content && Array.isArray(item.summary), `${item.id} was not stored`);
      const next = input[index + 1];
      demand(fromModel(next) && next.id, `${item.id} lacks its required following item`);
      demand(startsTurn, `${item.id} is out of order`);
      seals[seals.length - 1] += item.encrypted_content;
    } else if (item.type === "function_call") {
      demandName(item.name);
      demand(/^.{1,64}$/.test(item.call_id ?? ""), "bad call_id");
      demand(typeof item.arguments === "string", "arguments must be a string");
      unanswered.add(item.call_id);
    } else if (item.type === "function_call_output") {
      demand(unanswered.delete(item.call_id), `No tool call found for output ${item.call_id}`);
      checkInput(item.output);
    } else {
      demand(["user", "assistant"].includes(item.role) && item.content !== undefined, "bad item");
      if (item.role === "user") checkInput(item.content);
    }
  });
  demand(unanswered.size === 0, `No tool output found for function call ${[...unanswered]}`);
  demandUnique(input.flatMap(({ id }) => id ?? []), "item id");
  demandUnique(input.flatMap((item) => item.type === "function_call" ? item.call_id : []), "call");
  return { conversation: [body.instructions, input[0]], seals };
}

function stream(turn, body) {
  const content = [];
  const output = [];
  const event = (type, data) => frame({ type: `response.${type}`, ...data });
  const add = (item, unfinished, deltaType, text) => {
    const at = { item_id: item.id, output_index: output.length };
    content.push(event("output_item.added", { ...at, item: { ...item, ...unfinished } }));
    for (const delta of pieces(text)) content.push(event(`${deltaType}.delta`, { ...at, delta }));
    content.push(event("output_item.done", { ...at, item }));
    output.push(item);
  };
  const id = (prefix) => `${prefix}_${turn.index}_${turn.attempt}_${output.length}`;
  const response = { id: id("resp"), model: body.model, status: "in_progress", output: [] };
  content.push(event("created", { response }));

  const seal = turn.reasoning ? `sealed:${turn.reasoning}` : "";
  if (seal) {
    const item = { type: "reasoning", id: id("rs"), summary: [], encrypted_content: seal };
    add(item, { encrypted_content: seal.slice(0, 4) }, "", "");
  }
  if (turn.text) {
    const part = turn.stop === "refusal"
      ? { type: "refusal", refusal: turn.text }
      : { type: "output_text", text: turn.text, annotations: [] };
    const item = { type: "message", id: id("msg"), role: "assistant", phase: turn.phase };
    add({ ...item, content: [part] }, { content: [] }, part.type, turn.text);
  }
  for (const { id: call_id, name, arguments: given } of turn.calls) {
    const item = { type: "function_call", id: id("fc"), call_id, name, arguments: given };
    add(item, { arguments: "" }, "function_call_arguments", given);
  }

  const reasons = { length: "max_output_tokens", refusal: !turn.text && "content_filter" };
  const reason = reasons[turn.stop] ?? turn.stop;
  const status = reason ? "incomplete" : "completed";
  const usage = turn.usage && {
    input_tokens: turn.usage.input_tokens,
    input_tokens_details: {
      cached_tokens: turn.usage.cached_input_tokens,
      cache_write_tokens: turn.usage.cache_write_tokens,
    },
    output_tokens: turn.usage.output_tokens,
  };
  const incomplete_details = reason ? { reason } : null;
  const final = { ...response, status, output, usage, incomplete_details };
  return { content, ending: [event(status, { response: final })], seal };
}

/**
 * `await using mock = mockResponses(script)`. It has `url` (the base_url), `requests` (parsed
 * bodies), `headers` and `refusals`. With `options.key`, any other key gets 401.
 */
export function mockResponses(script, options) {
  const error = { code: "server_error", message: "Overloaded" };
  const api = {
    ...OPENAI_ERRORS,
    base: "/v1",
    path: "/v1/responses",
    check,
    stream,
    keepAlive: frame({ type: "keepalive" }),
    streamError: frame({ type: "response.failed", response: { status: "failed", error } }),
  };
  return mockProvider(api, script, options);
}
