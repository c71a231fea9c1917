// The parts that all remote providers share.
import assert from "node:assert/strict";
import { providerError } from "../../lib/models/remote/failures.ts";
import { RequestBody } from "../../lib/models/remote/request_body.ts";
import { messageParams } from "../../lib/models/anthropic/blocks.ts";
import { mockResponses } from "../support/mock_responses.ts";
import { conversation, modelAt, tool } from "./adapters.ts";

Deno.test("Retry-After is honoured as seconds, milliseconds or a date", async () => {
  const waits = [{ "retry-after": "0.05" }, { "retry-after-ms": "7", "retry-after": "9" }, {
    "retry-after": new Date(0).toUTCString(),
  }, { "retry-after": "3600" }];
  await using mock = mockResponses([{ fault: waits.map((headers) => ({ status: 429, headers })) }]);
  const talk = conversation(await modelAt("openai", mock.url));
  await assert.rejects(talk.turn(), { code: "provider_unavailable", message: /retry in 3600 s/ });
  assert.deepEqual(talk.retries.map(({ waitMs }) => waitMs), [50, 7, 0]);
});

Deno.test("a wait between attempts can be interrupted", async () => {
  await using mock = mockResponses([{ fault: { status: 503, headers: { "retry-after": "100" } } }]);
  const model = await modelAt("openai", mock.url);
  const controller = new AbortController();
  const options = { signal: controller.signal, onRetry: () => controller.abort("stop") };
  await assert.rejects(model.respond(conversation(model).request, options), (e) => e === "stop");
});

Deno.test("calls of one model that overlap each send their own request", async () => {
  await using mock = mockResponses((body) => ({ text: body.input[0].content, fault: [500] }));
  const model = await modelAt("openai", mock.url);
  const texts = ["a", "b", "c"].map((letter) => letter.repeat(100_000));
  const talks = texts.map((text) => conversation(model, { messages: [{ role: "user", text }] }));
  const responses = await Promise.all(talks.map((talk) => talk.turn()));
  assert.ok(responses.every(({ text }, n) => text === texts[n]));
});

Deno.test("a connection that drops is retried, and one that is refused names the server", async () => {
  const listener = Deno.listen({ hostname: "127.0.0.1", port: 0 });
  const url = `http://127.0.0.1:${listener.addr.port}`;
  const talk = conversation(await modelAt("openai", url, { max_retries: 1 }));
  const failed = talk.turn().catch((error) => error);
  {
    using connection = await listener.accept();
    listener.close();
    await connection.read(new Uint8Array(65_536));
    const head = "HTTP/1.1 200 OK\r\ntransfer-encoding: chunked\r\n\r\n";
    await connection.write(new TextEncoder().encode(`${head}ff\r\ndata: {`));
  }
  const { code, message, hint } = await failed;
  assert.equal(talk.retries.length, 1);
  assert.equal(code, "provider_unavailable");
  assert.match(message, /^cannot reach 127\.0\.0\.1:\d+: .*refused/i);
  assert.match(hint, /server is running/);
});

Deno.test("errors are sorted whatever their shape", () => {
  const server = { host: "h", table: "[models.m]", key: "sk-secret", keyEnv: "KEY" };
  const cases = [
    [400, [{ error: { message: "Please pass a valid API key" } }], "provider_auth"],
    [400, { error: { type: "exceed_context_size_error" } }, "context_overflow"],
    [400, { message: "This model's maximum context length is 9" }, "context_overflow"],
    [400, { error: { message: "Your credit balance is too low" } }, "provider_quota"],
    [429, { error: { code: "project_spend_limit_exceeded" } }, "provider_quota"],
    [429, { error: { code: "rate_limit_exceeded" } }, "provider_unavailable"],
    [404, { error: 'model "x" not found' }, "provider_rejected"],
    [
      400,
      { error: { message: "You have reached your specified API usage limits." } },
      "provider_quota",
    ],
    [502, { error: "request timeout exceeded" }, "provider_unavailable"],
    [400, { error: "max_tokens is too large: 99999" }, "provider_rejected"],
    [500, { error: "context deadline exceeded" }, "provider_unavailable"],
    [
      undefined,
      { message: "Too many tokens, please wait before trying again." },
      "provider_unavailable",
    ],
    [400, {
      error: {
        message: "Invalid value for temperature: more than 2",
        type: "invalid_request_error",
      },
    }, "provider_rejected"],
    [502, "<html>Bad gateway</html>", "provider_unavailable"],
    [undefined, { code: "invalid_prompt" }, "provider_rejected"],
    [undefined, { error: { code: 402 } }, "provider_quota"],
  ];
  const overflows = [
    "the prompt is longer than the context length currently available to the model",
    "The decoder prompt (length 9000) is longer than the maximum model length of 8192.",
    "Trying to keep the first 9000 tokens when context the overflows.",
    "The number of tokens to keep from the initial prompt is greater than the context length",
    "This model's maximum prompt length is 131072 but the request contains 140000 tokens.",
    "Input is too long for requested model.",
    "Please reduce the length of the messages or completion.",
    "Your request exceeded model token limit: 262144",
  ];
  for (const message of overflows) {
    for (const status of [400, 500, undefined]) {
      cases.push([status, { message }, "context_overflow"]);
    }
  }
  for (const [status, body, code] of cases) {
    const error = providerError(server, body, status && new Response(null, { status }));
    assert.equal(error.code, code, JSON.stringify(body));
  }
  assert.equal(providerError(server, "bad key\nsk-secret").message, "h failed: bad key [redacted]");
});

Deno.test("a base_url that is no API says so, and a redirect is not followed", async () => {
  await using elsewhere = mockResponses(["done"]);
  const answers = [
    [Response.redirect(`${elsewhere.url}/responses`, 307), /a redirect to http/],
    [new Response("<p>Hi", { headers: { "content-type": "text/html" } }), /no event stream/],
  ];
  for (const [answer, message] of answers) {
    await using server = Deno.serve(
      { hostname: "127.0.0.1", port: 0, onListen() {} },
      () => answer,
    );
    const talk = conversation(await modelAt("openai", `http://127.0.0.1:${server.addr.port}`));
    await assert.rejects(talk.turn(), { code: "provider_rejected", message, hint: /base_url/ });
  }
  assert.deepEqual(elsewhere.requests, []);
});

Deno.test("a body built on earlier ones equals one built afresh", () => {
  const dialect = {
    historyKey: "messages",
    entries: (...given) => messageParams(...given, {}),
    parameters: (_request, messages) => ({ messages, a: 1 }),
  };
  const call = (id) => ({ id, name: "a.b", arguments: "{}" });
  const result = (callId, text) => ({ role: "tool", callId, text, isError: false });
  const whole = [
    { role: "user", text: "é".repeat(50) },
    { role: "assistant", text: "", calls: [call("1"), call("2")] },
    result("1", "🙂".repeat(500)),
    result("2", "two"),
    { role: "user", text: "more" },
  ];
  const histories = whole.flatMap((_, n) => [
    whole.slice(0, n + 1),
    whole.with(n, { ...whole[n], text: "changed" }),
  ]);
  const requests = histories.flatMap((messages) =>
    [["a.b"], ["a.b", "a_b"]].map((names) => ({ messages, tools: names.map((name) => tool(name)) }))
  );
  const text = (body, request) => new TextDecoder().decode(body.encode(request).bytes);
  const reused = new RequestBody(dialect);
  for (const before of requests) {
    for (const request of requests) {
      reused.encode(before);
      const built = text(reused, request);
      assert.equal(built, text(new RequestBody(dialect), request));
      assert.equal(built, JSON.stringify(reused.encode(request).params));
    }
  }
});
