// Finding runs, and summing what they cost.
import assert from "node:assert/strict";
import { openWorkspace } from "../../lib/mod.ts";
import { agentProject, call, locationsOf } from "../support/agents.ts";
import { mockChat } from "../support/mock_chat.ts";
import { until } from "../support/project.ts";
import { inputOf, on, turnsOf } from "./support.ts";

Deno.test("history finds any part of an input or an answer, in any case and script", async () => {
  using p = agentProject({ a: { turns: [`${"long ".repeat(30_000)}the Énd`] }, b: {} });
  const workspace = openWorkspace(locationsOf(p));
  const { id } = await workspace.run("a", "Straße ΟΔΟΣ İzmir Привет 東京タワー\n100%_ ＡＢ");
  const other = await workspace.run("b", "100 more");
  const found = (options) => workspace.history(options).map(({ id }) => id);
  const searches = ["STRASSE", "οδοσ", "izmir", "пРИВ", "京", "ﾀﾜｰ 100", "%_", "ab", "e\u0301nd"];
  for (const search of searches) assert.deepEqual(found({ search }), [id], search);
  for (const search of ["ab long", "1_0", "*", '"']) {
    assert.deepEqual(found({ search }), [], search);
  }
  assert.deepEqual(found({ since: "1h", after: other.id }), [id]);
  assert.deepEqual(found({ model: "b", since: "2020-02-29", until: "2999-01-01T09:00+02:00" }), [
    other.id,
  ]);
  assert.deepEqual([found({ until: "1h" }), found({ since: "2999-01-01" })], [[], []]);
  for (const since of ["2027-02-30", "01/02/2027", "7", ""]) {
    assert.throws(() => found({ since }), /neither a date nor an age/);
  }
  const flags = ["--agent", "a", "--status", "completed", "--since", "7d", "--search", "ÉND"];
  assert.deepEqual((await p.json(["agent", "history", ...flags])).map(({ id }) => id), [id]);
});

Deno.test("usage counts a child under its own model, a killed run too, and nothing twice", async () => {
  const usage = { input_tokens: 1000, output_tokens: 100 };
  const calls = [{ name: "agent_invoke", arguments: { agent: "helper", input: "help" } }];
  let hangs = true;
  await using mock = mockChat((body) => {
    if (!turnsOf(body)) return { calls, usage };
    return hangs && inputOf(body) === "hang" ? new Promise(() => {}) : { text: "done", usage };
  });
  using p = agentProject({
    lead: {
      model: on(mock, { price: { input: 10, output: 50 } }),
      tools: ["agent.invoke"],
      delegation: { allow: ["helper"] },
      permissions: { allow: ["read_only", "agent_delegate"] },
    },
    helper: { turns: [call("workspace.list"), "ok"], tools: ["workspace.list"] },
  });
  const run = await p.go();
  assert.deepEqual([run.model, run.usage.cost_usd, run.usage.unpriced_turns], ["lead", 0.03, 2]);
  const live = p.start(["agent", "run", "lead", "hang", "--run-key", "k"]);
  await until(() => mock.requests.length === 4);
  live.kill("SIGKILL");
  await live.done;
  const sums = async (...flags) =>
    (await p.json(["agent", "usage", ...flags])).groups
      .map((it) => [it.key, it.runs, it.model_turns, it.cost_usd, it.unpriced_turns]);
  const helper = ["helper", 2, 4, null, 4];
  assert.deepEqual(await sums("--by", "model"), [["lead", 2, 3, 0.045, 0], helper]);
  assert.deepEqual(await sums("--until", "1h"), []);

  hangs = false;
  await p.ok(["agent", "run", "lead", "hang", "--run-key", "k"]);
  assert.deepEqual(await sums("--since", "1h"), [["lead", 2, 4, 0.06, 0], helper]);
  assert.equal((await sums("--by", "day"))[0][0], run.created_at.slice(0, 10));
  const { stdout, stderr } = await p.ok(["agent", "usage"]);
  assert.match(stdout, /^total +4 +8 .*\$0\.0600\+$/m);
  assert.match(stderr, /leaves out 4 turns that had no price/);
  assert.match((await p.ok(["agent", "history"])).stdout, /lead +lead +completed +4 +\$0\.0300\+/);
});
