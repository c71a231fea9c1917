import assert from "node:assert/strict";
import { openWorkspace } from "../../lib/mod.ts";
import { agentFiles, agentProject, binding, call, locationsOf } from "../support/agents.ts";
import { mockResponses } from "../support/mock_responses.ts";
import { project, until } from "../support/project.ts";

const APPROVE = ["--approve", "process.exec"];
const ACTOR = { tools: ["process.exec"], permissions: { mode: "full" } };
// Leaves its mark, then stays for as long as the file `hold` does.
const ARGV = ["sh", "-c", "echo once >> log; while [ -e hold ]; do sleep 0.05; done"];

function holding() {
  return agentProject({
    a: { ...ACTOR, turns: [call("process.exec", { argv: ARGV }, "effect"), "done"] },
  }, { files: { hold: "" } });
}

async function insideEffect(p, args = ["agent", "run", "a", "the task"]) {
  const live = p.start([...args, ...APPROVE, "--json"]);
  await until(() => p.exists("log") && p.read("log"));
  return live;
}

for (
  const [signal, outcome, log] of [["SIGKILL", "done", "once\n"], [
    "SIGINT",
    "not-done",
    "once\nonce\n",
  ]]
) {
  Deno.test(`${signal} inside a side effect stops the run until the operator says ${outcome}`, async () => {
    using p = holding();
    const live = await insideEffect(p);
    live.kill(signal);
    await live.child.status;
    Deno.removeSync(p.path("hold"));
    await live.done;
    const [run] = await p.json(["agent", "history"]);
    assert.equal(run.status, "interrupted");

    const refused = await p.resume(run, APPROVE, { code: 4 });
    assert.equal(refused.status, "needs_reconciliation");
    assert.deepEqual(refused.pending.map(({ call_id, reason }) => [call_id, reason]), [[
      "effect",
      "uncertain",
    ]]);
    assert.match(
      (await p.ok(["agent", "resume", run.id], { code: 4 })).stderr,
      /reconcile \S+ effect --outcome done/,
    );
    await p.ok(["agent", "approve", run.id], { code: 2 });
    await p.ok(["agent", "reconcile", run.id, "effect", "--outcome", outcome, "--note", "looked"]);
    await p.ok(["agent", "reconcile", run.id, "effect", "--outcome", "done"], { code: 2 });
    assert.equal((await p.resume(run)).status, "completed");
    assert.equal(p.read("log"), log);
    assert.equal((await p.resume(run)).output, "done", "resuming a completed run changes nothing");
  });
}

Deno.test("of two simultaneous resumes, one runs and the other exits 4", async () => {
  using p = holding();
  const run = await p.go([], { code: 3 });
  const both = [0, 1].map(() => p.start(["agent", "resume", run.id, ...APPROVE, "--json"]).done);
  const loser = await Promise.race(both);
  assert.deepEqual([loser.code, JSON.parse(loser.stdout).error.code], [4, "run_owned"]);
  await until(() => p.exists("log"));
  await p.ok(["agent", "reconcile", run.id, "effect", "--outcome", "done"], { code: 2 });
  Deno.removeSync(p.path("hold"));
  assert.deepEqual((await Promise.all(both)).map(({ code }) => code).sort(), [0, 4]);
  assert.equal(p.read("log"), "once\n");
});

Deno.test("cancel reaches a live run or a paused one, and is final", async () => {
  using p = holding();
  const paused = await p.go([], { code: 3 });
  const live = await insideEffect(p);
  const [running] = await p.json(["agent", "history"]);
  for (const run of [running, paused]) {
    const cancelled = await p.json(["agent", "cancel", run.id]);
    assert.deepEqual([cancelled.status, cancelled.pending], ["cancelled", []]);
    assert.equal((await p.resume(run, APPROVE, { code: 4 })).status, "cancelled");
  }
  const { code, stdout } = await live.done;
  assert.deepEqual([code, JSON.parse(stdout).status], [130, "cancelled"]);
  assert.equal((await p.inspect(running)).tool_invocations[0].status, "unknown");
  await p.ok(["agent", "approve", paused.id], { code: 2 });
});

Deno.test("a run that failed on an outage resumes without repeating a model or tool call", async () => {
  let down = true;
  await using mock = mockResponses(({ input }) =>
    input.length === 1
      ? { calls: [{ name: "process_exec", arguments: { argv: ARGV } }] }
      : down
      ? { fault: 503 }
      : { text: "done" }
  );
  using p = agentProject({
    a: { ...ACTOR, model: { provider: "openai", model: "m", base_url: mock.url, max_retries: 0 } },
  });
  const run = await p.go(APPROVE, { code: 1 });
  assert.deepEqual([run.status, run.error.code], ["failed", "provider_unavailable"]);
  down = false;
  const resumed = await p.resume(run);
  assert.deepEqual([resumed.status, resumed.error, mock.requests.length, p.read("log")], [
    "completed",
    null,
    3,
    "once\n",
  ]);
});

Deno.test("a refusal names each thing that changed, and changing it back lets the run go on", async () => {
  const files = (
    { prompt = "One.", temperature = 0, permissions = ACTOR.permissions, limit = 5, bytes = 999 } =
      {},
  ) => ({
    ...agentFiles({
      a: {
        tools: ["find", "process.exec"],
        permissions,
        prompt,
        model: { temperature },
        turns: [call("process.exec", { argv: ARGV }), "done"],
      },
    }),
    ...binding("find", "builtin.workspace.search", {
      fixed: { limit, query: { env: "NEEDLE" } },
      restrictions: { max_output_bytes: bytes },
    }),
  });
  using p = project(files());
  await p.ok(["trust"]);
  const run = await p.json(["agent", "run", "a", "go"], {
    code: 3,
    env: { NEEDLE: "first-value" },
  });
  const resume = ["agent", "resume", run.id, ...APPROVE];

  p.write(
    files({
      prompt: "Two.",
      temperature: 1,
      permissions: { allow: ["read_only", "process_execute"] },
      limit: 6,
      bytes: 998,
    }),
  );
  const refused = await p.json(resume, { code: 4 });
  assert.equal(refused.status, "waiting_approval");
  assert.deepEqual(refused.error.message.split("\n  ").slice(1), [
    "agent a: authority changed",
    "agent a: model changed",
    "agent a: prompt changed",
    "tool find of a: fixed changed",
    "tool find of a: restrictions changed",
  ]);
  Deno.removeSync(p.path(".ctx/tools/find.toml"));
  assert.match((await p.ok(resume, { code: 4 })).stderr, /unknown tool "find"/);
  assert.ok(!p.exists("log"));

  p.write(
    Object.fromEntries(
      Object.entries(files()).map(([name, text]) => [
        name,
        name.endsWith(".toml")
          ? `# reformatted\r\n${text.replaceAll(" = ", "\t=\t").replaceAll("\n", "\r\n\r\n")}`
          : text,
      ]),
    ),
  );
  using elsewhere = project(files());
  await elsewhere.ok(resume, { code: 2, env: { CTX_STATE_DIR: p.stateDir } });
  await p.ok(resume, { env: { NEEDLE: "rotated-value" } });
});

Deno.test("a run key gives the one run to every retry, and refuses another task", async () => {
  using p = holding();
  Deno.removeSync(p.path("hold"));
  const key = ["--run-key", "job-7"];
  const raced = await Promise.all(
    [0, 1, 2].map(() => p.run(["agent", "run", "a", "the task", ...key, "--json"])),
  );
  assert.equal(
    new Set(raced.map(({ stdout }) => JSON.parse(stdout).id)).size,
    1,
    JSON.stringify(raced),
  );
  const done = await p.go([...key, ...APPROVE]);
  assert.deepEqual(await p.go([...key, ...APPROVE]), done);
  assert.deepEqual([p.read("log"), await p.json(["agent", "history"])], ["once\n", [done]]);
  assert.match(
    (await p.ok(["agent", "run", "a", "other", ...key], { code: 2 })).stderr,
    /another input/,
  );
});

Deno.test("an edit that was cut short stops the run only if its file holds something else", async () => {
  const patch = call("workspace.patch", { path: "a.txt", old_text: "$", new_text: "x$" });
  const agent = {
    tools: ["workspace.patch"],
    permissions: { mode: "full" },
    turns: [patch, "done"],
  };
  for (
    const [found, status, after] of [["$", "completed", "x$"], ["x$", "completed", "x$"], [
      "mine $",
      "needs_reconciliation",
      "mine $",
    ]]
  ) {
    using p = agentProject({ a: agent }, { files: { "a.txt": "$" } });
    const stop = new AbortController();
    const { id } = await openWorkspace(locationsOf(p)).run("a", "go", {
      approve: ["workspace.patch"],
      signal: stop.signal,
      onEvent: ({ type }) => type === "tool_started" && stop.abort(),
    });
    p.write({ "a.txt": found, ".ctx-edit.tmp": "x" });
    const run = await p.resume({ id }, [], { code: status === "completed" ? 0 : 4 });
    assert.deepEqual([run.status, p.read("a.txt"), p.exists(".ctx-edit.tmp")], [
      status,
      after,
      false,
    ]);
  }
});
