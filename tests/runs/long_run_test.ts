import assert from "node:assert/strict";
import { agentProject, wholeLine } from "../support/agents.ts";
import { mockResponses } from "../support/mock_responses.ts";

const WINDOW = 8000;
const tokensOf = (body) => Math.ceil(JSON.stringify(body).length / 4);
const outputsOf = (body) =>
  body.input.filter(({ type }) => type === "function_call_output").map(({ output }) => output);
const PAGE = "0123456789".repeat(200);

/** A model with a real window, which reads a page `calls` times, then does what `last` says. */
function reader(calls, last = () => ({ text: "done" })) {
  return mockResponses((body) => {
    const usage = { input_tokens: tokensOf(body), output_tokens: 5 };
    if (usage.input_tokens > WINDOW) return { fault: "overflow" };
    if (outputsOf(body).length >= calls) return { ...last(body), usage };
    return { calls: [{ name: "workspace_read", arguments: { path: "p" } }], usage };
  });
}

function workspace(mock, model = {}) {
  const settings = { provider: "openai", model: "m", base_url: mock.url, max_retries: 0, ...model };
  return agentProject({
    a: { model: settings, tools: ["workspace.read"], execution: { max_turns: 200 } },
  }, { files: { p: PAGE } });
}

for (
  const [how, model] of [["context_tokens", { context_tokens: WINDOW }], ["overflow errors", {}]]
) {
  Deno.test(`100 calls fit an 8,000-token window, going by ${how}`, async () => {
    await using mock = reader(100);
    using p = workspace(mock, model);
    const { events } = await p.inspect(await p.go());
    const last = mock.requests.at(-1);
    assert.match(JSON.stringify(last.input[0]), /the task/);
    assert.equal(outputsOf(last).length, 100);
    assert.equal(
      outputsOf(last).at(-1),
      wholeLine(PAGE),
      "the model reads each result before it is shortened",
    );
    const steps = events.filter(({ type }) => type === "context_compacted").length;
    const rewrites = mock.requests.slice(1).filter((body, i) =>
      !JSON.stringify(body.input).startsWith(JSON.stringify(mock.requests[i].input).slice(0, -1))
    );
    assert.equal(rewrites.length, steps, "the prefix changes only at a recorded step");
    if (model.context_tokens) assert.ok(mock.requests.every((body) => tokensOf(body) <= WINDOW));
  });
}

Deno.test("a shortened result reopens as it first was, and a resume sends the same request", async () => {
  let outage = true;
  await using mock = reader(15, (body) => {
    if (outage) return { fault: 500 };
    return outputsOf(body).length > 15
      ? { text: "done" }
      : { calls: [{ name: "runtime_reopen", arguments: { result: 1, offset: 1992 } }] };
  });
  using p = workspace(mock, { context_tokens: WINDOW });
  const failed = await p.go([], { code: 1 });
  const sent = mock.requests.length;
  assert.equal(outputsOf(mock.requests.at(-1))[0], "[reopen result=1]");
  outage = false;
  p.write({ p: "changed since" });
  await p.resume(failed);
  assert.deepEqual(mock.requests[sent], mock.requests[sent - 1]);
  assert.equal(outputsOf(mock.requests.at(-1)).at(-1), "0123456789\n[lines 1-1 of 1]");
});

Deno.test("a request that cannot be made to fit fails clearly", async () => {
  await using mock = reader(0);
  using p = workspace(mock);
  const run = await p.json(["agent", "run", "a", "long ".repeat(9000)], { code: 1 });
  assert.equal(run.error.code, "context_overflow");
});
