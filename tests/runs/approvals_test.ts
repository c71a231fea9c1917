import assert from "node:assert/strict";
import { join } from "node:path";
import { agentProject, call } from "../support/agents.ts";
import { until } from "../support/project.ts";
import { onTerminal } from "../support/pty.ts";

const PATCH = call("workspace.patch", { path: "a.txt", old_text: "old", new_text: "new" }, "edit");

function workspace(agent = {}) {
  const tools = ["workspace.patch", "workspace.write", "process.exec"];
  return agentProject({
    a: { tools, permissions: { mode: "full" }, turns: [PATCH, "done"], ...agent },
  }, { files: { "a.txt": "old\n" } });
}

const policy = (p, text) => p.write({ [join(p.globalDir, "config.toml")]: `[policy]\n${text}\n` });

Deno.test("off a terminal a run pauses, is approved from another process, and goes on", async () => {
  using p = workspace({ execution: { timeout_seconds: 60 } });
  const run = await p.go([], { code: 3 });
  const [pending] = run.pending;
  assert.equal(run.status, "waiting_approval");
  assert.deepEqual([pending.call_id, pending.tool, pending.reason], [
    "edit",
    "workspace.patch",
    "approval",
  ]);
  assert.deepEqual(pending.arguments, PATCH.tool_calls[0].arguments);
  assert.match(pending.diff, /^-old\n\+new$/m);
  assert.deepEqual(await p.json(["agent", "approvals"]), [pending]);

  const again = await p.resume(run, [], { code: 3 });
  assert.deepEqual([again.pending, again.usage.model_turns], [[pending], 1]);
  assert.match(
    (await p.ok(["agent", "approve", run.id, "other"], { code: 2 })).stderr,
    /waits on edit/,
  );
  await p.ok(["agent", "approve", run.id], { env: { USER: "reviewer" } });
  await p.ok(["agent", "deny", run.id], { code: 2 });
  assert.equal(p.read("a.txt"), "old\n");

  assert.equal((await p.resume(run)).status, "completed");
  assert.equal(p.read("a.txt"), "new\n");
  const { tool_invocations: [edit], events } = await p.inspect(run);
  assert.deepEqual(edit.approval, { approved: true, by: "reviewer", via: "command" });
  assert.equal(events.filter(({ type }) => type === "approval_requested").length, 1);
  assert.deepEqual(await p.json(["agent", "approvals"]), []);
});

Deno.test("a denial goes back to the model, whoever gives it", async () => {
  using p = workspace();
  for (const flags of [["--non-interactive"], ["--approvals", "deny"]]) {
    const [edit] = await p.calls(flags);
    assert.deepEqual([edit.status, edit.approval.via], ["denied", "mode"]);
  }
  const run = await p.go([], { code: 3 });
  await p.ok(["agent", "deny", run.id, "edit", "--reason", "not today"]);
  await p.resume(run, ["--approve", "workspace.patch"]);
  assert.match((await p.inspect(run)).tool_invocations[0].output, /^denied: .*not today/);
  assert.equal(p.read("a.txt"), "old\n");
});

Deno.test("--approve covers its tool or capability and nothing else", async () => {
  using p = workspace();
  await p.go(["--approve", "workspace.write", "--approve", "process_execute"], { code: 3 });
  for (const name of ["workspace.patch", "workspace_write"]) {
    p.write({ "a.txt": "old\n" });
    assert.deepEqual((await p.calls(["--approve", name]))[0].approval, {
      approved: true,
      by: "tester",
      via: "flag",
    });
    assert.equal(p.read("a.txt"), "new\n");
  }
});

Deno.test("the operator's policy allows or denies, but cannot waive what the agent asks for", async () => {
  using p = workspace();
  policy(p, 'allow = ["workspace_write"]\ndeny = ["workspace_write"]');
  assert.equal((await p.calls(["--approve", "workspace_write"]))[0].status, "denied");
  assert.match((await p.ok(["agent", "validate"])).stderr, /warning: .*will be denied/);
  policy(p, 'allow = ["workspace_write"]');
  assert.equal((await p.calls())[0].approval.via, "policy");

  using careful = workspace({
    tools: ["workspace.patch"],
    permissions: { require_approval: ["workspace_write"] },
  });
  policy(careful, 'allow = ["workspace_write"]');
  await careful.go([], { code: 3 });
});

Deno.test("a waiting run goes on when someone decides, and the wait is not active time", async () => {
  using p = workspace();
  const live = p.start(["agent", "run", "a", "go", "--approvals", "wait", "--json"]);
  await until(() => live.stderr.includes("Waiting for a decision"));
  const [run] = await p.json(["agent", "history"]);
  assert.equal(run.status, "waiting_approval");
  await p.resume(run, [], { code: 4 });
  assert.match((await p.ok(["agent", "approve", run.id])).stderr, /by itself/);
  assert.equal((await live.done).code, 0);
  const { events } = await p.inspect(run);
  const [asked, started] = ["approval_requested", "tool_started"].map((type) =>
    events.find((event) => event.type === type)
  );
  const decided = events.find(({ type }) => type === "approval_decided");
  const uncounted = Date.parse(started.at) - Date.parse(asked.at) -
    (started.active_ms - asked.active_ms);
  assert.ok(uncounted > (Date.parse(decided.at) - Date.parse(asked.at)) / 2);
});

Deno.test("an approved overwrite is asked again when the file changed meanwhile", async () => {
  using p = workspace({
    turns: [call("workspace.write", { path: "a.txt", content: "new\n" }), "done"],
  });
  const run = await p.go([], { code: 3 });
  await p.ok(["agent", "approve", run.id]);
  p.write({ "a.txt": "a day's work\n" });
  assert.match((await p.resume(run, [], { code: 3 })).pending[0].diff, /-a day's work/);
  assert.equal(p.read("a.txt"), "a day's work\n");
});

Deno.test("an approved patch stands when its line moved, but not when that line changed", async () => {
  for (const [edited, code] of [["first\nold\n", 0], ["rm -rf old\n", 3]]) {
    using p = workspace();
    const run = await p.go([], { code: 3 });
    await p.ok(["agent", "approve", run.id]);
    p.write({ "a.txt": edited });
    await p.resume(run, [], { code });
    assert.equal(p.read("a.txt").includes("new"), code === 0);
  }
});

Deno.test("after an unknown outcome, --approve no longer covers the same call", async () => {
  const slow = call("process.exec", { argv: ["sleep", "600"], timeout_seconds: 1 });
  const longer = call("process.exec", { argv: ["sleep", "600"], timeout_seconds: 2, cwd: "." });
  using p = workspace({ turns: [slow, call("process.exec", { argv: ["true"] }), longer, "done"] });
  const run = await p.go(["--approve", "process_execute"], { code: 3 });
  const { tool_invocations } = await p.inspect(run);
  assert.deepEqual(tool_invocations.map(({ status }) => status), ["unknown", "ok", "pending"]);
  assert.match(tool_invocations[0].output, /^outcome unknown/);
  await p.resume(run, ["--approve", "process.exec"], { code: 3 });
});

Deno.test("on a real terminal the prompt shows the diff, the arguments and the warning", async () => {
  const exec = (id) => call("process.exec", { argv: ["touch", id] }, id);
  using p = workspace({ turns: [PATCH, exec("no"), exec("later"), "done"] });
  const screen = onTerminal(p, ["agent", "run", "a", "go"]);
  await screen.answer("Approve?", "what\n");
  await screen.answer("Approve?", "y\ny\n"); // The second must not answer the next question.
  await screen.answer("Approve?", "\n");
  await screen.answer("Approve?", "p\n");
  const { code, stdout } = await screen.done;
  assert.equal(code, 3, stdout);
  assert.match(
    stdout,
    /-old\r\n\s*\+new[^]*old_text: "old"[^]*argv: \["touch","no"\][^]*outside Deno's sandbox/,
  );
  const [run] = await p.json(["agent", "history"]);
  const decisions = (await p.inspect(run)).tool_invocations.map(({ approval }) =>
    approval && [approval.approved, approval.via]
  );
  assert.deepEqual(decisions, [[true, "prompt"], [false, "prompt"], null]);
  assert.deepEqual([p.read("a.txt"), p.exists("no")], ["new\n", false]);

  const resumed = onTerminal(p, ["agent", "resume", run.id]);
  await resumed.answer("Approve?", "\x03");
  assert.equal((await resumed.done).code, 130);
  assert.equal((await p.inspect(run)).run.pending[0].call_id, "later");
  assert.ok(!p.exists("later"));
});
