// What each wire format, and each kind of server that speaks it, does differently.
import assert from "node:assert/strict";
import { mockAnthropic } from "../support/mock_anthropic.ts";
import { chunk, mockChat } from "../support/mock_chat.ts";
import { frame } from "../support/mock_provider.ts";
import { mockResponses } from "../support/mock_responses.ts";
import { conversation, modelAt } from "./adapters.ts";

const closed = (properties, required = Object.keys(properties)) => ({
  type: "object",
  properties,
  required,
  additionalProperties: false,
});
const STRICT = closed({ tags: { type: "array", items: { type: "string" } } });
const OPTIONAL = closed({ note: { type: "string" } }, []);
const BOUNDED = closed({ n: { type: "integer", minimum: 1 } });
const LIST = { type: "array", items: { type: "string" } };

/** The requests that a provider makes for each of the schemas above. */
async function schemaRequests(provider, serve, request) {
  await using mock = serve(["{}"]);
  const model = await modelAt(provider, mock.url);
  for (const outputSchema of [{ $schema: "x", ...STRICT }, OPTIONAL, BOUNDED, LIST]) {
    await conversation(model, { outputSchema, ...request }).turn();
  }
  return mock.requests;
}

Deno.test("an output schema is asked of each provider in the form that it takes", async () => {
  const responses = (await schemaRequests("openai", mockResponses)).map((r) => r.text?.format);
  assert.deepEqual(responses.map((format) => format?.strict), [true, false, false, undefined]);
  assert.deepEqual(responses[0].schema, STRICT);

  const chat = await schemaRequests("openai-chat", mockChat, { tools: [] });
  const strict = chat.map((request) => request.response_format?.json_schema.strict);
  assert.deepEqual(strict, [true, false, false, undefined]);
  const withTools = await schemaRequests("openai-chat", mockChat);
  assert.ok(withTools.every((request) => !request.response_format));

  const messages = await schemaRequests("anthropic", mockAnthropic);
  const asked = messages.map((request) => request.output_config?.format.schema);
  assert.deepEqual(asked, [STRICT, OPTIONAL, undefined, undefined]);
});

Deno.test("openai: messages keep their phases and their places among calls", async () => {
  const message = (id, phase, text) => ({
    type: "message",
    role: "assistant",
    id,
    phase,
    status: "completed",
    content: [{ type: "output_text", text, annotations: [] }],
  });
  const output = [
    { type: "reasoning", id: "rs_1", summary: [], encrypted_content: "x" },
    message("msg_1", "commentary", "One.\n\nTwo."),
    { type: "function_call", id: "fc_1", call_id: "c", name: "project_search", arguments: "{}" },
    message("msg_2", "final_answer", "Three."),
  ];
  const dangling = { ...output[0], id: "rs_2" };
  const response = { status: "completed", output: [...output, dangling] };
  await using mock = mockResponses([
    { frames: [frame({ type: "response.completed", response })] },
    "done",
  ]);
  const talk = conversation(await modelAt("openai", mock.url));
  assert.equal((await talk.turn()).text, "One.\n\nTwo.\n\nThree.");
  await talk.turn();
  assert.deepEqual(mock.requests[1].input.slice(1, -1), output);
});

async function chatTurn(...frames) {
  await using mock = mockChat([{ frames }, "done"]);
  const talk = conversation(await modelAt("openai-chat", mock.url, { max_retries: 0 }));
  const response = await talk.turn();
  if (response.calls.every(({ id }) => id)) await talk.turn();
  const calls = response.calls.map((call) => Object.values(call).join(" "));
  return { response, calls, replayed: mock.requests[1]?.messages[2] };
}

const part = (index, id, name, given, more) =>
  chunk({ tool_calls: [{ index, id, function: { name, arguments: given }, ...more }] });
const STOP = chunk({}, "stop");

Deno.test("openai-chat: calls are told apart however a server numbers them", async () => {
  const ONE = '{"n":1}';
  const cases = [
    [[
      part(0, "a", "f", "{"),
      part(1, "b", "g", "{"),
      part(0, "", "", "}"),
      part(1, null, null, "}"),
    ]],
    [[part(0, "a", "f", "{"), part(0, "", "f", "}"), part(1, "b", "g", "")]],
    [[part(0, "a", "f", "{}"), part(0, "b", "g", "{}")]],
    [[part(0, "a", "f", "{"), part(0, "a", "f", "}"), part(1, "b", "g", {})]],
    [[
      part(0, "a", "f", ""),
      part(0, "x", null, "{"),
      part(0, "y", "f", "}"),
      part(0, "b", "g", ""),
    ]],
    [[
      part(null, "a", "f", "{"),
      part(null, "b", "g", "{"),
      part(null, "a", null, "}"),
      part(null, "b", null, "}"),
    ]],
    [[part(0, "a", "f", ONE), part(0, "a", "f", ONE), part(0, "", "", ONE)], [`a f ${ONE}`]],
    [[part(0, "a", "f", "{}"), part(0, "a", "f", ONE)], [`a f ${ONE}`]],
    [[part(0, "a", "f", ONE), part(0, "b", "f", ONE)], [`a f ${ONE}`, `b f ${ONE}`]],
    [[part(0, "a", "f", '{"a":'), part(0, "", "", '{"a":'), part(0, "", "", "1}}")], [
      'a f {"a":{"a":1}}',
    ]],
    [[part(undefined, "", "f", "{}"), part(undefined, "", "g", "{}")], [" f {}", " g {}"]],
  ];
  for (const [frames, expected = ["a f {}", "b g {}"]] of cases) {
    assert.deepEqual((await chatTurn(...frames, STOP)).calls, expected);
  }
});

Deno.test("openai-chat: signatures and reasoning go back under their own names", async () => {
  const extra_content = { google: { thought_signature: "sig" } };
  const usage = { prompt_tokens: 10, completion_tokens: 2, total_tokens: 50 };
  const { response, replayed } = await chatTurn(
    chunk({ reasoning_content: "hm" }),
    chunk({ reasoning_content: "m" }),
    part(0, "a", "f", "{}", { extra_content }),
    part(1, "b", "f", "{}"),
    STOP,
    frame({ choices: [], usage }),
  );
  assert.equal(replayed.reasoning_content, "hmm");
  assert.deepEqual(replayed.tool_calls.map((call) => call.extra_content), [
    extra_content,
    undefined,
  ]);
  assert.equal(response.usage.output_tokens, 40);
});

Deno.test("openai-chat: reasoning_content goes back when it is empty or no call follows", async () => {
  for (const reasoning_content of ["", "hm"]) {
    for (const rest of [chunk({ content: "Hi" }), part(0, "a", "f", "{}")]) {
      const { replayed } = await chatTurn(chunk({ reasoning_content }), rest, STOP);
      assert.equal(replayed.reasoning_content, reasoning_content);
    }
  }
});

Deno.test("openai-chat: another model's turn gets what DeepSeek and Mistral demand", async () => {
  await using mock = mockChat([{ calls: [{ name: "f" }] }, "done"]);
  const first = conversation(await modelAt("openai-chat", mock.url));
  await first.turn();
  for (const model of ["deepseek-v4", "devstral-2"]) {
    const messages = [...first.request.messages];
    await conversation(await modelAt("openai-chat", mock.url, { model }), { messages }).turn();
  }
  assert.equal(mock.requests[1].messages[2].reasoning_content, "");
  assert.match(mock.requests[2].messages[2].tool_calls[0].id, /^[a-z\d]{9}$/);
});

Deno.test("openai-chat: a stream that ends badly is no answer", async () => {
  const text = chunk({ content: "Half" });
  for (const ending of ["", chunk({}, "tool_calls"), chunk({}, "error"), "data: {oops\n\n"]) {
    await assert.rejects(chatTurn(text, ending), { code: "provider_unavailable" });
  }
});

Deno.test("anthropic: caching is on, and the effort turns thinking on", async () => {
  await using mock = mockAnthropic(["done"]);
  // With a /v1 that this API's base URL does not have.
  const model = await modelAt("anthropic", `${mock.url}/v1/`, { reasoning_effort: "high" });
  await conversation(model).turn();
  const [{ cache_control, system, thinking, output_config }] = mock.requests;
  assert.deepEqual([cache_control.type, system[0].cache_control.type], ["ephemeral", "ephemeral"]);
  assert.deepEqual([thinking, output_config], [{ type: "adaptive" }, { effort: "high" }]);
});

Deno.test("anthropic: stop reasons that are failures run no call", async () => {
  const calls = [{ name: "project_search" }];
  await using mock = mockAnthropic((_body, attempt) => ({
    calls,
    stop: attempt === 1 ? "schema_enforcement_failed" : "model_context_window_exceeded",
  }));
  const talk = conversation(await modelAt("anthropic", mock.url));
  await assert.rejects(talk.turn(), { code: "context_overflow" });
  assert.equal(talk.retries.length, 1);
});
