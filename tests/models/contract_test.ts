// What every remote adapter must do, against its strict mock.
import assert from "node:assert/strict";
import { ADAPTERS, conversation, modelAt, tool } from "./adapters.ts";

const search = { name: "project_search", arguments: { query: "naïve 検索 🙂" } };

for (const { provider, mock: serve } of ADAPTERS) {
  const test = (name, script, body, settings) =>
    Deno.test(`${provider}: ${name}`, async () => {
      await using mock = serve(script);
      const model = await modelAt(provider, mock.url, settings);
      await body(conversation(model), mock);
      assert.deepEqual(mock.refusals, []);
    });
  const usage = {
    input_tokens: 100,
    cached_input_tokens: 60,
    cache_write_tokens: 30,
    output_tokens: 7,
  };

  test("calls tools by their real names and streams the answer", [
    { text: "Looking.", calls: [search, search], usage },
    "Because of 検索 🙂, mostly.",
  ], async (talk, mock) => {
    const call = { name: "project.search", arguments: JSON.stringify(search.arguments) };
    assert.deepEqual(await talk.turn(), {
      text: "Looking.",
      calls: [{ id: "call_1_1", ...call }, { id: "call_1_2", ...call }],
      stop: "end",
      usage,
    });
    assert.equal((await talk.turn()).text, "Because of 検索 🙂, mostly.");
    assert.equal(talk.shown, "Because of 検索 🙂, mostly.");
    assert.equal(mock.headers[0].authorization, undefined);
    assert.doesNotMatch(JSON.stringify(mock.requests), /implementation/);
  });

  test("sends reasoning back in its place", [
    { reasoning: "first", text: "Looking.", calls: [search] },
    { calls: [search] },
    { reasoning: "third", calls: [search, search] },
    "done",
  ], async (talk, mock) => {
    await talk.finish();
    assert.match(JSON.stringify(mock.requests[3]), /first.*call_2_1.*third/);
  });

  test("shows the user's images and a tool's as images", [
    { calls: [search, search, search] },
    "done",
  ], async (talk, mock) => {
    const image = (data, mediaType = "image/png") => ({ type: "image", mediaType, data });
    const { messages } = talk.request;
    messages[0] = { role: "user", text: "", images: [image("AAAA")] };
    await talk.turn();
    messages[2] = {
      ...messages[2],
      text: "",
      images: [image("BBBB"), image("CCCC", "image/jpeg")],
    };
    messages[3] = { ...messages[3], images: [image("DDDD"), image("EEEE", "image/svg+xml")] };
    await talk.turn();
    const sent = JSON.stringify(mock.requests[1]);
    const shown = [...sent.matchAll(/(?:url":"data:image\/\w+;base64,|"data":")(\w+)/g)];
    assert.deepEqual(shown.map(([, data]) => data), ["AAAA", "BBBB", "CCCC", "DDDD"]);
    assert.match(sent, /image\/svg\+xml, which the model cannot be shown/);
  });

  for (const other of ADAPTERS) {
    test(`hands a conversation over to another model of ${other.provider}`, [
      { reasoning: "private", calls: [{ ...search, id: `functions.é:${"x".repeat(50)}` }] },
    ], async (talk) => {
      await talk.turn();
      await using next = other.mock([{}, "done"]);
      const model = await modelAt(other.provider, next.url, { model: "other" });
      assert.equal((await conversation(model, talk.request).turn()).text, "done");
      assert.doesNotMatch(JSON.stringify(next.requests), /private/);
    });
  }

  const garbage = [
    { name: "no such/tool!", arguments: '{"query": ' },
    { name: "", arguments: "[1]" },
    { name: "x".repeat(200), arguments: "", id: "y/".repeat(100) },
    { name: "project_search", arguments: `${'{"a":'.repeat(9000)}1${"}".repeat(9000)}` },
  ];
  test("replays whatever a model sent as a valid history", [
    { calls: garbage },
    { stop: "length" },
    "done",
  ], async (talk) => {
    const { calls } = await talk.turn();
    assert.deepEqual(calls.slice(0, 3).map((call) => [call.name, call.arguments]), [
      ["no such/tool!", '{"query": '],
      ["", "[1]"],
      ["x".repeat(200), "{}"],
    ]);
    talk.request.messages[2] = { ...talk.request.messages[2], text: "half \ud83d \\ud83d" };
    talk.request.messages[3] = { ...talk.request.messages[3], text: "", isError: true };
    assert.equal((await talk.turn()).text, "");
    talk.request.messages.push({ role: "user", text: "Go on." });
    assert.equal((await talk.turn()).text, "done");
  });

  test("replays a call under the id that the run gave it", [
    { reasoning: "hm", calls: [{ ...search, id: "same" }, { ...search, id: "same" }] },
    "done",
  ], async (talk, mock) => {
    await talk.turn();
    const [, asked, , second] = talk.request.messages;
    asked.calls[1].id = second.callId = "replaced";
    await talk.turn();
    assert.equal(JSON.stringify(mock.requests[1]).match(/"replaced"/g).length, 2);
  });

  test("keeps colliding and overlong tool names apart", (body) => ({
    calls: body.tools.map((offered) => ({ name: (offered.function ?? offered).name })),
  }), async (talk) => {
    const names = ["a.b", "a_b", "a.b.c", "a_b.c", "é", "è", "n".repeat(99), "n".repeat(98)];
    talk.request.tools = names.map((name) => tool(name));
    assert.deepEqual((await talk.turn()).calls.map(({ name }) => name), names);
    await talk.turn();
  });

  test("offers a tool whose schema has alternatives at its root", ["done"], async (talk, mock) => {
    const anyOf = [{ properties: { byName: {} } }, { properties: { byId: {} } }];
    talk.request.tools = [{ ...tool("find"), parameters: { type: "object", anyOf } }];
    await talk.turn();
    assert.match(JSON.stringify(mock.requests[0].tools), /"properties":{"byName":{},"byId":{}}/);
  });

  test("goes on after old results were shortened", [
    { reasoning: "first", calls: [search] },
    { reasoning: "second", calls: [search] },
    { reasoning: "third", calls: [search] },
    "done",
  ], async (talk, mock) => {
    await talk.turn();
    await talk.turn();
    const { messages } = talk.request;
    messages[2] = { ...messages[2], text: "a stub" };
    talk.request.rewrittenBefore = messages.length;
    await talk.finish();
    assert.match(JSON.stringify(mock.requests[3]), /a stub.*third/);
  });

  test("keeps nothing of a failed attempt", [
    { reasoning: "r", text: "Looking.", calls: [search], fault: ["cut", "error", 429, 500] },
    "done",
  ], async (talk, mock) => {
    const { text, calls } = await talk.turn();
    assert.deepEqual([text, talk.shown, calls.length], ["Looking.", "Looking.", 1]);
    assert.equal(talk.retries.length, 4);
    assert.match(talk.retries[1].reason, /Overloaded/);
    for (const request of mock.requests) assert.deepEqual(request, mock.requests[0]);
    await talk.turn();
  });

  test("gives up on a stream of keep-alives", [{ text: "Well", fault: "stall" }], async (talk) => {
    await assert.rejects(talk.turn(), {
      code: "provider_unavailable",
      message: /no content for 0.3 s/,
      hint: /idle_timeout_seconds/,
    });
  }, { idle_timeout_seconds: 0.3, max_retries: 0 });

  test("does not wait for a finished stream to close", [
    { text: "done", fault: "linger" },
  ], async (talk) => assert.equal((await talk.turn()).text, "done"));

  test("stops at once when aborted", [{ text: "Well, well", fault: "stall" }], async (talk) => {
    const signal = AbortSignal.timeout(100);
    await assert.rejects(talk.turn(signal), (error) => error === signal.reason);
    assert.deepEqual(talk.retries, []);
  });

  for (const stop of ["length", "refusal"]) {
    test(`runs no call after ${stop}`, [{ text: "I", calls: [search], stop }], async (talk) => {
      const response = await talk.turn();
      assert.deepEqual([response.stop, response.text, response.calls], [stop, "I", []]);
    });
  }

  const finalFaults = [
    ["quota", "provider_quota"],
    ["overflow", "context_overflow"],
    [401, "provider_auth"],
    [400, "provider_rejected"],
    [404, "provider_rejected"],
  ];
  for (const [fault, code] of finalFaults) {
    test(`does not retry ${fault}`, [{ fault }], async (talk, mock) => {
      await assert.rejects(talk.turn(), { code, message: /answered 4\d\d: \w+/, hint: /\w/ });
      assert.equal(mock.requests.length, 1);
    });
  }

  const brokenOff = {
    "an abnormal ending": { text: "There are three faults. First,", stop: "network_error" },
    "an abnormal ending after a call": { calls: [search], stop: "insufficient_system_resource" },
    "no content": {},
    "only reasoning and blanks": { reasoning: "hm", text: "\n\n" },
  };
  for (const [what, turn] of Object.entries(brokenOff)) {
    test(`retries, then fails, after ${what}`, [turn], async (talk, mock) => {
      await assert.rejects(talk.turn(), {
        code: "provider_unavailable",
        message: new RegExp(turn.stop ?? "no content"),
      });
      assert.equal(mock.requests.length, 2);
    }, { max_retries: 1 });
  }

  const limitOf = (body) => body.max_output_tokens ?? body.max_tokens;
  test(
    "asks for the lower of its own and the request's output limit",
    () => "ok",
    async (talk, mock) => {
      for (const maxOutputTokens of [undefined, 100, 9000]) {
        talk.request = {
          ...talk.request,
          messages: talk.request.messages.slice(0, 1),
          maxOutputTokens,
        };
        await talk.turn();
      }
      assert.deepEqual(mock.requests.map(limitOf), [500, 100, 500]);
    },
    { max_output_tokens: 500 },
  );

  const tooLarge = { status: 400, message: "max_tokens is too large: at most 32768 are supported" };
  test("takes a budget that leaves more than the model can write", (body) => ({
    text: "done",
    fault: limitOf(body) > 32_768 ? tooLarge : undefined,
  }), async (talk) => {
    talk.request.maxOutputTokens = 900_000;
    assert.equal((await talk.turn()).text, "done");
  }, { max_retries: 0 });

  test("says what to do about a retired model", [{
    fault: { status: 404, code: "model_not_found", message: "The model `m` has been deprecated." },
  }], async (talk) => {
    await assert.rejects(talk.turn(), { hint: /"m" is retired.*set model in \[models.test\]/ });
  });

  test("bounds its retries", [{ fault: 503 }], async (talk, mock) => {
    await assert.rejects(talk.turn(), { code: "provider_unavailable", message: /tried 3 times/ });
    assert.equal(mock.requests.length, 3);
  }, { max_retries: 2 });
}
