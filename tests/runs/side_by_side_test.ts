// Children that only read work at the same time, and runs of one session do too.
import assert from "node:assert/strict";
import { ModelError, openWorkspace } from "../../lib/mod.ts";
import { agentProject, locationsOf } from "../support/agents.ts";
import { random } from "../support/random.ts";

const model = { provider: "own", price: { input: 1, output: 1 } };
const reply = (text, calls = [], output_tokens = 10) => ({
  text,
  calls,
  stop: "end",
  usage: { input_tokens: 100, cached_input_tokens: 0, output_tokens },
});
const callOf = (name, args) => ({ id: "", name, arguments: JSON.stringify(args) });
const tick = (ms = 1) => new Promise((resolve) => setTimeout(resolve, ms));

/** A parent that starts `count` children in one turn and answers with their results, in order. */
function family(count, answer, { child, execution } = {}) {
  const p = agentProject({
    parent: {
      model,
      tools: ["agent.invoke"],
      permissions: { mode: "full" },
      delegation: { allow: ["child"] },
      execution: { max_turns: 200, ...execution },
    },
    child: { model, prompt: "child", tools: ["workspace.read"], ...child },
  }, { files: { "a.txt": "text" } });
  const working = { now: 0, most: 0 };
  const respond = async (request) => {
    const { system, messages } = request;
    if (!system.startsWith("child")) {
      if (messages.length > 1) return reply(messages.slice(2).map(({ text }) => text).join());
      const invoke = (_, n) => callOf("agent.invoke", { agent: "child", input: String(n) });
      return reply("", Array.from({ length: count }, invoke));
    }
    working.most = Math.max(working.most, ++working.now);
    try {
      return await answer(Number(messages[0].text), request, working);
    } finally {
      working.now--;
    }
  };
  const workspace = openWorkspace({ ...locationsOf(p), providers: { own: () => ({ respond }) } });
  return Object.assign(p, { workspace, working });
}

Deno.test("eight children work at a time, and their results keep call order", async () => {
  const { int } = random(7);
  using p = family(20, async (n, _, working) => {
    while (working.most < 8) await tick();
    await tick(int(5));
    return reply(`r${n}`);
  });
  const run = await p.workspace.run("parent", "go");
  assert.equal(run.output, Array.from({ length: 20 }, (_, n) => `r${n}`).join());
  assert.equal(p.working.most, 8);
});

Deno.test("children that may write, or have to ask, take turns", async () => {
  for (const permissions of [{ mode: "workspace-write" }, { require_approval: ["read_only"] }]) {
    using p = family(3, (n) => tick(5).then(() => reply(`r${n}`)), { child: { permissions } });
    assert.equal((await p.workspace.run("parent", "go")).output, "r0,r1,r2");
    assert.equal(p.working.most, 1);
  }
});

Deno.test("children share their parent's budgets exactly", async () => {
  const caps = [
    [{ max_turns: 6 }, "turn_budget", ({ model_turns }) => model_turns / 6],
    [
      { max_total_tokens: 30_000 },
      "token_budget",
      (it) => (it.input_tokens + it.output_tokens) / 30_000,
    ],
    [{ max_cost_usd: 0.03 }, "cost_budget", ({ cost_usd }) => cost_usd / 0.03],
  ];
  for (const [execution, code, shareOf] of caps) {
    // Each writes as much as it is allowed to.
    const greedy = (_, { maxOutputTokens }) =>
      tick(2).then(() => reply("r", [], maxOutputTokens ?? 10));
    using p = family(12, greedy, { execution });
    const { error, usage } = await p.workspace.run("parent", "go");
    assert.equal(error.code, code);
    assert.ok(shareOf(usage) <= 1 && shareOf(usage) > 0.98, `${code}: ${shareOf(usage)}`);
    assert.ok(p.working.most > 1, code);
  }
});

Deno.test("one child's outage lets those beside it finish, and only it is asked again", async () => {
  const asked = [];
  using p = family(3, async (n) => {
    asked.push(n);
    if (n === 1 && asked.length <= 3) throw new ModelError("provider_unavailable", "down");
    await tick(5);
    return reply(`r${n}`);
  });
  const run = await p.workspace.run("parent", "go");
  assert.equal(run.error.code, "provider_unavailable");
  assert.equal((await p.workspace.resume(run.id)).output, "r0,r1,r2");
  assert.deepEqual(asked, [0, 1, 2, 1]);
});

Deno.test("a session serves runs at once, and one's interrupt leaves the others alone", async () => {
  using p = agentProject({ a: { model, tools: ["workspace.read"] } }, {
    files: { "a.txt": "text" },
  });
  const respond = ({ messages }) =>
    messages[2]
      ? reply(messages[2].text)
      : reply("", [callOf("workspace.read", { path: "a.txt" })]);
  let made = 0;
  const providers = { own: () => (made++, { respond }) };
  await using session = openWorkspace({ ...locationsOf(p), providers }).session("a");
  Deno.removeSync(p.path(".ctx/agents/a.toml"));
  const stop = new AbortController();
  const onEvent = ({ type }) => type === "tool_started" && setTimeout(() => stop.abort());
  const [first, ...others] = await Promise.all([
    session.run("0", { signal: stop.signal, onEvent }),
    ...["1", "2", "3"].map((input) => session.run(input)),
  ]);
  assert.equal(first.status, "interrupted");
  for (const { output } of [...others, await session.resume(first.id)]) {
    assert.match(output, /text/);
  }
  assert.equal(made, 1);
});
