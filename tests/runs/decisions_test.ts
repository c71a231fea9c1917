// What happens is what was approved, and no decision is lost.
import assert from "node:assert/strict";
import { join } from "node:path";
import { approvalStep } from "../../lib/core/approval.ts";
import { openWorkspace } from "../../lib/mod.ts";
import { agentProject, binding, call, locationsOf } from "../support/agents.ts";
import { mockResponses } from "../support/mock_responses.ts";
import { CTX_BIN, until } from "../support/project.ts";

const permissions = { mode: "full" };
const PATCH = call("workspace.patch", { path: "c.js", old_text: "= 3", new_text: "= 5" });
const WRITE = call("workspace.write", { path: "c.js", content: "n = 5\n" });
const SCRIPT = call("deploy");

const actor = (turn, agent) =>
  agentProject({
    a: {
      tools: ["workspace.patch", "workspace.write", "harness.refine", "deploy"],
      permissions,
      turns: [turn, "done"],
      ...agent,
    },
  }, {
    files: {
      "c.js": "n = 3\n",
      "deploy.sh": "touch shown\n",
      ...binding("deploy", "builtin.command", {
        config: { argv: ["sh", "deploy.sh"] },
      }),
    },
  });

/** Starts a run that waits at its first approval. */
async function waiting(p) {
  const live = p.start(["agent", "run", "a", "go", "--approvals", "wait", "--json"]);
  await until(() => live.stderr.includes("Waiting for a decision"));
  const [{ run_id: id }] = await p.json(["agent", "approvals"]);
  return { id, live };
}

Deno.test("an edit whose lines change before the yes is asked again, live or resumed", async () => {
  for (const turn of [PATCH, WRITE]) {
    using p = actor(turn);
    const run = await waiting(p);
    p.write({ "c.js": "n = 30\n" });
    await p.ok(["agent", "approve", run.id]);
    const again = await until(async () => (await p.json(["agent", "approvals"]))[0]);
    assert.match(again.diff, /^-n = 30$/m);
    assert.equal(p.read("c.js"), "n = 30\n");

    run.live.kill("SIGINT");
    await run.live.done;
    await p.ok(["agent", "approve", run.id]);
    p.write({ "c.js": "n = 31\n" });
    assert.match((await p.resume(run, [], { code: 3 })).pending[0].diff, /^-n = 31$/m);
    assert.equal(p.read("c.js"), "n = 31\n");
    await p.ok(["agent", "approve", run.id]);
    await p.resume(run);
    assert.equal(p.read("c.js"), turn === PATCH ? "n = 51\n" : "n = 5\n");
  }
});

Deno.test("a script that changes before the yes does not run", async () => {
  using p = actor(SCRIPT);
  const run = await waiting(p);
  p.write({ "deploy.sh": "touch other\n" });
  await p.ok(["agent", "approve", run.id]);
  await run.live.done;
  assert.match((await p.inspect(run)).tool_invocations[0].output, /deploy\.sh changed/);
  assert.deepEqual([p.exists("shown"), p.exists("other")], [false, false]);
});

Deno.test("a harness entry that changes before the yes is asked again", async () => {
  const entry = { kind: "memory", id: "m", title: "m" };
  const refine = (action, content) =>
    call("harness.refine", { summary: "s", edits: [{ ...entry, action, content }] });
  using p = actor();
  const play = (turn) => p.write({ ".ctx/a.json": JSON.stringify([turn, "done"]) });
  play(refine("create", "first"));
  await p.go(["--approve", "harness.refine"]);
  play(refine("update", "the model's"));
  const run = await waiting(p);
  play(refine("update", "a person's"));
  await p.go(["--approve", "harness.refine"]);
  await p.ok(["agent", "approve", run.id]);
  const again = await until(async () => (await p.json(["agent", "approvals"]))[0]);
  assert.match(again.diff, /^-a person's$/m);
  await p.ok(["agent", "deny", run.id]);
  assert.equal((await run.live.done).code, 0);
  assert.match((await p.ok(["harness", "overview"])).stdout, /a person's/);
});

Deno.test("a denial's reason reaches the model whatever has changed since", async () => {
  const changes = [
    (p) => p.write({ "c.js": "n = 30\n" }),
    (p) => p.write({ "c.js": "three\n" }),
    (p) => Deno.removeSync(p.path("c.js")),
    (p) => p.write({ [join(p.globalDir, "config.toml")]: '[policy]\ndeny = ["workspace_write"]' }),
  ];
  using p = actor(PATCH);
  for (const change of changes) {
    p.write({ "c.js": "n = 3\n" });
    const run = await p.go([], { code: 3 });
    await p.ok(["agent", "deny", run.id, "--reason", "leave it"]);
    change(p);
    await p.resume(run, ["--approve", "workspace.patch"]);
    assert.match((await p.inspect(run)).tool_invocations[0].output, /^denied: .*leave it$/);
  }
});

Deno.test("of two answers at once, the no stands", async () => {
  for (const [outside, inside] of [["approve", false], ["deny", true]]) {
    using p = actor(PATCH);
    const workspace = await openWorkspace(locationsOf(p));
    const run = await workspace.run("a", "go", {
      approvals({ run_id }) {
        // Synchronous, so that the run cannot notice the other answer before it has its own.
        const args = ["agent", outside, run_id];
        const options = { args, cwd: p.root, env: p.env, clearEnv: true };
        assert.equal(new Deno.Command(CTX_BIN, options).outputSync().code, 0);
        return inside;
      },
    });
    assert.equal((await p.inspect(run)).tool_invocations[0].status, "denied");
    assert.equal(p.read("c.js"), "n = 3\n");
  }
});

Deno.test("a denied preparation keeps its reason, and --approve does not undo it", async () => {
  using p = agentProject({ a: { tools: ["hello"], permissions } }, {
    config: { lua_tools: { hello: { path: "hello.lua", input_schema: { type: "object" } } } },
    files: {
      "hello.lua": 'tool = { execute = function() return "hi" end }',
      ...binding("hello", "lua.hello"),
    },
  });
  p.env.CTX_TRUST = "1";
  for (const policy of ["", '[policy]\ndeny = ["process_execute"]']) {
    const run = await p.go([], { code: 3 });
    await p.ok(["agent", "deny", run.id, "--reason", "unreviewed"]);
    p.write({ [join(p.globalDir, "config.toml")]: policy });
    const { error } = await p.resume(run, ["--approve", "hello"], { code: 1 });
    assert.equal(error.code, "preparation_denied");
    assert.match(error.message, /unreviewed/);
  }
});

Deno.test("a denial is still there once older results have been shortened", async () => {
  const read = { calls: [{ name: "workspace_read", arguments: { path: "big" } }] };
  const write = { calls: [{ name: "workspace_write", arguments: { path: "x", content: "" } }] };
  await using mock = mockResponses([write, read, read, read, "done"]);
  const model = { provider: "openai", model: "m", base_url: mock.url, context_tokens: 4000 };
  using p = agentProject({
    a: { tools: ["workspace.read", "workspace.write"], permissions, model },
  }, { files: { big: "a line of some length\n".repeat(200) } });
  const run = await p.go([], { code: 3 });
  await p.ok(["agent", "deny", run.id, "--reason", "leave it"]);
  await p.resume(run);
  assert.match(JSON.stringify(mock.requests.at(-1)), /leave it.*\[reopen result=2\]/);
});

Deno.test("the yes to a patch that an older ctx stored holds while its diff is the same", () => {
  const shown = { call_id: "c", tool: "t", arguments: {}, capabilities: [], diff: "-3\n+5\n" };
  const asked = { request: shown, decision: { approved: true, by: "me", via: "command" } };
  const stepFor = (diff) =>
    approvalStep({}, { approvals: new Map([["c", asked]]) }, { ...shown, basis: "b", diff });
  assert.equal(stepFor(shown.diff), undefined);
  assert.equal(stepFor("-30\n+50\n").type, "approval_requested");
});
