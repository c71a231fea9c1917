// Traces over OTLP: of one run on request, and of every run by the global config.
import assert from "node:assert/strict";
import { flagsOf, runUnder } from "../ship/scoped.ts";
import { agentProject, call } from "../support/agents.ts";
import { mockChat } from "../support/mock_chat.ts";
import { batchProject, numbered, on, turnsOf } from "./support.ts";

const valueOf = (value) => value.arrayValue?.values.map(valueOf) ?? Object.values(value)[0];

/** A collector for OTLP's JSON that refuses what the protocol does not allow. */
function collector(answer = () => Response.json({})) {
  const [spans, requests] = [[], []];
  const server = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {} }, async (request) => {
    const text = await request.text();
    requests.push({ text, headers: Object.fromEntries(request.headers) });
    if (new URL(request.url).pathname !== "/v1/traces") return new Response("", { status: 404 });
    const sent = JSON.parse(text).resourceSpans.flatMap((it) => it.scopeSpans)
      .flatMap((it) => it.spans);
    for (const { attributes, ...span } of sent) {
      assert.match(`${span.traceId} ${span.spanId}`, /^[0-9a-f]{32} [0-9a-f]{16}$/);
      assert.ok(BigInt(span.endTimeUnixNano) >= BigInt(span.startTimeUnixNano));
      const pairs = attributes.map(({ key, value }) => [key, valueOf(value)]);
      spans.push({ ...span, ...Object.fromEntries(pairs) });
    }
    return answer(request);
  });
  const url = `http://127.0.0.1:${server.addr.port}`;
  return { url, spans, requests, [Symbol.asyncDispose]: () => server.shutdown() };
}

function traceAll(p, url, more = "") {
  Deno.mkdirSync(p.globalDir, { recursive: true });
  Deno.writeTextFileSync(`${p.globalDir}/config.toml`, `[trace]\nendpoint = "${url}"\n${more}`);
}

Deno.test("a delegating run is one trace, which holds no content unless asked", async () => {
  const usage = { input_tokens: 1000, output_tokens: 100 };
  const calls = [{ name: "agent_invoke", arguments: { agent: "helper", input: "PRIVATE task" } }];
  await using mock = mockChat((body) =>
    turnsOf(body) ? { text: "PRIVATE answer", usage } : { calls, usage }
  );
  await using otlp = collector();
  const read = (path) => call("workspace.read", { path });
  using p = agentProject({
    lead: {
      model: on(mock),
      tools: ["agent.invoke"],
      delegation: { allow: ["helper"] },
      permissions: { allow: ["read_only", "agent_delegate"] },
    },
    helper: {
      turns: [read("a.txt"), read("PRIVATE.txt"), call("PRIVATE_tool"), "ok"],
      tools: ["workspace.read"],
    },
  }, { files: { "a.txt": "PRIVATE file" } });
  const { id } = await p.json(["agent", "run", "lead", "PRIVATE input"]);
  p.env.OTEL_EXPORTER_OTLP_ENDPOINT = `${otlp.url}/`;
  p.env.OTEL_EXPORTER_OTLP_HEADERS = "authorization=Bearer%20k";
  const sent = await p.json(["agent", "trace", id.slice(0, 8)]);
  const spans = otlp.spans.splice(0);
  const parentOf = (span) => spans.find(({ spanId }) => spanId === span.parentSpanId);
  const chat = ["chat helper", "invoke_agent helper"];
  const tool = ["execute_tool workspace.read", "invoke_agent helper"];
  assert.deepEqual(spans.map((span) => [span.name, parentOf(span)?.name]), [
    ["invoke_agent lead", undefined],
    ["chat m", "invoke_agent lead"],
    ["invoke_agent helper", "invoke_agent lead"],
    ...[chat, tool, chat, tool, chat, ["execute_tool unknown", "invoke_agent helper"], chat],
    ["chat m", "invoke_agent lead"],
  ]);
  assert.deepEqual([...new Set(spans.map(({ traceId }) => traceId))], [sent.trace_id]);
  assert.deepEqual(
    ["provider.name", "usage.input_tokens", "conversation.id", "response.finish_reasons"]
      .map((name) => spans[1][`gen_ai.${name}`]),
    ["openai", 1000, id, ["tool_call"]],
  );
  assert.deepEqual([spans[4].status.code, spans[6].status.code], [undefined, 2]);
  assert.equal(otlp.requests[0].headers.authorization, "Bearer k");
  assert.doesNotMatch(otlp.requests[0].text, /PRIVATE/);

  await p.ok(["agent", "trace", id, "--content", "--endpoint", `${otlp.url}/v1/traces`]);
  assert.deepEqual(otlp.spans.map((it) => it.spanId), spans.map((it) => it.spanId));
  for (const text of ["input", "task", "file", "answer"]) {
    assert.ok(otlp.requests[1].text.includes(`PRIVATE ${text}`), text);
  }
});

Deno.test("trace fails with the cause unless the collector took every span", async () => {
  const answers = [
    new Response("", { status: 401 }),
    Response.json({ partialSuccess: { rejectedSpans: "1", errorMessage: "too old" } }),
  ];
  await using otlp = collector(() => answers.shift());
  using p = agentProject({ a: {} });
  const { id } = await p.go();
  const fault = async (code, ...flags) =>
    (await p.json(["agent", "trace", id, ...flags], { code })).error.message;
  assert.match(await fault(2), /no collector/);
  assert.match(await fault(2, "--endpoint", "collector:4318"), /not a plain URL/);
  assert.match(await fault(1, "--endpoint", otlp.url), /answered 401/);
  assert.match(await fault(1, "--endpoint", otlp.url), /rejected 1 span: too old/);
});

Deno.test("the global config traces every run, each step once, and a workspace's cannot", async () => {
  let fault = 401;
  await using mock = mockChat((body) =>
    turnsOf(body) ? { text: "ok", fault } : { calls: [{ name: "workspace_list", arguments: {} }] }
  );
  await using otlp = collector();
  using p = batchProject({ main: { model: on(mock), tools: ["workspace.list"] } }, numbered(5));
  traceAll(p, otlp.url);
  const names = () => otlp.spans.splice(0).map(({ name }) => name).filter((it) => / /.test(it));
  const { id } = await p.json(["agent", "run", "main", "go"], { code: 1 });
  assert.deepEqual(names(), [
    "invoke_agent main",
    "chat m",
    "execute_tool workspace.list",
    "chat m",
  ]);
  fault = undefined;
  await p.ok(["agent", "resume", id]);
  assert.deepEqual(names(), ["invoke_agent main", "chat m"]);

  await p.batch(["--config", ".ctx/config.toml"]);
  assert.deepEqual(
    otlp.spans.splice(0).flatMap((it) => it["ctx.batch.case"] ?? []).sort(),
    numbered(5).map(({ id }) => id),
  );
  await runUnder(p, await flagsOf(p));
  assert.equal(names().length, 4);

  p.write({ ".ctx/config.toml": `${p.read(".ctx/config.toml")}\n[trace]\ncontent = true\n` });
  const { error } = await p.json(["agent", "run", "main", "go"], { code: 2 });
  assert.match(error.message, /\[trace\] is the operator's to set/);
});

Deno.test("a collector that never answers, or is gone, costs a run only a warning", async () => {
  const released = Promise.withResolvers();
  using p = agentProject({ a: {} });
  const warning = async () => (await p.ok(["agent", "run", "a", "go"])).stderr;
  {
    await using otlp = collector(() => released.promise);
    traceAll(p, otlp.url);
    const said = await warning().finally(() => released.resolve(Response.json({})));
    assert.match(said, /a trace may be lost: .*did not answer in time/);
  }
  assert.match(await warning(), /a trace may be lost: cannot reach/);
});
