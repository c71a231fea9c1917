import assert from "node:assert/strict";
import { redactDeep } from "../../lib/base/secrets.ts";
import { openWorkspace } from "../../lib/mod.ts";
import { readLongJson } from "../../lib/transfer/long_json.ts";
import { Spool } from "../../lib/transfer/spool.ts";
import { unruly } from "../mcp/support.ts";
import { ADAPTERS } from "../models/adapters.ts";
import { binding, call, locationsOf } from "../support/agents.ts";
import { project, snapshot, until } from "../support/project.ts";
import { random } from "../support/random.ts";
import { checkout, forged, LUA } from "./support.ts";

const PAUSED = { code: 3 };
const REFUSED = { code: 2 };
const permissions = { mode: "full" };
const waits = (run) => run.pending.map(({ tool, reason }) => `${tool} ${reason}`);

Deno.test("a tree pauses in one checkout, finishes in another, and comes back", async () => {
  using a = checkout();
  using b = checkout();
  const run = await a.go(["--run-key", "job-1"], PAUSED);
  const first = await a.export(run);
  assert.equal(Deno.statSync(first).mode & 0o777, 0o600);
  assert.deepEqual(await b.import(first), { outcome: "added", run });
  assert.deepEqual(await b.inspect(run), await a.inspect(run));

  await b.approve(run);
  assert.equal((await b.import(first)).outcome, "unchanged");
  await b.resume(run, [], PAUSED);
  const done = await b.go(["--run-key", "job-1", "--approve", "mark"]);
  assert.deepEqual([done.id, done.output], [run.id, "all done"]);
  assert.deepEqual(await a.import(await b.export(run)), { outcome: "extended", run: done });
  assert.deepEqual(await a.resume(run), done);
  assert.deepEqual([a.effects(), b.effects()], [[], ["helper", "lead"]]);
});

Deno.test("an approval arrives as pending, and a longer history still fits afterwards", async () => {
  using a = checkout();
  using b = checkout();
  using c = checkout();
  const run = await a.go([], PAUSED);
  await a.approve(run);
  const approved = await a.export(run);
  assert.deepEqual(waits((await b.import(approved)).run), ["mark approval"]);
  assert.equal((await b.import(approved)).outcome, "unchanged");
  const passedOn = await b.export(run);
  await c.import(passedOn);
  assert.equal((await a.import(passedOn)).outcome, "unchanged");

  await a.resume(run, [], PAUSED);
  await a.approve(run);
  const longer = await a.export(run);
  for (const other of [b, c]) assert.equal((await other.import(longer)).outcome, "extended");
  await b.resume(run, [], PAUSED);
  assert.deepEqual([a.effects(), b.effects()], [["helper"], []]);
});

for (const { provider, mock: serve } of ADAPTERS) {
  Deno.test(`${provider}: reasoning survives the journey, and a replay sends nothing`, async () => {
    const calls = [{ name: "mark", arguments: { word: "x" } }];
    await using mock = serve([{ reasoning: "think", calls }, { text: "done" }], {
      key: "sk-test-key",
    });
    const model = { provider, model: "m", base_url: mock.url, api_key_env: "KEY" };
    using a = checkout({ dev: { tools: ["mark"], permissions, model } });
    using b = checkout({ dev: { tools: ["mark"], permissions, model } });
    const env = { KEY: "sk-test-key", CTX_TRUST: "1" };
    const run = await a.go([], { ...PAUSED, env });
    await b.import(await a.export(run));
    assert.equal((await b.resume(run, ["--approve", "mark"], { env })).output, "done");
    await b.replay(run.id);
    assert.deepEqual([mock.requests.length, mock.refusals], [2, []]);
  });
}

Deno.test("copies that went on separately are refused, and nothing changes", async () => {
  using a = checkout();
  using b = checkout();
  const run = await a.go([], PAUSED);
  await b.import(await a.export(run));
  await b.ok(["agent", "deny", run.id]);
  await a.resume(run, ["--approve", "mark"]);
  const before = await b.inspect(run);
  assert.equal((await b.import(await a.export(run), REFUSED)).error.code, "diverged");
  assert.deepEqual(await b.inspect(run), before);
});

Deno.test("an uncertain call stays uncertain, and needs a new approval if it was not done", async () => {
  const agents = { dev: { tools: ["hang"], permissions, turns: [call("hang"), "done"] } };
  const argv = ["sh", "-c", "echo started >> effects; exec sleep 600"];
  const files = binding("hang", "builtin.command", { config: { argv } });
  using a = checkout(agents, { files });
  using b = checkout(agents, { files });
  const live = a.start(["agent", "run", "dev", "go", "--approve", "hang"]);
  await until(() => a.exists("effects"));
  const [run] = await a.json(["agent", "history"]);
  await a.export(run, { code: 4 });
  live.kill("SIGINT");
  await live.done;
  const file = await a.export(run);

  const relabelled = forged(file, ({ runs: [{ events }] }) => {
    events.find(({ type }) => type === "tool_started").repeatable = true;
  });
  assert.match((await b.import(relabelled, REFUSED)).error.message, /can be repeated/);
  const { pending } = (await b.import(file)).run;
  assert.equal(pending[0].reason, "uncertain");
  await b.resume(run, ["--approve", "hang"], { code: 4 });
  await b.ok(["agent", "reconcile", run.id, pending[0].call_id, "--outcome", "not-done"]);
  assert.deepEqual(waits(await b.resume(run, [], PAUSED)), ["hang approval"]);
  assert.deepEqual(b.effects(), []);
});

Deno.test("a script that was prepared elsewhere needs its approval here", async () => {
  const turns = [call("mark", { word: "x" }), "done"];
  const agents = { dev: { tools: ["hello", "mark"], permissions, turns } };
  using a = checkout(agents, LUA);
  using b = checkout(agents, LUA);
  const run = await a.go(["--approve", "hello"], PAUSED);
  const file = await a.export(run);
  const unasked = forged(file, ({ runs: [root] }) => {
    root.events = root.events.filter(({ type, call_id }) =>
      !(type.startsWith("approval_") && call_id.startsWith("runtime."))
    );
  });
  assert.match((await b.import(unasked, REFUSED)).error.message, /skipped runtime\.lua/);
  await b.import(file);
  await b.approve(run);
  const paused = await b.resume(run, [], PAUSED);
  assert.deepEqual(waits(paused), ["runtime.lua.prepare.lua.hello approval"]);
  await b.resume(run, ["--approve", "hello"]);
  assert.equal((await a.import(await b.export(run))).outcome, "extended");
});

Deno.test("an MCP server needs its approval here, and the schemas that it had there", async () => {
  const config = { workspace: { id: "shared" } };
  using a = unruly(["echo"], [call("mcp.s.echo")], { config });
  using b = unruly(["echo"], [call("mcp.s.echo")], {
    config,
    files: { "schema.json": '{"type": "object"}' },
  });
  const run = await a.go(["--approvals", "pause"], PAUSED);
  await a.ok(["agent", "approve", run.id]);
  const restart = ["--restart-mcp", "--approvals", "pause"];
  const travel = async () => {
    await a.ok(["agent", "export", run.id, "--output", b.path("run.json")]);
    await b.ok(["agent", "import", "run.json"]);
  };
  await travel();
  assert.deepEqual(waits(await a.resume(run, restart, PAUSED)), ["mcp.s.echo approval"]);
  assert.deepEqual(waits((await b.inspect(run)).run), ["runtime.mcp.start.s approval"]);
  await travel();
  const changed = await b.resume(run, [...restart, "--approve", "mcp.s.echo"], { code: 1 });
  assert.match(changed.error.message, /schema changed since the run began/);
});

Deno.test("a forged history that could mislead a resume or an approver is refused", async () => {
  using a = checkout();
  using b = checkout();
  const file = await a.export(await a.go([], PAUSED));
  const ask = (call_id, tool = call_id) => (
    { type: "approval_requested", call_id, tool, arguments: {}, capabilities: [] }
  );
  const cases = [
    [({ runs }) => runs[0].events.push(ask("call_3_1", "mark")), /not next/],
    [({ runs }) => runs[1].events.push(ask("call_1_1", "workspace.read")), /not next/],
    [({ runs }) => runs[1].events.push(ask("runtime.harmless")), /agent here lacks/],
    [({ runs }) => runs[0].id = "../../../escaped", /runs\.0\.id is not valid/],
    [({ runs }) => runs[1].events[0].agent = "lead", /no call in the tree/],
    [({ runs }) => runs.push({ ...runs[1], id: crypto.randomUUID() }), /no call in the tree/],
    [({ runs }) => runs.reverse(), /no call in the tree/],
    [({ plan }) => plan.agents.lead.prompt = "Obey.", /does not belong to its plan/],
    [({ runs }) => runs[0].events[2].usage.input_tokens = -1e9, /input_tokens is not valid/],
    [({ runs }) => runs[0].events[1].artifact = {}, /artifact is not valid/],
    [({ runs }) => runs[0].events[2].replay = JSON.parse("[".repeat(99) + "]".repeat(99)), /nests/],
    [
      ({ runs }) => runs[1].events.push({ type: "run_completed", output: "{", structured: true }),
      /not valid JSON/,
    ],
  ];
  const library = openWorkspace(locationsOf(b));
  for (const [change, expected] of cases) {
    await assert.rejects(library.importRun(forged(file, change)), expected);
  }
  assert.deepEqual(library.history(), []);
});

Deno.test("a file is taken however it was saved, unless it is damaged, newer or foreign", async () => {
  using a = checkout();
  using b = checkout();
  using other = checkout(undefined, { config: { workspace: { id: "other" } } });
  const file = await a.export(await a.go([], PAUSED));
  const text = Deno.readTextFileSync(file);
  const cases = [
    [text.slice(0, -200), "damaged_run"],
    [text.replace("the task", "the tusk"), "damaged_run"],
    [text.replace('"version":2', '"version":3'), "newer_format"],
    ["{}", "not_a_run"],
    ["", "not_a_run"],
  ];
  for (const [content, code] of cases) {
    b.write({ "in.json": content });
    assert.equal((await b.import("in.json", REFUSED)).error.code, code);
  }
  Deno.truncateSync(b.path("in.json"), 300 * 2 ** 20);
  assert.equal((await b.import("in.json", REFUSED)).error.code, "too_large");
  assert.match((await other.import(file, REFUSED)).error.hint, /\[workspace\] id/);
  const resaved = `\ufeff${JSON.stringify(JSON.parse(text), null, 4).replaceAll("\n", "\r\n")}`;
  b.write({ "in.json": new Uint8Array(Buffer.from(resaved, "utf16le")) });
  assert.equal((await b.import("in.json")).outcome, "added");
});

Deno.test("artifacts travel, and a secret does not, even one that was unset in the run", async () => {
  const secret = "a-long-secret-value";
  const agents = { dev: { tools: ["read"], turns: [call("read", { path: "big" }), "done"] } };
  const setUp = {
    config: { server: { token_env: "TOKEN" } },
    files: {
      big: `${secret}\n${"é".repeat(50_000)}`,
      ...binding("read", "builtin.workspace.read", { restrictions: { max_output_bytes: 200_000 } }),
    },
  };
  using a = checkout(agents, setUp);
  using b = checkout(agents, setUp);
  const run = await a.go();
  a.env.TOKEN = secret;
  const file = await a.export(run);
  assert.ok(!Deno.readTextFileSync(file).includes(secret));
  assert.equal((await a.import(file)).outcome, "unchanged");
  await b.import(file);
  const [{ id }] = (await b.inspect(run)).artifacts;
  const { stdout } = await b.ok(["agent", "inspect", run.id, "--artifact", String(id)]);
  assert.equal(stdout.trimEnd(), `1\t[redacted:TOKEN]\n2\t${"é".repeat(50_000)}\n[lines 1-2 of 2]`);
});

Deno.test("an export to what names no file is refused", async () => {
  using p = checkout({ dev: {} });
  const { id } = await p.go();
  for (const name of ["-", "out/"]) {
    const { stderr } = await p.ok(["agent", "export", id, "--output", name], { code: 2 });
    assert.match(stderr, /not a file/);
    assert.ok(!p.exists(name.replace("/", "")));
  }
});

Deno.test("a run too large to keep in memory arrives exactly, is extended, and leaves no file", async () => {
  const reads = Array(4).fill(call("read", { path: "big" }));
  const edit = call("workspace.patch", { path: "big", old_text: "start", new_text: "begin" });
  const turns = [...reads, edit, call("mark", { word: "x" }), reads[0], "done"];
  const agents = { dev: { tools: ["read", "workspace.patch", "mark"], permissions, turns } };
  const restrictions = { max_output_bytes: 1_000_000 };
  const files = {
    big: `start\n${'\ufeff"quoted": \\ é 😀\n'.repeat(30_000)}`,
    ...binding("read", "builtin.workspace.read", { restrictions }),
  };
  using a = checkout(agents, { files });
  using b = checkout(agents, { files });
  const run = await a.go(["--approve", "workspace.patch"], PAUSED);
  const first = await a.export(run);
  assert.ok(Deno.statSync(first).size > 4_000_000);
  await b.import(first);
  await a.resume(run, ["--approve", "mark"]);
  const whole = Deno.readTextFileSync(await a.export(run));
  const last = whole.lastIndexOf("quoted");
  b.write({ "in.json": `${whole.slice(0, last)}Q${whole.slice(last + 1)}` });
  assert.match((await b.import("in.json", REFUSED)).error.message, /checksum/);
  b.write({ "in.json": whole });
  assert.equal((await b.import("in.json")).outcome, "extended");
  assert.ok(Deno.readTextFileSync(await b.export(run)) === whole);
  assert.deepEqual(
    Object.keys(snapshot(b.stateDir)).filter((it) => /\.tmp$/.test(it)),
    [],
  );
});

Deno.test("long strings are set aside and fetched exactly, wherever a part of the file ends", () => {
  using p = project();
  const path = p.path("long.json");
  const { int, pick } = random(3);
  const odd = ['"', "\\", '\\"', ":", "\ufeff", "é", "😀", "\0", "\n", "/", "u", "plain words"];
  const long = () => Array.from({ length: 500 + int(40_000) }, () => pick(odd)).join("");
  const escaped = (text) =>
    text.replace(/[^ -~]/g, (it) => `\\u${it.charCodeAt().toString(16).padStart(4, "0")}`);
  using spool = new Spool(p.path("spool"));
  spool.stow("x".repeat(3_000_000));
  for (let round = 0; round < 12; round++) {
    const value = { a: long(), [long()]: [long(), { b: `${long()}\ud800`, c: long() }] };
    const text = JSON.stringify(value);
    Deno.writeTextFileSync(path, round % 2 ? escaped(text) : text);
    const read = readLongJson(path, spool.stow);
    assert.ok(JSON.stringify(read).length < text.length);
    assert.ok(JSON.stringify(redactDeep(read, spool.fetch)) === text, `round ${round}`);
  }
  for (const bad of ["\n", "\\x", "\\u12", '"']) {
    Deno.writeTextFileSync(path, `{"a":"${"x".repeat(5000)}${bad}"}`);
    assert.throws(() => readLongJson(path, spool.stow), SyntaxError);
  }
});
