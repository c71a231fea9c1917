import assert from "node:assert/strict";
import { agentProject, call } from "../support/agents.ts";
import { mockResponses } from "../support/mock_responses.ts";

const invoke = (agent) => call("agent.invoke", { agent, input: "your part" });
const write = (path) => call("workspace.write", { path, content: "x" });
const WRITER = { tools: ["workspace.write"], permissions: { mode: "workspace-write" } };
const parentOf = (child, more) => ({
  tools: ["agent.invoke"],
  delegation: { allow: [child] },
  turns: [invoke(child), "parent done"],
  ...more,
});

Deno.test("approving a child's call continues the child at that call, then the parent", async () => {
  using p = agentProject({
    parent: parentOf("child", {
      permissions: WRITER.permissions,
      turns: [invoke("stranger"), invoke("child"), "parent done"],
    }),
    child: {
      ...WRITER,
      turns: [write("one"), write("two"), { text: "child done", usage: { input_tokens: 7 } }],
    },
    stranger: {},
  });
  const run = await p.go([], { code: 3 });
  assert.deepEqual(run.pending.map(({ agent, tool }) => [agent, tool]), [[
    "child",
    "workspace.write",
  ]]);
  await p.ok(["agent", "approve", run.id]);
  const { pending: [second] } = await p.resume(run, [], { code: 3 });
  Deno.removeSync(p.path("one"));
  await p.ok(["agent", "approve", second.run_id, second.call_id]);
  const done = await p.resume({ id: second.run_id });
  assert.deepEqual([done.id, done.output, done.usage.model_turns], [run.id, "parent done", 6]);
  assert.deepEqual([p.exists("one"), p.exists("two")], [false, true]);

  const { children, tool_invocations: [stranger, child], own_usage } = await p.inspect(run);
  assert.match(stranger.output, /^error: invalid arguments: agent/);
  assert.equal(child.output, "child done");
  assert.deepEqual(
    children.map(({ parent_id, own_usage }) => [parent_id, own_usage.input_tokens]),
    [[run.id, 7]],
  );
  assert.equal(own_usage.model_turns, 3);
  assert.deepEqual((await p.inspect(children[0])).lineage, {
    root_id: run.id,
    parent_id: run.id,
    parent_call_id: child.call_id,
    depth: 1,
  });
  assert.match(
    (await p.ok(["agent", "inspect", run.id])).stdout,
    /└ child +completed +3 turns, 7 tokens/,
  );
});

Deno.test("a grandchild never gains what an ancestor lacks, and inherits its approvals", async () => {
  const tree = (permissions) =>
    agentProject({
      top: parentOf("middle", { permissions }),
      middle: parentOf("leaf", { permissions: { mode: "full" } }),
      leaf: {
        ...WRITER,
        tools: ["workspace.read", "workspace.write"],
        turns: [call("workspace.read", { path: "a" }), write("out"), "done"],
      },
    });
  using p = tree({ mode: "read-only" });
  const { children: [{ children: [leaf] }] } = await p.inspect(
    await p.go(["--approve", "workspace_write"]),
  );
  assert.equal((await p.inspect(leaf)).tool_invocations[1].status, "denied");
  assert.ok(!p.exists("out"));

  using strict = tree({ allow: ["agent_delegate"], require_approval: ["read_only"] });
  assert.equal((await strict.go([], { code: 3 })).pending[0].tool, "workspace.read");
});

Deno.test("one token cap covers the tree and its resumes", async () => {
  const costly = (turn) => ({ ...turn, usage: { input_tokens: 400 } });
  using p = agentProject({
    parent: parentOf("child", {
      permissions: WRITER.permissions,
      execution: { max_total_tokens: 1000 },
      turns: [costly(invoke("child")), "never"],
    }),
    child: { ...WRITER, turns: ["a", "b", "c"].map((path) => costly(write(path))) },
  });
  const run = await p.resume(await p.go([], { code: 3 }), ["--approve", "workspace_write"], {
    code: 5,
  });
  assert.deepEqual([run.error.code, run.usage.input_tokens, p.exists("a"), p.exists("b")], [
    "token_budget",
    800,
    true,
    false,
  ]);
});

Deno.test("a parent's deadline ends its child; a child's own is only that call's error", async () => {
  const slow = { turns: [{ text: "late", delay_ms: 600_000 }] };
  using p = agentProject({
    parent: parentOf("child", { execution: { timeout_seconds: 1 } }),
    child: slow,
  });
  await p.go([], { code: 5 });
  assert.ok((await p.json(["agent", "history"])).every(({ status }) => status === "failed"));

  using q = agentProject({
    parent: parentOf("child"),
    child: { ...slow, execution: { timeout_seconds: 0.1 } },
  });
  assert.match((await q.calls())[0].output, /^error: the agent child failed: .*timeout_seconds/);
});

Deno.test("delegation stops four levels down", async () => {
  using p = agentProject({ self: parentOf("self", { execution: { max_turns: 50 } }) });
  await p.go();
  const runs = await p.json(["agent", "history"]);
  assert.equal(runs.length, 5);
  assert.match((await p.inspect(runs.at(-1))).tool_invocations[0].output, /at most 4 levels/);
});

Deno.test("a child's outage or retired model stops the tree; a filter is its call's error", async () => {
  let fault = 500;
  await using mock = mockResponses(() => fault ? { fault } : { text: "child done" });
  using p = agentProject({
    parent: parentOf("child"),
    child: { model: { provider: "openai", model: "m", base_url: mock.url, max_retries: 0 } },
  });
  const run = await p.go([], { code: 1 });
  fault = { status: 404, code: "model_not_found", message: "The model m does not exist" };
  const { error } = await p.resume(run, [], { code: 1 });
  assert.equal(error.code, "provider_rejected");
  assert.match(error.hint, /"m" is retired/);
  fault = undefined;
  await p.resume(run);
  assert.deepEqual((await p.json(["agent", "history"])).map(({ output }) => output), [
    "parent done",
    "child done",
  ]);

  fault = { status: 400, code: "content_policy_violation", message: "flagged" };
  const filtered = await p.go();
  assert.match((await p.inspect(filtered)).tool_invocations[0].output, /child failed: .*flagged/);
  assert.match((await p.ok(["agent", "replay", filtered.id])).stdout, /matches/);
});
