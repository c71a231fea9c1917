// What the lifecycle promises, whatever runs behind a tool.
import assert from "node:assert/strict";
import { CAPABILITIES } from "../../lib/config/capabilities.ts";
import { openWorkspace, ValidationError } from "../../lib/mod.ts";
import { agentProject, binding, call, locationsOf, together } from "../support/agents.ts";
import { snapshot, until } from "../support/project.ts";
import { BACKENDS, mcpAnswer } from "./backends.ts";

const SECRET = "contract-secret-value";
Deno.env.set("CTX_TEST_CONTRACT_TAG", SECRET);

function setUp(
  name,
  { tag = "fixed", calls = [{}], restrictions = {}, mode = "full", answer = (body) => body } = {},
) {
  const heard = [];
  const act = (body) => (heard.push(body), answer(body));
  let requests = 0;
  const stop = new AbortController();
  const witness = Deno.serve(
    { hostname: "127.0.0.1", port: 0, signal: stop.signal, onListen() {} },
    async (request) => {
      requests++;
      if (!request.url.endsWith("/mcp")) return new Response(await act(await request.text()));
      const reply = await mcpAnswer(await request.json(), ({ text, tag }) => act(`${text} ${tag}`));
      return reply ? Response.json(reply) : new Response(null, { status: 202 });
    },
  );
  const backend = BACKENDS[name](`http://127.0.0.1:${witness.addr.port}/`);
  const { names = { text: "text", tag: "tag" }, effects = () => heard } = backend;
  const spelled = (args) =>
    Object.fromEntries(Object.entries(args).map(([key, value]) => [names[key], value]));
  const turns = [
    together(...calls.map((args) => call("act", spelled({ text: "hello", ...args })))),
    "done",
  ];
  const p = agentProject({ a: { tools: ["act"], permissions: { mode }, turns } }, {
    config: backend.config,
    files: {
      ...backend.files,
      ...binding("act", backend.implementation, {
        ...backend.tables,
        fixed: spelled({ tag }),
        restrictions,
      }),
    },
  });
  const open = (options) => openWorkspace({ ...locationsOf(p), tools: backend.tools, ...options });
  return {
    p,
    open,
    spelled,
    effects: () => effects(p),
    requests: () => requests,
    async calls(options = { approve: ["act"] }, host) {
      const run = await open(host).run("a", "go", options);
      return open().inspect(run.id).tool_invocations;
    },
    [Symbol.dispose]() {
      stop.abort();
      p[Symbol.dispose]();
    },
  };
}

for (const name of Object.keys(BACKENDS)) {
  const test = (title, body) => Deno.test(`${name}: ${title}`, body);

  test("no approval gives what the agent or the host withholds", async () => {
    using narrow = setUp(name, { mode: "read-only" });
    await assert.rejects(narrow.calls(), ValidationError);
    using wide = setUp(name);
    const calls = await wide.calls({ approve: CAPABILITIES }, { policy: { deny: CAPABILITIES } });
    assert.ok(calls.every(({ status }) => status === "denied"));
    assert.deepEqual([...narrow.effects(), ...wide.effects()], []);
    assert.equal(narrow.requests() + wide.requests(), 0);
  });

  test("a fixed argument is applied and cannot be given, and the call keeps its binding's snapshot", async () => {
    using t = setUp(name, { calls: [{ tag: "mine" }, { text: 7 }, {}] });
    const [taken, mistyped, done] = await t.calls();
    assert.match(taken.output, /is fixed by the binding/);
    assert.match(mistyped.output, /invalid arguments/);
    assert.deepEqual(t.effects(), ["hello fixed"]);
    assert.deepEqual(done.arguments, t.spelled({ text: "hello", tag: "fixed" }));
    const [planned] = t.open().describe("a").tools;
    assert.deepEqual([done.binding.hash, done.binding.fixed, done.binding.implementation.id], [
      planned.hash,
      planned.fixed,
      planned.implementation,
    ]);
  });

  test("nothing happens before the approval is on disk, or after a denial", async () => {
    using t = setUp(name);
    const asked = [];
    const answering = (answer) => ({
      approvals(pending) {
        assert.equal(JSON.stringify(t.open().pending()), JSON.stringify([pending]));
        assert.deepEqual(t.effects(), []);
        asked.push(pending.tool);
        return pending.tool === "act" ? answer : true;
      },
    });
    assert.equal((await t.calls(answering(false)))[0].status, "denied");
    assert.equal((await t.calls(answering(true)))[0].status, "ok");
    assert.deepEqual([asked.filter((tool) => tool === "act").length, t.effects()], [2, [
      "hello fixed",
    ]]);
  });

  test("a paused call has its effect once, after an approval and a resume", async () => {
    using t = setUp(name);
    const { preparation } = t.open().describe("a").tools[0];
    const approve = preparation ? [preparation.name] : [];
    const paused = await t.open().run("a", "go", { approve, approvals: "pause" });
    assert.deepEqual([paused.pending.map(({ tool }) => tool), t.effects()], [["act"], []]);
    await t.p.ok(["agent", "approve", paused.id]);
    const { status } = await t.open().resume(paused.id, { approve, restartMcp: true });
    assert.deepEqual([status, t.effects()], ["completed", ["hello fixed"]]);
  });

  test("its result is cut at the binding's bound", async () => {
    using t = setUp(name, {
      restrictions: { max_output_bytes: 12 },
      answer: () => "é".repeat(100_000),
    });
    const [{ output, truncated }] = await t.calls();
    assert.ok(truncated && new TextEncoder().encode(output).length <= 12, output);
    assert.match(output, /^[^\ufffd]+\[cut\]$/);
  });

  test("a secret reaches the tool, and is stored only as a reference", async () => {
    using t = setUp(name, { tag: { env: "CTX_TEST_CONTRACT_TAG" } });
    const [{ arguments: args }] = await t.calls();
    assert.deepEqual([t.effects(), args], [
      [`hello ${SECRET}`],
      t.spelled({ text: "hello", tag: { env: "CTX_TEST_CONTRACT_TAG" } }),
    ]);
    assert.ok(!JSON.stringify(snapshot(t.p.stateDir)).includes(SECRET));
  });

  test("an interrupt stops the run, and the call never acts twice", async () => {
    using t = setUp(name, { answer: () => new Promise(() => {}) });
    const stop = new AbortController();
    // A write cannot be made to hang, so it is interrupted as it starts.
    const onEvent = ({ type }) => name === "worker" && type === "tool_started" && stop.abort();
    const running = t.open().run("a", "go", { approve: ["act"], signal: stop.signal, onEvent });
    await until(() => stop.signal.aborted || t.effects().length);
    stop.abort();
    const { id, status, pending } = await running;
    if (name === "worker") {
      // Its file tells that the write did not happen.
      assert.deepEqual([status, pending, t.effects().length], ["interrupted", [], 0]);
      assert.equal((await t.open().resume(id)).status, "completed");
      return assert.equal(t.effects().length, 1);
    }
    assert.deepEqual([status, pending.map(({ reason }) => reason)], ["interrupted", ["uncertain"]]);
    await assert.rejects(
      t.open().resume(id, { approve: ["act"], restartMcp: true }),
      /may or may not have had its effect/,
    );
    assert.equal(t.effects().length, 1);
  });
}
