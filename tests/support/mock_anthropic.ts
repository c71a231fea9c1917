// A strict mock of Anthropic's Messages API. mock_provider.ts describes scripts and faults.
import { fingerprint } from "../../lib/base/hash.ts";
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

const PARAMETERS =
  "model messages max_tokens system tools cache_control thinking output_config stream"
    .split(" ");
const ERROR_TYPES = {
  401: "authentication_error",
  404: "not_found_error",
  429: "rate_limit_error",
  529: "overloaded_error",
};

/** A thinking block is bound to all that came before its turn. */
function signature({ system, tools, messages }, turnsBefore) {
  return fingerprint([system ?? null, tools ?? null, messages.slice(0, turnsBefore)]);
}

/** The forms of thinking that a model takes, and the most that it can write. */
const MODELS = {
  "claude-haiku-4-5": { modes: ["enabled", "disabled"], limit: 64_000, noEffort: true },
  "claude-sonnet-5-5": { modes: ["adaptive", "between_tools"], limit: 128_000 },
  "claude-opus-5-5": { modes: ["adaptive"], limit: 128_000 },
};

function checkThinking({ model, thinking, max_tokens, output_config }) {
  // A gateway's alias says nothing of the model behind it.
  const known = MODELS[model.replace("alias:", "claude-")];
  if (!known) return;
  const { modes, limit, noEffort } = known;
  demand(
    max_tokens <= limit,
    `max_tokens: ${max_tokens} > ${limit}, which is the maximum allowed number of output tokens for ${model}`,
  );
  demand(
    !thinking || modes.includes(thinking.type),
    `"thinking.type.${thinking?.type}" is not supported for this model.`,
  );
  demand(!noEffort || !output_config?.effort, "This model does not support the effort parameter.");
  const budget = thinking?.budget_tokens;
  demand(
    thinking?.type !== "enabled" || (budget >= 1024 && budget < max_tokens),
    "bad budget_tokens",
  );
}

function check(body, headers) {
  demand(headers.get("anthropic-version") === "2026-10-21", "unknown anthropic-version");
  demandKeys(body, PARAMETERS);
  demand(body.max_tokens > 0, "max_tokens is required");
  checkThinking(body);
  for (const tool of body.tools ?? []) {
    demandName(tool.name);
    demandToolSchema(tool.input_schema);
  }
  demandUnique((body.tools ?? []).map(({ name }) => name), "tool name");
  if (body.output_config?.format) demandStrictSchema(body.output_config.format.schema, false);

  const { messages } = body;
  demand(messages[0]?.role === "user" && messages.at(-1).role === "user", "prefill is refused");
  const seals = [];
  const ids = [];
  let unanswered = [];
  messages.forEach(({ role, content }, index) => {
    const blocks = typeof content === "string" ? [{ type: "text", text: content }] : content;
    const of = (type) => blocks.filter((block) => block.type === type);
    demand(blocks.length > 0 && of("text").every(({ text }) => text.trim()), "blank content");
    const answered = blocks.slice(0, of("tool_result").length).map((block) => block.tool_use_id);
    demand(`${answered.sort()}` === `${unanswered.sort()}`, "tool results must follow their calls");
    demand(of("tool_result").every((block) => block.content || !block.is_error), "blank error");
    for (
      const { type, text, source } of blocks.flatMap((block) =>
        Array.isArray(block.content) ? block.content : block
      )
    ) {
      if (type === "image") demandImage(`data:${source.media_type};${source.type},${source.data}`);
      if (type === "text") demand(text.trim(), "blank content");
    }
    unanswered = of("tool_use").map(({ id }) => id);
    ids.push(...unanswered);
    for (const { id, name, input } of of("tool_use")) {
      demand(/^[A-Za-z0-9_-]+$/.test(id), "bad tool_use id");
      demandName(name);
      demand(input?.constructor === Object, "input must be an object");
    }
    if (role !== "assistant") return;
    const [thought] = of("thinking");
    seals.push(thought ? `sealed:${thought.thinking}` : "");
    if (!thought) return;
    demand(blocks[0] === thought && blocks.length > 1, "thinking must come first, and not alone");
    demand(thought.signature === signature(body, index), "thinking is bound to another prefix");
  });
  demandUnique(ids, "tool_use id");
  return { conversation: [body.system, messages[0]], seals };
}

function stream({ reasoning, text, calls, stop, usage }, body) {
  const written = usage?.cache_write_tokens ?? 0;
  const counts = usage && {
    input_tokens: usage.input_tokens - usage.cached_input_tokens - written,
    cache_creation_input_tokens: written,
    cache_read_input_tokens: usage.cached_input_tokens,
    output_tokens: 1,
  };
  const content = [frame({ type: "message_start", message: { role: "assistant", usage: counts } })];
  let index = 0;
  const add = (content_block, deltas) => {
    content.push(frame({ type: "content_block_start", index, content_block }));
    for (const delta of deltas) content.push(frame({ type: "content_block_delta", index, delta }));
    content.push(frame({ type: "content_block_stop", index: index++ }));
  };
  if (reasoning) {
    add({ type: "thinking", thinking: "", signature: "" }, [
      ...pieces(reasoning).map((thinking) => ({ type: "thinking_delta", thinking })),
      { type: "signature_delta", signature: signature(body, body.messages.length) },
    ]);
  }
  if (text) {
    add({ type: "text", text: "" }, pieces(text).map((text) => ({ type: "text_delta", text })));
  }
  for (const { id, name, arguments: given } of calls) {
    const deltas = pieces(given).map((partial_json) => ({
      type: "input_json_delta",
      partial_json,
    }));
    add({ type: "tool_use", id, name, input: {} }, deltas);
  }
  const stop_reason = (stop === "length" ? "max_tokens" : stop) ??
    (calls.length ? "tool_use" : "end_turn");
  const final = usage && { input_tokens: null, output_tokens: usage.output_tokens };
  const ending = [
    frame({ type: "message_delta", delta: { stop_reason }, usage: final }),
    frame({ type: "message_stop" }),
  ];
  return { content, ending, seal: reasoning ? `sealed:${reasoning}` : "" };
}

/** Like `mockResponses`, for `provider = "anthropic"`. */
export function mockAnthropic(script, options) {
  const error = ({ message, type, details }, status) => {
    type ??= ERROR_TYPES[status] ?? (status >= 500 ? "api_error" : "invalid_request_error");
    return { type: "error", error: { type, message, details } };
  };
  const api = {
    base: "",
    path: "/v1/messages",
    check,
    stream,
    error,
    // As the real API, it takes a turn without its thinking, but not with changed thinking.
    mayDropReasoning: true,
    quota: {
      status: 429,
      message: "Your limit is reached.",
      details: { error_code: "enforced_spend_limit_reached" },
    },
    overflow: { status: 400, message: "prompt is too long: 200001 tokens > 200000 maximum" },
    keepAlive: frame({ type: "ping" }),
    streamError: frame(error({ message: "Overloaded" }, 529)),
  };
  return mockProvider(api, script, options);
}
