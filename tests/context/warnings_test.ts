// What every agent is told of its situation, and of a budget that is about to run out.
import assert from "node:assert/strict";
import { next } from "../../lib/core/next.ts";
import { fold } from "../../lib/core/fold.ts";
import { ADAPTERS } from "../models/adapters.ts";
import { agentProject, call } from "../support/agents.ts";
import { played, reply } from "./support.ts";

const READER = { tools: ["workspace.read"] };
const files = { "a.txt": "some words\n".repeat(300) };
const noteIn = ({ messages }) => /\[ctx: (.*)\]$/.exec(messages.at(-1).text)?.[1];

/** A model that would read for ever, and stops only when it is told that this turn is its last. */
function tireless(request) {
  const input_tokens = Math.ceil(JSON.stringify(request).length / 4);
  return noteIn(request)?.includes("ends with this turn")
    ? reply("concluded", [], { input_tokens })
    : reply("", [["workspace.read", { path: "a.txt" }]], { input_tokens });
}

Deno.test("the system prompt ends with the local day, the system and the budgets", async () => {
  await using mock = ADAPTERS[0].mock(["done"]);
  const model = {
    provider: "openai",
    model: "m",
    base_url: mock.url,
    price: { input: 1, output: 1 },
  };
  using p = agentProject({ a: { model, execution: { max_total_tokens: 9000, max_cost_usd: 2 } } });
  for (const timeZone of ["Pacific/Kiritimati", "Pacific/Pago_Pago"]) {
    const today = () => new Date().toLocaleDateString("sv", { timeZone });
    const before = today();
    await p.go([], { env: { TZ: timeZone } });
    assert.match(
      mock.requests.at(-1).instructions,
      new RegExp(
        `^Do the task\\.\n\nToday: \\w{3} (${before}|${today()})\\. System: \\w+\\. ` +
          "Your budget: 12 turns, 300 seconds, 9000 tokens, \\$2\\.",
      ),
    );
  }
});

Deno.test("a model that heeds the warnings answers within each budget, having used most of it", async () => {
  const model = { price: { input: 10, output: 40 } };
  const rows = [
    ...[2, 3, 12, 60].map((max_turns) => ["max_turns", { max_turns }]),
    ...[9000, 40_000, 300_000].map((n) => ["max_total_tokens", { max_total_tokens: n }]),
    ...[0.3, 2].map((max_cost_usd) => ["max_cost_usd", { max_cost_usd }]),
  ];
  const agents = rows.map((
    [, limits],
    n,
  ) => [`a${n}`, { ...READER, model, execution: { max_turns: 100, ...limits } }]);
  using p = played(Object.fromEntries(agents), tireless, { files });
  for (const [n, [budget, limits]] of rows.entries()) {
    const warnings = [];
    const onEvent = (event) => event.type === "budget_warned" && warnings.push(event);
    const { output, usage } = await p.open().run(`a${n}`, "go", { onEvent });
    const row = JSON.stringify(limits);
    assert.equal(output, "concluded", row);
    assert.deepEqual(
      warnings.map((it) => [it.budget, it.last]),
      [...usage.model_turns > 3 ? [[budget, undefined]] : [], [budget, true]],
      row,
    );
    const used = {
      max_turns: usage.model_turns,
      max_total_tokens: usage.input_tokens + usage.output_tokens,
      max_cost_usd: usage.cost_usd,
    }[budget];
    assert.ok(used >= limits[budget] * (budget === "max_turns" ? 1 : 0.5), `${row} used ${used}`);
  }
});

Deno.test("a child concludes in time for its parent to conclude too", async () => {
  const agents = {
    parent: {
      tools: ["agent.invoke"],
      permissions: { mode: "full" },
      delegation: { allow: ["child"] },
      execution: { max_turns: 14 },
    },
    child: { ...READER, prompt: "child", execution: { max_turns: 50 } },
  };
  for (const children of [1, 3]) {
    using p = played(agents, (request) => {
      if (request.system.startsWith("child")) return tireless(request);
      const results = request.messages.slice(2).map(({ text }) => text.split("\n")[0]);
      const invoke = ["agent.invoke", { agent: "child", input: "go" }];
      return results.length ? reply(results.join()) : reply("", Array(children).fill(invoke));
    }, { files });
    const { output } = await p.open().run("parent", "go");
    assert.equal(output, Array(children).fill("concluded").join());
  }
});

Deno.test("time is judged by the journal's clock, and a run of format 1 is told nothing", () => {
  const budgets = { max_turns: 100, timeout_seconds: 300 };
  const plan = {
    agent: { prompt: "Go.", model: {}, budgets },
    preparations: [],
    tools: () => new Map(),
  };
  const after = (turns, situation) => {
    const usage = { input_tokens: 1, cached_input_tokens: 0, output_tokens: 1 };
    const events = [{ type: "run_started", agent: "a", input: "go", situation, active_ms: 0 }];
    for (let n = 0; n < turns; n++) {
      const [call_id, at] = [`c${n}`, n * 30_000];
      const calls = [{ id: call_id, name: "t", arguments: "{}" }];
      events.push(
        { type: "model_requested", active_ms: at },
        { type: "model_responded", text: "", calls, usage, active_ms: at + 10_000 },
        { type: "tool_finished", call_id, status: "ok", output: "", active_ms: at + 30_000 },
      );
    }
    return next(plan, fold("id", events.map((event, n) => ({ ...event, sequence: n + 1 }))));
  };
  assert.equal(after(6, "Today").do, "ask_model");
  assert.match(after(7, "Today").event.text, /only 90 seconds left/);
  assert.deepEqual(
    [after(9, "Today").event.budget, after(9, "Today").event.last],
    ["timeout_seconds", true],
  );
  assert.equal(after(9, undefined).request.system, "Go.");
});

Deno.test("every provider takes a warning, and a resume sends the same request", async () => {
  for (const { provider, mock: serve } of ADAPTERS) {
    const reading = {
      reasoning: "hm",
      calls: [{ name: "workspace_read", arguments: { path: "a.txt" } }],
    };
    await using mock = serve([reading, { text: "done", fault: [401] }]);
    const model = { provider, model: "m", base_url: mock.url };
    using p = agentProject({ a: { ...READER, model, execution: { max_turns: 2 } } }, { files });
    const failed = await p.go([], { code: 1, env: { TZ: "Pacific/Kiritimati" } });
    const resumed = await p.resume(failed, [], { env: { TZ: "Pacific/Pago_Pago" } });
    assert.equal(resumed.output, "done");
    assert.deepEqual(mock.requests[2], mock.requests[1]);
    assert.equal(JSON.stringify(mock.requests[2]).match(/\[ctx: Your budget ends/g).length, 1);
  }
});

Deno.test("the offline providers and a replay cope with a warning", async () => {
  using p = agentProject({
    scripted: {
      ...READER,
      turns: [call("workspace.read", { path: "a.txt" }), "done"],
      execution: { max_turns: 2 },
    },
    ...Object.fromEntries([2, 3].map((max_turns) => [`quoting${max_turns}`, {
      tools: ["search", "get"],
      model: { provider: "extractive" },
      execution: { max_turns },
    }])),
  }, {
    config: { connectors: { filesystem: { docs: { root: "docs" } } } },
    files: { ...files, "docs/coast.md": "# Coast\n\nThe lighthouse is painted every spring.\n" },
  });
  for (const agent of ["scripted", "quoting2", "quoting3"]) {
    const run = await p.json(["agent", "run", agent, "When is the lighthouse painted?"]);
    assert.match(run.output, agent === "scripted" ? /^done$/ : /every spring/);
    assert.doesNotMatch(run.output, /Note:|\[ctx/);
    assert.match((await p.ok(["agent", "inspect", run.id])).stdout, /Budget warning/);
    assert.equal((await p.json(["agent", "replay", run.id])).matches, true);
  }
});
