import assert from "node:assert/strict";
import { join } from "node:path";
import { agentProject, binding, call, together } from "../support/agents.ts";
import { mockResponses } from "../support/mock_responses.ts";
import { snapshot, until } from "../support/project.ts";

const read = (path, id) => call("workspace.read", { path }, id);
const remote = (mock, more) => ({ provider: "openai", model: "m", base_url: mock.url, ...more });

Deno.test("whatever a model sends becomes that call's error, and the history stays valid", async () => {
  const good = { name: "one", arguments: { path: "a.txt" } };
  await using mock = mockResponses([
    {
      calls: [
        { ...good, id: "same" },
        { ...good, id: "same" },
        { name: "no such tool!", arguments: {} },
        { name: "one", arguments: '{"path": ' },
        { name: "one", arguments: "[]" },
        { name: "one", arguments: { path: "a.txt", offset: 0 } },
        { name: "one", arguments: { path: 7, extra: 1 } },
        { name: "one", arguments: `{"path":${"[".repeat(70)}${"]".repeat(70)}}` },
      ],
    },
    { calls: [{ ...good, id: "same" }, ...Array(64).fill(good)] },
    { text: "done" },
  ]);
  using p = agentProject({ a: { model: remote(mock), tools: ["one"] } }, {
    files: {
      ...binding("one", "builtin.scoped_file_read", {
        config: { root: "." },
        fixed: { offset: 1 },
      }),
      "a.txt": "xyz",
    },
  });
  const outputs = (await p.calls()).map(({ output }) => output);
  const expected = [
    /^yz$/,
    /^yz$/,
    /unknown tool/,
    /not valid JSON/,
    /JSON object/,
    /"offset" is fixed/,
    /path: .*string.*unknown property "extra"/,
    /deeper than 64/,
    /^yz$/,
  ];
  expected.forEach((pattern, i) => assert.match(outputs[i], pattern));
  assert.deepEqual(outputs.slice(9, -1), Array(63).fill("yz"));
  assert.match(outputs.at(-1), /at most 64 calls/);
});

Deno.test("each budget ends the run with exit 5 and its own code", async () => {
  const turn = { ...read("a"), usage: { input_tokens: 600, output_tokens: 0 } };
  for (
    const [execution, code, turns] of [
      [{ max_turns: 2 }, "turn_budget", 2],
      [{ max_total_tokens: 1500 }, "token_budget", 2],
      [{ max_cost_usd: 0.0005 }, "cost_budget", 1],
      [{ timeout_seconds: 0.2 }, "time_budget", 0],
    ]
  ) {
    const script = turns ? Array(9).fill(turn) : [{ text: "late", delay_ms: 600_000 }];
    using p = agentProject({
      a: {
        tools: ["workspace.read"],
        execution,
        turns: script,
        model: { price: { input: 1, output: 1 } },
      },
    });
    const run = await p.go([], { code: 5 });
    assert.deepEqual([run.status, run.error.code, run.usage.model_turns], ["failed", code, turns]);
    assert.equal((await p.resume(run, [], { code: 4 })).status, "failed");
  }
});

Deno.test("--events prints the journal as JSON lines, and a signal leaves a run that resumes", async () => {
  for (const signal of ["SIGINT", "SIGTERM"]) {
    using p = agentProject({
      a: { tools: ["workspace.read"], turns: [read("a"), { text: "late", delay_ms: 600_000 }] },
    });
    const live = p.start(["agent", "run", "a", "go", "--events", "--json"]);
    await until(() => live.stdout.match(/model_requested/g)?.length === 2);
    assert.equal((await p.json(["agent", "history"]))[0].status, "running");
    live.kill(signal);
    const { code, stdout } = await live.done;
    const lines = stdout.trim().split("\n").map((line) => JSON.parse(line));
    const run = lines.pop();
    assert.deepEqual([code, run.status], [130, "interrupted"]);
    assert.deepEqual(
      lines,
      (await p.inspect(run)).events.map((event) => ({ ...event, run_id: run.id, agent: "a" })),
    );

    p.write({ ".ctx/a.json": '["must not be asked again", "finished"]' });
    assert.equal((await p.resume(run)).output, "finished");
  }
});

Deno.test("a result is cut on a character at its bound, and a long one is stored as an artifact", async () => {
  const bounded = (name, max_output_bytes) =>
    binding(name, "builtin.scoped_file_read", {
      config: { root: "." },
      restrictions: { max_output_bytes },
    });
  const text = "é".repeat(50_000);
  using p = agentProject({
    a: {
      tools: ["small", "large"],
      turns: [together(call("small", { path: "t" }), call("large", { path: "t" })), "done"],
    },
  }, {
    files: { ...bounded("small", 20), ...bounded("large", 1_048_576), t: text },
  });
  const run = await p.go();
  const { tool_invocations: [small, large], artifacts } = await p.inspect(run);
  assert.deepEqual([small.output, small.truncated], [`${"é".repeat(7)}[cut]`, true]);
  assert.deepEqual(artifacts.map(({ call_id, bytes }) => [call_id, bytes]), [[
    large.call_id,
    100_000,
  ]]);
  assert.equal(
    (await p.ok(["agent", "inspect", run.id, "--artifact", String(artifacts[0].id)])).stdout,
    text,
  );
});

Deno.test("a configured secret's value is in no request, database or output", async () => {
  const secret = "sk-live-0123456789abcdef";
  await using mock = mockResponses([
    {
      calls: [{ name: "workspace_read", arguments: { path: "leak.txt" } }, {
        name: "search",
        arguments: { query: "token" },
      }],
    },
    { text: "done" },
  ]);
  using p = agentProject({
    a: { model: remote(mock, { api_key_env: "THE_KEY" }), tools: ["workspace.read", "search"] },
  }, {
    config: { connectors: { filesystem: { all: { root: "." } } } },
    files: { "leak.txt": `the token is ${secret}` },
  });
  const { stdout, stderr } = await p.ok([
    "agent",
    "run",
    "a",
    `is it ${secret}?`,
    "--events",
    "--debug",
  ], { env: { THE_KEY: secret, CTX_TRUST: "1" } });
  const stored = JSON.stringify([snapshot(p.stateDir), snapshot(p.path(".ctx"))]);
  for (const text of [JSON.stringify(mock.requests), stored, stdout]) {
    assert.match(text, /the token is \[redacted:THE_KEY\]/);
    assert.ok(!(text + stderr).includes(secret));
  }
});

Deno.test("text from a model or a file cannot drive the terminal", async () => {
  const hostile = "\x1b]0;title\x07\x9b2J\r\u202e";
  using p = agentProject({ a: { tools: ["workspace.read"], turns: [read("t"), hostile] } }, {
    files: { t: hostile },
  });
  const run = await p.go();
  assert.equal(run.output, hostile);
  for (
    const args of [["run", "a", hostile], ["inspect", run.id], ["inspect", run.id, "--json"], [
      "history",
    ]]
  ) {
    const { stdout } = await p.ok(["agent", ...args]);
    assert.match(stdout, /\\u001b/);
    assert.ok(![..."\x1b\x07\x9b\r\u202e"].some((control) => stdout.includes(control)));
  }
});

Deno.test("16 first runs race on missing databases, and every event is stored", async () => {
  using p = agentProject({
    a: { tools: ["search"], turns: [call("search", { query: "walrus" }), "done"] },
  }, {
    config: { connectors: { filesystem: { all: { root: "." } } } },
    files: { "a.md": "walrus" },
  });
  const runs = await Promise.all(Array.from({ length: 16 }, () => p.go()));
  assert.equal((await p.json(["agent", "history"])).length, 16);
  for (const { events, tool_invocations } of await Promise.all(runs.map(p.inspect))) {
    assert.equal(events.length, 8);
    assert.match(tool_invocations[0].output, /a\.md/);
  }
});

Deno.test("the journal is outside the workspace and private, and a bad state folder is named", async () => {
  using p = agentProject({ a: {} }, { files: { file: "" } });
  const before = snapshot(p.root);
  await p.go();
  assert.deepEqual(snapshot(p.root), before);
  const stored = Object.keys(snapshot(p.stateDir));
  assert.equal(stored.filter((path) => path.endsWith("runs.sqlite")).length, 1);
  for (const path of stored) assert.equal(Deno.statSync(path).mode & 0o077, 0, path);
  for (const env of [{ CTX_STATE_DIR: join(p.path("file"), "below") }, { HOME: "" }]) {
    assert.match(
      (await p.ok(["agent", "run", "a", "go"], { env, code: 1 })).stderr,
      /hint: set CTX_STATE_DIR/,
    );
  }
});
