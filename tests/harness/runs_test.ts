import assert from "node:assert/strict";
import { selectEntries } from "../../hooks/inject-harness.mjs";
import { agentProject, binding, call } from "../support/agents.ts";
import { mockResponses } from "../support/mock_responses.ts";
import { snapshot } from "../support/project.ts";
import { create, filler, GLOBAL, LOCAL, stateOf, withHarness } from "./support.ts";

const LESSON = { summary: "learned", edits: [create("prompt", "verify", "Verify every case.")] };
const WRITER = { tools: ["harness.refine"], permissions: { mode: "workspace-write" } };
const APPROVE = ["--approve", "workspace_write"];

const served = (mock) => ({
  provider: "openai",
  model: "m",
  base_url: mock.url,
  api_key_env: "KEY",
});
const refining = (args = LESSON) => ({ calls: [{ name: "harness_refine", arguments: args }] });

function agents(...args) {
  const p = withHarness(agentProject(...args));
  Object.assign(p.env, { KEY: "sk-a-secret-of-some-length", CTX_TRUST: "1" });
  return p;
}

/** How each call of a run of the first agent ended. */
async function results(p, flags) {
  const { events } = await p.inspect(await p.go(flags));
  return events.filter(({ type }) => type === "tool_finished").map(({ output }) => output);
}

Deno.test("one run refines, and the next run's request holds what it learned", async () => {
  await using mock = mockResponses([refining(), "done"]);
  using p = agents({
    learner: { ...WRITER, model: served(mock), harness: { scopes: ["local"] } },
    plain: { model: served(mock) },
  }, { files: { "sub/keep": "", [GLOBAL]: stateOf([{ id: "g", content: "not asked for" }]) } });
  const first = await p.go(APPROVE, { cwd: p.path("sub") });
  assert.equal(p.state().refinements[0].run_id, first.id);
  const promptOf = (request) => request.instructions.split("\n\nToday: ")[0];
  assert.deepEqual(mock.requests.map(promptOf), ["Do the task.", "Do the task."]);

  await p.go(APPROVE);
  const selection = selectEntries([{ scope: "local", state: p.state() }], "the task");
  assert.match(selection, /Verify every case\./);
  assert.equal(promptOf(mock.requests[2]), `Do the task.\n\n${selection}`);
  assert.deepEqual(mock.requests[2].tools, mock.requests[0].tools);
  await p.ok(["agent", "run", "plain", "the task"]);
  assert.equal(promptOf(mock.requests.at(-1)), "Do the task.");
});

Deno.test("the entries are pinned and redacted, and the approval shows a diff", async () => {
  const edit = { action: "update", kind: "memory", id: "m", content: "second" };
  await using mock = mockResponses([refining({ summary: "s", edits: [edit] }), "done"]);
  using p = agents({
    a: { ...WRITER, model: served(mock), harness: { scopes: ["local", "global"] } },
  });
  await p.harness.createMemory("m", `the key is ${p.env.KEY}`);
  const run = await p.go([], { code: 3 });
  const { diff } = (await p.inspect(run)).events.find((event) => event.diff);
  assert.match(diff, /^--- local\/memory\/m\n[^]*\n-the key is \[redacted:KEY\]\n[^]*\n\+second$/);
  assert.deepEqual(p.state().refinements, []);

  await p.harness.createPrompt("later", "added meanwhile");
  await p.ok(["agent", "approve", run.id]);
  assert.equal((await p.resume(run)).status, "completed");
  assert.match(mock.requests[0].instructions, /the key is \[redacted:KEY\]/);
  assert.equal(mock.requests[1].instructions, mock.requests[0].instructions);
  assert.equal(p.state().entries.memory.m.content, "second");
  assert.ok(!Object.values(snapshot(p.stateDir)).join().includes(p.env.KEY));
});

Deno.test("an approval is asked again when the entry changed under it", async () => {
  const edits = [{ action: "delete", kind: "memory", id: "m" }];
  using p = agents({
    a: { ...WRITER, turns: [call("harness.refine", { summary: "s", edits }), "ok"] },
  });
  await p.harness.createMemory("m", "stale");
  const run = await p.go([], { code: 3 });
  await p.ok(["agent", "approve", run.id]);
  await p.harness.update("memory", "m", { content: "precious" });
  await p.resume(run, [], { code: 3 });
  assert.equal(p.state().entries.memory.m.content, "precious");
});

Deno.test("a child gets its own scopes, selected for its own input", async () => {
  await using mock = mockResponses(["done"]);
  using p = agents({
    parent: {
      tools: ["agent.invoke"],
      delegation: { allow: ["child"] },
      turns: [call("agent.invoke", { agent: "child", input: "fix kafka" }), "ok"],
    },
    child: { model: served(mock), harness: { scopes: ["global"] } },
  }, { files: { [GLOBAL]: stateOf([{ id: "k", content: "Kafka needs TLS." }, ...filler(500)]) } });
  const { events } = await p.inspect(await p.go());
  assert.equal(events[0].harness, undefined);
  assert.match(mock.requests[0].instructions, /Kafka needs TLS[^]*of 501 entries omitted/);
});

Deno.test("the global scope needs external_side_effect, however it is named", async () => {
  const turns = [
    call("harness.refine", { ...LESSON, scope: "global" }),
    call("harness.refine", {
      summary: "s",
      edits: [create("memory", "t", "c", { id: "global:t" })],
    }),
    "done",
  ];
  using p = agents({
    a: { ...WRITER, turns },
    full: { ...WRITER, permissions: { mode: "full" }, turns },
  });
  const [named, prefixed] = await results(p, [...APPROVE, "--approve", "harness.refine"]);
  assert.match(named, /^denied: .*external_side_effect/);
  assert.match(prefixed, /^error: an id starts with "global:"/);
  const run = await p.json(["agent", "run", "full", "go", ...APPROVE], { code: 3 });
  assert.ok(!p.exists(GLOBAL) && !p.exists(LOCAL));
  await p.resume(run, [...APPROVE, "--approve", "external_side_effect"]);
  assert.deepEqual(Object.keys(p.state(GLOBAL).entries.prompt), ["verify"]);
  assert.deepEqual(p.state(GLOBAL).entries.memory, {});
});

Deno.test("a repository's symlink cannot turn the local scope into the global one", async () => {
  using p = agents({
    a: { ...WRITER, turns: [call("harness.refine", LESSON), "done"] },
    reader: { harness: { scopes: ["local"] } },
  }, { files: { [GLOBAL]: stateOf([]), ".rlm-mcp/keep": "" } });
  Deno.symlinkSync(p.path(`${GLOBAL}/..`), p.path(".rlm-mcp/harness"));
  assert.match((await results(p, APPROVE))[0], /^error: a symlink/);
  assert.equal(p.read(GLOBAL), stateOf([]));
  assert.match((await p.ok(["agent", "run", "reader", "go"], { code: 1 })).stderr, /a symlink/);
});

Deno.test("get_state reads without approval, in pages, within a binding's scopes", async () => {
  const restrictions = { scopes: ["local"], max_output_bytes: 200 };
  using p = agents({
    a: {
      tools: ["harness.get_state", "notes"],
      turns: [
        call("harness.get_state", { scope: "global" }),
        call("notes", { scope: "global" }),
        call("notes"),
        call("notes", { offset: 100 }),
        "done",
      ],
    },
  }, { files: binding("notes", "builtin.harness.get_state", { restrictions }) });
  await p.harness.createMemory("g", "everywhere", { scope: "global" });
  await p.harness.createMemory("l", "here");
  const [global, refused, first, second] = await results(p);
  assert.deepEqual(JSON.parse(global), p.state(GLOBAL));
  assert.match(refused, /^error: invalid arguments: scope/);
  const whole = JSON.stringify(p.state());
  assert.ok(
    first.startsWith(`${whole.slice(0, 100)}\n[cut:`) && second.startsWith(whole.slice(100, 200)),
  );
});

Deno.test("static commands show the folders, which stay out of the plan's identity", async () => {
  using p = agents({ a: { ...WRITER, harness: { scopes: ["global"] } } });
  const env = { CONTINUAL_HARNESS_DIR: p.path("l"), CONTINUAL_HARNESS_GLOBAL_DIR: p.path("g") };
  const { supervisor, tools } = await p.json(["agent", "permissions", "a"], { env });
  const has = (grants, kind, name) =>
    grants.some((it) => it.kind === kind && it.target === p.path(name));
  assert.ok(has(supervisor, "read", "g") && has(tools[0].grants.supervisor, "write", "l"));
  const hash = async (env) => (await p.json(["agent", "show", "a"], { env })).hash;
  assert.equal(await hash(env), await hash({}));
});

Deno.test("a damaged harness stops a run that asks for it before it starts", async () => {
  using p = agents({ a: { harness: { scopes: ["local"] } } }, { files: { [LOCAL]: "{" } });
  assert.equal((await p.go([], { code: 1 })).error.code, "harness_damaged");
});
