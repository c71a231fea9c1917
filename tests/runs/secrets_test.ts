// No secret reaches the journal, and hiding one never changes a call that then runs.
import assert from "node:assert/strict";
import { agentProject, call, together } from "../support/agents.ts";
import { mockAnthropic } from "../support/mock_anthropic.ts";
import { chunk, mockChat } from "../support/mock_chat.ts";
import { frame } from "../support/mock_provider.ts";
import { mockResponses } from "../support/mock_responses.ts";
import { snapshot } from "../support/project.ts";

const SECRET = "postgres";
const permissions = { mode: "full" };
const APPROVE = ["--approve", "workspace_write", "--approve", "process_execute"];
const shell = (line) => call("process.exec", { argv: ["sh", "-c", line] });

/** A workspace in which DB is a secret. */
function workspace(agents, files) {
  const p = agentProject(agents, { config: { server: { token_env: "DB" } }, files });
  Object.assign(p.env, { DB: SECRET, CTX_TRUST: "1" });
  return p;
}

/** Runs the agent `a`, checks that the secret was neither printed nor stored, and inspects it. */
async function runClean(p, input = "go") {
  const { stdout } = await p.ok(["agent", "run", "a", input, "--events", ...APPROVE]);
  assert.ok(!stdout.includes(SECRET), stdout);
  assert.ok(!Object.values(snapshot(p.stateDir)).join().includes(SECRET));
  return await p.inspect({ id: JSON.parse(stdout.split("\n")[0]).run_id });
}

Deno.test("a call that holds a secret or its mark is refused with the cause", async () => {
  const refused = [
    shell("echo postgres:16 > made"),
    call("workspace.write", { path: "made", content: "image: postgres:16" }),
    call("workspace.write", { path: "postgres/made", content: "x" }),
    call("workspace.write", '{"path":"made","content":"\\u0070ostgre\\u0073"}'),
    call("workspace.read", { path: "a", postgres: 1 }),
    call("agent.invoke", { agent: "child", input: "upgrade postgres" }),
  ];
  using p = workspace({
    a: {
      tools: ["process.exec", "workspace.write", "workspace.read", "agent.invoke"],
      permissions,
      delegation: { allow: ["child"] },
      turns: [
        together(...refused),
        shell("echo '[redacted:DB]:16' > made"),
        call("postgres"),
        call(
          "workspace.write",
          '{"path":"fine","content":"\\u00e9 \\\\u0070ostgres"}',
          "postgres1",
        ),
        "done",
      ],
    },
    child: {},
  });
  const { run, children, tool_invocations } = await runClean(p);
  const outputs = tool_invocations.map(({ output }) => output);
  for (const output of outputs.splice(0, refused.length)) {
    assert.match(output, /^error: this call did not run: .*the secret DB/);
  }
  assert.match(outputs[0], /did not run: \[redacted:DB\] hides a secret/);
  assert.match(outputs[1], /unknown tool/);
  assert.equal(p.read("fine"), "é \\u0070ostgres");
  assert.deepEqual([p.exists("made"), p.exists("[redacted:DB]"), children], [false, false, []]);
  assert.ok((await p.json(["agent", "replay", run.id])).matches);
});

Deno.test("a waiting call that an export had to redact does not run after the import", async () => {
  const agents = { a: { tools: ["workspace.write"], permissions, turns: [] } };
  agents.a.turns = [call("workspace.write", { path: "postgres.txt", content: "x" }), "done"];
  using p = workspace(agents);
  const run = await p.go([], { code: 3, env: { DB: "" } });
  await p.ok(["agent", "export", run.id, "--output", "run.json"]);
  assert.ok(!p.read("run.json").includes(SECRET));
  p.env.CTX_STATE_DIR = `${p.base}/elsewhere`;
  await p.ok(["agent", "import", "run.json"]);
  await p.resume(run, ["--approve", "workspace_write"]);
  assert.match((await p.inspect(run)).tool_invocations[0].output, /did not run: .*secret DB/);
  assert.ok(!p.exists("[redacted:DB].txt"));
});

Deno.test("the input and a structured answer are redacted, however it is spelled", async () => {
  using p = workspace({
    a: { output: { schema: "s.json" }, turns: ['{"image":"\\u0070ostgres:16"}'] },
  }, { "s.json": '{"type":"object"}' });
  const { run } = await runClean(p, "use postgres");
  assert.deepEqual([run.input, run.output_json], ["use [redacted:DB]", {
    image: "[redacted:DB]:16",
  }]);
  assert.match((await p.ok(["agent", "run", "a", "use postgres"])).stderr, /the secret DB/);
});

Deno.test("reasoning keeps no secret, and the next request is still valid", async () => {
  const thought = "the password is postgres, I see";
  const calls = [{ name: "workspace_list" }];
  const listing = { name: "workspace_list", arguments: "{}" };
  const chat = (...deltas) => ({
    frames: [
      ...deltas.map((delta) => chunk(delta)),
      chunk({ tool_calls: [{ index: 0, id: "c", function: listing }] }, "tool_calls"),
      "data: [DONE]\n\n",
    ],
  });
  const summary = [{ type: "summary_text", text: thought }];
  const output = [
    { type: "reasoning", id: "rs", summary, encrypted_content: "opaque" },
    { type: "function_call", id: "fc", call_id: "c", ...listing },
  ];
  const frames = [
    ...output.map((item, output_index) =>
      frame({ type: "response.output_item.done", item, output_index })
    ),
    frame({ type: "response.completed", response: { status: "completed", output } }),
  ];
  const split = chat({ reasoning_content: "it is post" }, { reasoning_content: "gres" });
  const detail = { type: "reasoning.text", index: 0, text: thought, signature: "signed" };
  for (
    const [provider, serve, turn, sentBack] of [
      ["openai-chat", mockChat, split, /"reasoning_content":"it is \[redacted:DB\]"/],
      ["openai-chat", mockChat, chat({ reasoning_details: [detail] }), /^(?!.*signed)/],
      ["openai", mockResponses, { frames }, /is \[redacted:DB\].*"opaque"/],
      ["anthropic", mockAnthropic, { reasoning: thought, calls }, /^(?!.*password is)/],
    ]
  ) {
    await using mock = serve([turn, { reasoning: "harmless", calls }, "done"]);
    const model = { provider, model: "m", base_url: mock.url };
    using p = workspace({ a: { tools: ["workspace.list"], model } });
    await runClean(p);
    assert.deepEqual(mock.refusals, []);
    assert.match(JSON.stringify(mock.requests[1]), sentBack);
    assert.match(JSON.stringify(mock.requests[2]), /harmless/);
  }
});

Deno.test("a run key that holds a secret is not stored, and still names its one run", async () => {
  using p = workspace({ a: {} });
  const key = ["--run-key", `upgrade-${SECRET}`];
  const { id } = await p.go(key);
  assert.ok(!Object.values(snapshot(p.stateDir)).join().includes(SECRET));
  assert.equal((await p.go(key, { env: { DB: "" } })).id, id);
});
