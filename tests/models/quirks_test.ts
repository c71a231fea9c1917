// Real servers differ from the API that they copy, and models from each other.
import assert from "node:assert/strict";
import { readStream } from "../../lib/models/remote/read_response.ts";
import { ThinkFilter } from "../../lib/models/remote/think_filter.ts";
import { mockAnthropic } from "../support/mock_anthropic.ts";
import { chunk, mockChat } from "../support/mock_chat.ts";
import { frame } from "../support/mock_provider.ts";
import { mockResponses } from "../support/mock_responses.ts";
import { ADAPTERS, conversation, modelAt } from "./adapters.ts";
import { ask, researcherProject } from "./agent_project.ts";

const search = { name: "project_search", arguments: { query: "lighthouse" } };
const serve = (answer) => Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {} }, answer);
const urlOf = (server) => `http://127.0.0.1:${server.addr.port}`;

Deno.test("leading <think> text is neither shown nor part of the answer", async () => {
  for (const { provider, mock: start } of ADAPTERS) {
    await using mock = start(['\n<think>\nIt is <b>fine</b>.\n</think>\n\n{"ok":true}']);
    const talk = conversation(await modelAt(provider, mock.url));
    assert.deepEqual([(await talk.turn()).text, talk.shown], ['{"ok":true}', '{"ok":true}']);
  }
  const cases = [
    ["<think>a</think> b </think>", "b </think>"],
    ["<think>never closed", ""],
    ...["Use <think>a</think>.", " <thinker>", "<th", "\n x"].map((text) => [text, text]),
  ];
  for (const [text, answer] of cases) {
    for (let cut = 0; cut <= text.length; cut++) {
      const filter = new ThinkFilter();
      assert.equal(
        filter.push(text.slice(0, cut)) + filter.push(text.slice(cut)) + filter.flush(),
        answer,
      );
    }
  }
});

Deno.test("[DONE] ends a response that has no finish reason, and a count at the limit is a cut", async () => {
  const frames = (completion_tokens) => [
    "event: ping\ndata: alive\n\ndata:\n\n",
    chunk({ content: "Hi" }).replaceAll("\n", "\r\n"),
    frame({ choices: [], usage: { prompt_tokens: 9, completion_tokens } }),
    "data: [DONE]",
  ];
  await using mock = mockChat([{ frames: frames(1) }, { frames: frames(50) }]);
  const talk = conversation(await modelAt("openai-chat", mock.url, { max_output_tokens: 50 }));
  const [whole, cut] = [await talk.turn(), await talk.turn()];
  assert.deepEqual([whole.text, whole.stop, cut.stop], ["Hi", "end", "length"]);
});

Deno.test("keep-alives of any form, unnamed events and any line ending are understood", async () => {
  // U+2028 ends a line for a regular expression, but not in a stream.
  const text = "é\u2028event: ping\u2028data: [DONE]";
  const streams = {
    "openai-chat": [{ choices: [{ delta: { content: text }, finish_reason: "stop" }] }],
    "openai": [
      { type: "response.output_text.delta", delta: text },
      { type: "response.completed", response: {} },
    ],
    "anthropic": [
      { type: "content_block_start", index: 0, content_block: { type: "text", text } },
      { type: "message_stop" },
    ],
  };
  const noise = ": hm\n\nevent: ping\ndata: alive\n\nevent: beat\n\ndata: \n\ndata: null\n\n\n";
  for (const [provider, events] of Object.entries(streams)) {
    let sent;
    await using server = serve(() => new Response(sent));
    const model = await modelAt(provider, urlOf(server), { max_retries: 0 });
    const whole = events.map((event) => `${noise}data: ${JSON.stringify(event)}`).join("\n\n");
    for (const ending of ["\n", "\r\n", "\r"]) {
      sent = whole.replaceAll("\n", ending);
      assert.equal((await conversation(model).turn()).text, text);
    }
    sent = "event: error\ndata: the prompt is too long\n\n";
    await assert.rejects(conversation(model).turn(), { code: "context_overflow" });
  }
});

Deno.test("a stream is read alike wherever it is cut into pieces", async () => {
  const text = ': hm\r\n\r\nevent: a\r\ndata: {"text":"é"}\r\n\r\ndata: [DONE]';
  const bytes = new TextEncoder().encode(text);
  for (let size = 1; size <= bytes.length; size++) {
    let at = 0;
    const body = new ReadableStream({
      type: "bytes",
      pull(stream) {
        stream.enqueue(bytes.slice(at, at += size));
        if (at >= bytes.length) stream.close();
      },
    });
    const read = [];
    const reader = { accept: (event) => read.push(event), done: () => read.push("done") };
    await readStream(new Response(body), reader, () => {});
    assert.deepEqual(read, [{ text: "é" }, "done"]);
  }
});

Deno.test("a server that does not stream is understood", async () => {
  const call = { name: "project_search", arguments: "{}" };
  const tool_calls = ["a", "b"].map((id) => ({ id, function: call }));
  const output = ["a", "b"].map((call_id) => ({ type: "function_call", call_id, ...call }));
  const answers = {
    "openai-chat": { choices: [{ message: { tool_calls }, finish_reason: "tool_calls" }] },
    "openai": { status: "completed", output },
  };
  for (const [provider, answer] of Object.entries(answers)) {
    await using server = serve(() => Response.json(answer));
    const { calls } = await conversation(await modelAt(provider, urlOf(server))).turn();
    assert.deepEqual(calls.map(({ id, name }) => `${id} ${name}`), [
      "a project.search",
      "b project.search",
    ]);
  }
});

Deno.test("a parameter that we can do without is dropped when it is refused, once", async () => {
  const cases = [
    ["openai-chat", mockChat, "stream_options", "Unrecognized request argument: stream_options"],
    [
      "openai-chat",
      mockChat,
      "max_tokens",
      "'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead.",
    ],
    ["openai", mockResponses, "include", "Encrypted content is not supported with this model."],
    ["anthropic", mockAnthropic, "cache_control", "cache_control: Extra inputs are not permitted"],
  ];
  for (const [provider, start, name, message] of cases) {
    await using mock = start((body) => ({
      text: "ok",
      fault: body[name] && { status: 400, message },
    }));
    const model = await modelAt(provider, mock.url, { max_output_tokens: 99 });
    await Promise.all([conversation(model).turn(), conversation(model).turn()]);
    assert.equal((await conversation(model).turn()).text, "ok");
    assert.equal(mock.requests.length, 5);
    assert.match(JSON.stringify(mock.requests[4]), /_tokens":99/);
  }
});

Deno.test("a model that calls tools only through Responses names that provider", async () => {
  const message = "Function tools with reasoning_effort are not supported for this model in " +
    "/v1/chat/completions. To use function tools, use /v1/responses or set reasoning_effort to 'none'.";
  await using mock = mockChat([{ fault: { status: 400, message } }]);
  const talk = conversation(await modelAt("openai-chat", mock.url));
  await assert.rejects(talk.turn(), {
    code: "provider_rejected",
    hint: /set provider = "openai" in/,
  });
});

Deno.test("a run goes on after an overflow in words that we do not know", async () => {
  const calls = [{ name: "workspace_read", arguments: { path: "big.txt" } }];
  await using mock = mockChat((body) => {
    if (JSON.stringify(body).length > 20_000) return { fault: { status: 400, message: "E1210" } };
    return body.messages.filter(({ role }) => role === "tool").length < 3 ? { calls } : "done";
  });
  using p = researcherProject({
    local: { provider: "openai-chat", model: "m", base_url: mock.url },
  });
  p.write({
    "big.txt": "a line of words\n".repeat(500),
    ".ctx/agents/reader.toml":
      '[agent]\nname = "reader"\ntools = ["workspace.read"]\n[prompt]\nsystem = "Read."',
  });
  assert.equal((await p.json(ask("local").with(2, "reader"))).output, "done");
  assert.ok(mock.requests.some((body) => JSON.stringify(body).length > 20_000));
});

Deno.test("an unknown refusal is no overflow when there is little to shorten", async () => {
  await using mock = mockChat([{ calls: [search] }, { fault: { status: 400, message: "E1210" } }]);
  const talk = conversation(await modelAt("openai-chat", mock.url));
  await assert.rejects(talk.finish(), { code: "provider_rejected", message: /E1210/ });
});

Deno.test("anthropic: each model is told to think in a form that it takes", async () => {
  const cases = [
    ["haiku-4-5", "high", { type: "enabled", budget_tokens: 20_000 }],
    ["haiku-4-5", "none", { type: "disabled" }],
    ["sonnet-5-5", "high", { type: "adaptive" }, "high"],
    ["sonnet-5-5", "none", { type: "between_tools" }],
    ["opus-5-5", "none", undefined, "low"],
  ];
  for (const [name, reasoning_effort, thinking, effort] of cases) {
    await using mock = mockAnthropic(["done"]);
    const turn = async (model) => {
      await conversation(await modelAt("anthropic", mock.url, { model, reasoning_effort })).turn();
      return mock.requests.at(-1);
    };
    const sent = await turn(`claude-${name}`);
    assert.deepEqual([sent.thinking, sent.output_config?.effort, mock.refusals], [
      thinking,
      effort,
      [],
    ]);
    assert.equal(sent.max_tokens, name.startsWith("haiku") ? 64_000 : 128_000);
    assert.equal((await turn(`alias:${name}`)).thinking?.type, thinking?.type);
  }
});

Deno.test("anthropic: a limit that the server names is kept, and a shared window halves it", async () => {
  const refusals = [
    ["max_tokens: 128000 > 32000, which is the maximum allowed", [128_000, 32_000, 32_000]],
    ["input length and `max_tokens` exceed context limit: 150000 + N > 200000", [
      128_000,
      64_000,
      32_000,
      128_000,
      64_000,
      32_000,
    ]],
  ];
  for (const [message, limits] of refusals) {
    await using mock = mockAnthropic(({ max_tokens }) => ({
      text: "ok",
      fault: max_tokens > 32_000 ? { status: 400, message } : undefined,
    }));
    const model = await modelAt("anthropic", mock.url, { model: "claude-opus-9" });
    for (const _ of [1, 2]) await conversation(model).turn();
    assert.deepEqual(mock.requests.map(({ max_tokens }) => max_tokens), limits);
  }
});

Deno.test("anthropic: thinking that a new system prompt has voided is left out", async () => {
  await using mock = mockAnthropic([
    { reasoning: "old", calls: [search] },
    { reasoning: "new", calls: [search] },
    "done",
  ]);
  const talk = conversation(await modelAt("anthropic", mock.url));
  await talk.turn();
  talk.request.system = "Be briefer.";
  await talk.finish();
  assert.equal(mock.refusals.length, 1);
  assert.deepEqual(JSON.stringify(mock.requests.at(-1)).match(/"(old|new)"/g), ['"new"']);
});

Deno.test("keep-alives hold a response open while the model thinks, and silence does not", async () => {
  const starts = {
    anthropic: { type: "content_block_start", index: 0, content_block: { type: "thinking" } },
    openai: { type: "response.output_item.added", item: { type: "reasoning" } },
  };
  await Promise.all(
    Object.entries(starts).map(async ([provider, start]) => {
      let pings = 0;
      const bytes = (text) => new TextEncoder().encode(text);
      const ping = provider === "openai" ? ": alive\n\n" : frame({ type: "ping" });
      await using server = serve(() => {
        let timer;
        const body = new ReadableStream({
          start(stream) {
            stream.enqueue(bytes(frame(start)));
            timer = setInterval(
              () => pings < 30 && (pings++, stream.enqueue(bytes(ping))),
              40,
            );
          },
          cancel: () => clearInterval(timer),
        });
        return new Response(body, { headers: { "content-type": "text/event-stream" } });
      });
      const model = await modelAt(provider, urlOf(server), {
        idle_timeout_seconds: 0.6,
        max_retries: 0,
      });
      await assert.rejects(conversation(model).turn(), { message: /no content for 0.6 s/ });
      assert.equal(pings, 30);
    }),
  );
});
