// A strict mock of Chat Completions: OpenAI's rules, Ollama's parsing of the history's arguments,
// and OpenRouter's signed reasoning. mock_provider.ts describes scripts and faults.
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
import { OPENAI_ERRORS } from "./mock_responses.ts";

const PARAMETERS = ("model messages tools response_format max_tokens max_completion_tokens " +
  "temperature reasoning_effort stream stream_options").split(" ");

function holdsObject(json) {
  try {
    return JSON.parse(json).constructor === Object;
  } catch {
    return false;
  }
}

function check(body) {
  demandKeys(body, PARAMETERS);
  demand(body.tools?.length !== 0, "tools must not be empty");
  for (const tool of body.tools ?? []) {
    demand(tool.type === "function", "bad tool");
    demandName(tool.function.name);
    demandToolSchema(tool.function.parameters);
  }
  demandUnique((body.tools ?? []).map((tool) => tool.function.name), "tool name");
  const format = body.response_format?.json_schema;
  if (format?.strict) demandStrictSchema(format.schema, true);

  const seals = [];
  const ids = [];
  const unanswered = new Set();
  for (const message of body.messages) {
    if (message.role === "tool") {
      demand(unanswered.delete(message.tool_call_id), "a tool message must answer a call");
    } else demand(unanswered.size === 0, `no tool message for ${[...unanswered]}`);
    if (message.role === "user" && Array.isArray(message.content)) {
      for (const part of message.content) {
        if (part.type === "image_url") demandImage(part.image_url.url);
        else demand(part.type === "text" && part.text, "bad content part");
      }
    } else {demand(
        typeof (message.content ?? (message.tool_calls && "")) === "string",
        "bad content",
      );}
    if (message.role !== "assistant") continue;
    demand(message.tool_calls?.length !== 0, "tool_calls must not be empty");
    seals.push((message.reasoning_details ?? []).map((d) => `${d.signature}:${d.text}`).join());
    for (const { id, type, function: call } of message.tool_calls ?? []) {
      demand(type === "function" && /^.{1,40}$/.test(id ?? ""), "bad call id");
      demandName(call.name);
      demand(holdsObject(call.arguments), "invalid tool call arguments");
      unanswered.add(id);
      ids.push(id);
    }
  }
  demand(unanswered.size === 0, `no tool message for ${[...unanswered]}`);
  demandUnique(ids, "call id");
  const start = body.messages.findIndex(({ role }) => role === "user");
  demand(start >= 0, "there is no user message");
  return { conversation: body.messages.slice(0, start + 1), seals };
}

/** One chunk of the first choice. */
export function chunk(delta, finish_reason = null) {
  return frame({ object: "chat.completion.chunk", choices: [{ index: 0, delta, finish_reason }] });
}

function stream({ reasoning, text, calls, stop, usage }, body) {
  const content = [chunk({ role: "assistant", content: "" })];
  const detail = (more) => ({ reasoning_details: [{ type: "reasoning.text", index: 0, ...more }] });
  if (reasoning) {
    for (const text of pieces(reasoning)) {
      content.push(chunk({ reasoning: text, ...detail({ text }) }));
    }
    content.push(chunk(detail({ signature: "sealed" })));
  }
  for (const piece of pieces(text)) {
    content.push(chunk(stop === "refusal" ? { refusal: piece } : { content: piece }));
  }
  calls.forEach(({ id, name, arguments: given }, index) => {
    const add = (call) => content.push(chunk({ tool_calls: [{ index, ...call }] }));
    add({ id, type: "function", function: { name, arguments: "" } });
    for (const piece of pieces(given)) add({ function: { arguments: piece } });
  });

  const reasons = { length: "length", refusal: text ? "stop" : "content_filter" };
  const ending = [chunk({}, reasons[stop] ?? stop ?? (calls.length ? "tool_calls" : "stop"))];
  if (usage && body.stream_options?.include_usage) {
    const counts = {
      prompt_tokens: usage.input_tokens,
      prompt_tokens_details: {
        cached_tokens: usage.cached_input_tokens,
        cache_write_tokens: usage.cache_write_tokens,
      },
      completion_tokens: usage.output_tokens,
    };
    ending.push(frame({ choices: [], usage: counts }));
  }
  ending.push("data: [DONE]\n\n");
  // Reasoning is wanted back only within a chain of calls.
  return { content, ending, seal: reasoning && calls.length ? `sealed:${reasoning}` : "" };
}

/** Like `mockResponses`, for `provider = "openai-chat"`. */
export function mockChat(script, options) {
  const api = {
    ...OPENAI_ERRORS,
    base: "/v1",
    path: "/v1/chat/completions",
    check,
    stream,
    keepAlive: chunk({ content: "" }),
    streamError: frame({ error: { code: 502, message: "Overloaded" } }),
  };
  return mockProvider(api, script, options);
}
