// Budgets hold before the money is spent, and cost is right.
import assert from "node:assert/strict";
import { openWorkspace } from "../../lib/mod.ts";
import { agentProject, call, locationsOf } from "../support/agents.ts";

const price = { input: 3, output: 15 };
const counts = (input_tokens, output_tokens, more) => ({
  input_tokens,
  cached_input_tokens: 0,
  output_tokens,
  ...more,
});

/** Runs the first of `agents`. The provider "host" gives `answers`, and keeps each request. */
async function run(agents, answers, input = "go", files = {}) {
  using p = agentProject(agents, { files });
  const requests = [];
  const respond = (request) => {
    const answer = answers[requests.push(request) - 1];
    return Promise.resolve({ text: "an answer", calls: [], stop: "end", ...answer });
  };
  const providers = { host: () => ({ respond }) };
  const workspace = await openWorkspace({ ...locationsOf(p), providers });
  return { ...await workspace.run(Object.keys(agents)[0], input), requests };
}

const agent = (execution = {}, model = {}) => ({
  tools: ["workspace.read"],
  execution,
  model: { provider: "host", price, ...model },
});

Deno.test("a request that does not fit a cap is not sent", async () => {
  const words = "word ".repeat(5000);
  const read = { id: "c", name: "workspace.read", arguments: '{"path":"big"}' };
  for (
    const [execution, code] of [
      [{ max_total_tokens: 3000 }, "token_budget"],
      [{ max_cost_usd: 0.01 }, "cost_budget"],
    ]
  ) {
    const parent = {
      tools: ["agent.invoke"],
      permissions: { mode: "full" },
      delegation: { allow: ["a"] },
      execution,
      model: { price },
      turns: [call("agent.invoke", { agent: "a", input: words }), "never"],
    };
    const alone = { a: agent(execution) };
    const big = { big: "word word word word\n".repeat(1500) };
    const ends = [
      await run(alone, [], words),
      await run(alone, [], "語".repeat(5000)),
      await run({ parent, a: agent() }, []),
      await run(alone, [{ calls: [read], usage: counts(200, 10) }], "go", big),
    ];
    assert.deepEqual(ends.map(({ requests }) => requests.length), [0, 0, 0, 1]);
    for (const { error } of ends) {
      assert.equal(error.code, code);
      assert.match(error.message, /about \d+ tokens does not fit, and was not sent/);
    }
  }
});

Deno.test("output is limited to what is left, and a cut there is the budget's failure", async () => {
  const cut = (output) => [{ stop: "length", usage: counts(200, output) }];
  for (
    const [execution, model, output, code, least, most] of [
      [{ max_total_tokens: 1000 }, {}, 700, "token_budget", 500, 990],
      [{ max_cost_usd: 0.01 }, {}, 600, "cost_budget", 500, 666],
      [{ max_total_tokens: 50_000 }, {}, 49_700, "token_budget", 49_000, 50_000],
      [{ max_total_tokens: 50_000 }, {}, 16_384, "output_cut_off", 49_000, 50_000],
      [{ max_total_tokens: 1000 }, { max_output_tokens: 100 }, 100, "output_cut_off", 99, 101],
    ]
  ) {
    const { error, requests: [{ maxOutputTokens }] } = await run({
      a: agent(execution, model),
    }, cut(output));
    assert.equal(error.code, code);
    assert.ok(maxOutputTokens > least && maxOutputTokens < most, `${maxOutputTokens}`);
  }
  for (const free of [agent(), agent({ max_cost_usd: 1 }, { price: { input: 0, output: 0 } })]) {
    const { status, requests } = await run({ a: free }, [{ usage: counts(200, 5) }]);
    assert.deepEqual([status, requests[0].maxOutputTokens], ["completed", undefined]);
  }
});

Deno.test("usage that cannot be true is estimated", async () => {
  const text = "word ".repeat(2000);
  for (const count of [undefined, null, "9", 0, 1, -5000, NaN, Infinity, 1e15]) {
    const usage = count === undefined ? count : counts(count, count, { cached_input_tokens: 1e9 });
    const { usage: seen } = await run({ a: agent() }, [{ text, usage }], text);
    for (const tokens of [seen.input_tokens, seen.output_tokens]) {
      assert.ok(tokens >= 2000 && tokens < 4000, `${count} gave ${tokens}`);
    }
    assert.equal(seen.cached_input_tokens, 0);
  }
});

Deno.test("cache writes are counted, and cost 1.25 times input unless priced", async () => {
  const usage = counts(10_000, 100, { cached_input_tokens: 2000, cache_write_tokens: 4000 });
  for (const [more, cost] of [[{}, 0.0345], [{ cached_input: 0.3, cache_write: 6 }, 0.0381]]) {
    const record = await run({ a: agent({}, { price: { ...price, ...more } }) }, [{ usage }]);
    assert.deepEqual(record.usage, { ...usage, model_turns: 1, cost_usd: cost });
  }
});
