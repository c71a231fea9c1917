// One agent through the built program on every provider; only the model alias changes.
import assert from "node:assert/strict";
import { until } from "../support/project.ts";
import { ADAPTERS } from "./adapters.ts";
import { ask, researcherProject } from "./agent_project.ts";

const search = { name: "project_search", arguments: { query: "lighthouse" } };
const ANSWER = "Every spring (coast.md).";

for (const { provider, mock: serve } of ADAPTERS) {
  const test = (name, { script, settings, agent }, body) =>
    Deno.test(`${provider} agent: ${name}`, async () => {
      await using mock = serve(script, { key: "sk-test-key" });
      const model = { provider, model: "m", base_url: mock.url, api_key_env: "KEY", ...settings };
      using p = researcherProject({ [provider]: model }, agent);
      Object.assign(p.env, { KEY: "sk-test-key", CTX_TRUST: "1" });
      await body(p, mock);
      assert.deepEqual(mock.refusals, []);
    });
  const run = ask(provider);
  const usage = { input_tokens: 100, cached_input_tokens: 40, output_tokens: 10 };

  test("survives a cut stream after a call, a 429, a 500 and a stall", {
    script: [
      { reasoning: "look", calls: [search], usage, fault: ["cut", 429, 500] },
      { text: ANSWER, usage, fault: ["stall"] },
    ],
    settings: { idle_timeout_seconds: 2 },
  }, async (p, mock) => {
    const record = await p.json(run);
    assert.deepEqual([record.status, record.output], ["completed", ANSWER]);
    const { model_turns, input_tokens, output_tokens } = record.usage;
    assert.deepEqual([model_turns, input_tokens, output_tokens], [2, 200, 20]);
    assert.ok(mock.requests.length >= 6);
    assert.match(JSON.stringify(mock.requests.at(-1)), /painted every spring/);
    const { tool_invocations } = await p.json(["agent", "inspect", record.id]);
    assert.equal(tool_invocations.length, 1);
  });

  test("estimates usage when the server reports none", {
    script: [{ text: ANSWER, usage: null }],
  }, async (p) => {
    const { usage } = await p.json(run);
    assert.ok(usage.input_tokens > 20 && usage.output_tokens > 2);
  });

  const thinking = (last) => [
    { reasoning: "first thought", text: "Looking.", calls: [search] },
    { reasoning: "second thought", calls: [search, { name: "no such!", arguments: "{" }] },
    { text: ANSWER, ...last },
  ];

  test("fails on a used-up quota, and resumes with the same request", {
    script: thinking({ fault: ["quota"] }),
  }, async (p, mock) => {
    const failed = await p.json(run, { code: 1 });
    assert.deepEqual([failed.status, failed.error.code], ["failed", "provider_quota"]);
    assert.equal(mock.requests.length, 3);
    assert.equal((await p.json(["agent", "resume", failed.id])).output, ANSWER);
    assert.deepEqual(mock.requests[3], mock.requests[2]);
    assert.match(JSON.stringify(mock.requests[3]), /first thought.*second thought/);
  });

  test("is interrupted inside a stream, and resumes", {
    script: thinking({ fault: ["stall"] }),
  }, async (p, mock) => {
    const live = p.start(["--json", ...run]);
    await until(() => mock.requests.length === 3);
    live.kill("SIGINT");
    const { code, stdout } = await live.done;
    const { id, status } = JSON.parse(stdout);
    assert.deepEqual([code, status], [130, "interrupted"]);
    assert.equal((await p.json(["agent", "resume", id])).output, ANSWER);
    assert.deepEqual(mock.requests[3], mock.requests[2]);
  });

  const limit = { status: 400, message: "You have reached your specified API usage limits." };
  test("goes on after a spending limit's 400 and a retired model's 404", {
    script: [{ text: ANSWER, fault: [limit, 404] }],
  }, async (p) => {
    const { id, error } = await p.json(run, { code: 1 });
    assert.equal(error.code, "provider_quota");
    const resume = ["agent", "resume", id];
    assert.equal((await p.json(resume, { code: 1 })).error.code, "provider_rejected");
    assert.equal((await p.json(resume)).output, ANSWER);
  });

  const endings = [
    [{ calls: [search], fault: "cut" }, "provider_unavailable"],
    [{ text: "Hm", fault: "stall" }, "provider_unavailable", { idle_timeout_seconds: 0.3 }],
    [{ fault: 400 }, "provider_rejected"],
    [{ text: "No.", stop: "refusal" }, "refusal"],
    [{ text: "Every", calls: [search], stop: "length" }, "output_cut_off"],
  ];
  for (const [turn, code, settings] of endings) {
    test(`exits 1 as failed on ${turn.fault ?? turn.stop}`, {
      script: [turn],
      settings: { max_retries: 0, ...settings },
    }, async (p) => {
      const { id, status, error } = await p.json(run, { code: 1 });
      assert.deepEqual([status, error.code], ["failed", code]);
      assert.deepEqual((await p.json(["agent", "inspect", id])).tool_invocations, []);
    });
  }

  test("shortens old results after an overflow", {
    script: thinking({ fault: ["overflow"] }),
  }, async (p, mock) => {
    p.write({ "docs/long.md": "The lighthouse keeper climbs the stairs. ".repeat(50) });
    assert.equal((await p.json(run)).output, ANSWER);
    const [refused, accepted] = mock.requests.slice(2).map((r) =>
      JSON.stringify(r.input ?? r.messages)
    );
    assert.ok(accepted.length < refused.length);
  });

  test("repairs an answer that misses the output schema", {
    script: ["Spring.", '{"season": "spring"}'],
    agent: '\n[agent.output]\nschema = "answer.json"\n',
  }, async (p) => {
    const properties = { season: { type: "string" } };
    const schema = {
      type: "object",
      properties,
      required: ["season"],
      additionalProperties: false,
    };
    p.write({ "answer.json": JSON.stringify(schema) });
    assert.deepEqual(JSON.parse((await p.ok(run)).stdout), { season: "spring" });
  });
}

Deno.test("without a key, the error points to the offline model, which cites its source", async () => {
  const hosted = { provider: "openai", model: "m", base_url: "http://127.0.0.1:1/v1" };
  using p = researcherProject({ hosted: { ...hosted, api_key_env: "KEY" } });
  await p.ok(["trust"]);
  assert.match(
    (await p.ok(ask("hosted"), { code: 2 })).stderr,
    /KEY is not set[^]*--model offline/,
  );
  const { output } = await p.json(ask("offline"));
  assert.match(output, /coast.md:1-3\n> # Coast\n>\n> The lighthouse is painted every spring/);
});
