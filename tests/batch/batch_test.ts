// How a batch runs its cases: side by side, within a cap and a rate, and never twice.
import assert from "node:assert/strict";
import { openWorkspace } from "../../lib/mod.ts";
import { call, locationsOf } from "../support/agents.ts";
import { mockChat } from "../support/mock_chat.ts";
import { until } from "../support/project.ts";
import { random } from "../support/random.ts";
import { batchProject, inputOf, jsonl, numbered, on, turnsOf } from "./support.ts";

const READ = { calls: [{ name: "workspace_read", arguments: { path: "a.txt" } }] };
const WRITER = { tools: ["workspace.write"], permissions: { mode: "workspace-write" } };
const statuses = ({ results }) => results.map(({ status }) => status);

Deno.test("as many cases work at once as asked, and results keep the file's order", async () => {
  const held = [];
  let most = 0;
  await using mock = mockChat(async (body) => {
    const { promise, resolve } = Promise.withResolvers();
    most = Math.max(most, held.push(resolve));
    if (held.length === 3) held.splice(0).reverse().forEach((release) => release());
    await promise;
    return `said ${inputOf(body)}`;
  });
  using p = batchProject({ a: { model: on(mock) } }, numbered(9));
  const { results, summary } = await p.batch(["--concurrency", "3"]);
  assert.deepEqual(results.map((it) => it.output), numbered(9).map(({ id }) => `said ${id}`));
  assert.deepEqual([most, summary.passed, summary.usage.model_turns], [3, 9, 9]);
  const [last] = await p.json(["agent", "history", "--batch", summary.batch, "--search", "case 9"]);
  assert.deepEqual(
    [last.id, last.batch],
    [results[8].run_id, { id: summary.batch, case: "case 9", position: 9, repeat: 1 }],
  );
});

Deno.test("shards share out every case once", async () => {
  using p = batchProject({ a: {} }, numbered(5));
  const ids = async (shard) => (await p.batch(["--shard", shard])).results.map(({ id }) => id);
  assert.deepEqual(
    await Promise.all(["1/2", "2/2", "6/6"].map(ids)),
    [["case 1", "case 3", "case 5"], ["case 2", "case 4"], []],
  );
  for (const flags of [["--shard", "0/2"], ["--max-cost-usd", "1,5"], ["--junit", "cases.jsonl"]]) {
    assert.equal((await p.batch(flags, { code: 2 })).error.code, "usage");
  }
});

Deno.test("a batch that is killed at random points ends with every case run once", async () => {
  const { int } = random(21);
  const [total, concurrency] = [60, 4];
  let onRequest = () => {};
  await using mock = mockChat((body) => {
    onRequest();
    return turnsOf(body) ? `said ${inputOf(body)}` : READ;
  });
  using p = batchProject({ a: { model: on(mock), tools: ["workspace.read"] } }, numbered(total));
  const flags = ["--key", "k", "--concurrency", `${concurrency}`];
  const finished = new Set();
  const kills = 6;
  for (let kill = 0; kill < kills; kill++) {
    const live = p.start([...p.command, ...flags]);
    const [from, after] = [mock.requests.length, 1 + int(12)];
    onRequest = () => {
      if (mock.requests.length === from + after) setTimeout(() => live.kill("SIGKILL"), int(6));
    };
    assert.equal((await live.done).signal, "SIGKILL");
    const paidAgain = mock.requests.slice(from).map(inputOf).filter((it) => finished.has(it));
    assert.deepEqual(paidAgain, []);
    const done = openWorkspace(locationsOf(p)).history({ status: "completed", limit: total });
    for (const { input } of done) finished.add(input);
  }
  onRequest = () => {};
  assert.ok(finished.size > 0 && finished.size < total);
  const { results } = await p.batch(flags);
  assert.deepEqual(results.map((it) => it.output), numbered(total).map(({ id }) => `said ${id}`));
  const { total: sum } = await p.json(["agent", "usage"]);
  assert.deepEqual([sum.runs, sum.model_turns], [total, total * 2]);
  const sent = mock.requests.length;
  assert.ok(sent <= total * 2 + kills * concurrency, "only requests in flight are sent again");
  assert.deepEqual((await p.batch(flags)).results, results);
  assert.equal(mock.requests.length, sent);
});

Deno.test("a key refuses another input or prompt, and takes new cases and expectations", async () => {
  using p = batchProject({ a: {} }, numbered(1));
  const [first] = (await p.batch(["--key", "k"])).results;
  const [one, two] = numbered(2);
  p.write({ "cases.jsonl": jsonl([two, { ...one, expect: { contains: "other" } }]) });
  const { results } = await p.batch(["--key", "k"], { code: 1 });
  assert.deepEqual([results[0].passed, results[1].passed], [true, false]);
  assert.equal(results[1].run_id, first.run_id);

  const refusal = async () => (await p.batch(["--key", "k"], { code: 2 })).error.message;
  p.write({ "cases.jsonl": jsonl([two, { ...one, input: "else" }]) });
  assert.match(await refusal(), /"case 1" on line 2 had another input/);
  const agent = ".ctx/agents/a.toml";
  p.write({ "cases.jsonl": jsonl([one]), [agent]: p.read(agent).replace("the task", "more") });
  assert.match(await refusal(), /agent a: prompt changed/);
});

Deno.test("the cap holds with every request as dear as it may be, and over attempts", async () => {
  let spent = 0;
  await using mock = mockChat((body) => {
    const output_tokens = Math.min(body.max_tokens ?? body.max_completion_tokens, 3000);
    spent += (20 + output_tokens * 10) / 1e6;
    const stop = output_tokens < 3000 ? "length" : undefined;
    return { text: "ok", stop, usage: { input_tokens: 20, output_tokens } };
  });
  const model = on(mock, { price: { input: 1, output: 10 } });
  using p = batchProject({ a: { model }, b: { model: on(mock) } }, numbered(20));
  const capped = (cap, code) =>
    p.batch(["--key", "k", "--concurrency", "8", "--max-cost-usd", cap], { code });
  for (const [cap, passed] of [[0.1, 3], [0.1, 3], [0.25, 7]]) {
    const { summary } = await capped(`${cap}`, 1);
    assert.ok(spent <= cap, `${spent} of ${cap}`);
    assert.ok(Math.abs(summary.usage.cost_usd - spent) < 1e-9);
    assert.deepEqual([summary.passed, summary.failed], [passed, 0]);
    assert.equal(summary.stopped.code, "batch_cost_cap");
  }
  assert.equal((await capped("5", 0)).summary.passed, 20);
  spent = 0;
  for (const shard of ["1/2", "2/2"]) {
    await p.batch(["--key", "s", "--shard", shard, "--max-cost-usd", "0.1"], { code: 1 });
  }
  p.write({ "cases.jsonl": '{"id": "new", "input": "another"}' });
  await p.batch(["--key", "s", "--max-cost-usd", "0.1"], { code: 1 });
  assert.ok(spent > 0.09 && spent <= 0.1, `${spent} over two shards and a changed file`);
  const unpriced = await p.batch(["--model", "b", "--max-cost-usd", "1"], { code: 2 });
  assert.match(unpriced.error.message, /"b" has no price/);
});

Deno.test("one rate limit makes all wait, and a tight one fails no case", async () => {
  let [inside, closedUntil, tooEarly] = [0, 0, 0];
  const limited = (ms) => ({ fault: { status: 429, headers: { "retry-after-ms": `${ms}` } } });
  await using mock = mockChat(async () => {
    if (mock.requests.length === 1) {
      await until(() => mock.requests.length === 12);
      closedUntil = Date.now() + 290;
      return limited(300);
    }
    if (mock.requests.length <= 12) {
      await until(() => closedUntil && Date.now() > closedUntil - 200);
      return "ok";
    }
    if (Date.now() < closedUntil) tooEarly++;
    if (inside === 1) return limited(1);
    inside++;
    await new Promise((resolve) => setTimeout(resolve, 10));
    inside--;
    return "ok";
  });
  using p = batchProject({ a: { model: on(mock, { max_retries: 20 }) } }, numbered(30));
  const { summary } = await p.batch(["--concurrency", "12"]);
  assert.deepEqual([summary.passed, tooEarly], [30, 0]);
  assert.ok(mock.requests.length < 90, `${mock.requests.length} requests`);
});

Deno.test("a bad key stops its model's cases, and the same batch goes on later", async () => {
  let fault = 401;
  await using mock = mockChat(() => ({ text: "ok", fault }));
  using p = batchProject({ a: { model: on(mock) }, b: {} }, numbered(3));
  const flags = ["--model", "a", "--model", "b", "--concurrency", "1"];
  const first = await p.batch(flags, { code: 1 });
  assert.deepEqual(
    statuses(first),
    ["failed", "completed", "not_started", "completed", "not_started", "completed"],
  );
  fault = undefined;
  await p.ok(["agent", "resume", first.results[0].run_id]);
  const [resumed] = (await openWorkspace(locationsOf(p)).batchResults(first.summary.batch)).results;
  assert.deepEqual([resumed.status, resumed.outcome], ["completed", "unfinished"]);
  const { results } = await p.batch([...flags, "--key", first.summary.key]);
  assert.equal(results[0].run_id, first.results[0].run_id);
});

Deno.test("a case that waits for an approval holds up no other", async () => {
  const write = { calls: [{ name: "workspace_write", arguments: { path: "b", content: "x" } }] };
  await using mock = mockChat((body) =>
    inputOf(body) === "case 1" && !turnsOf(body) ? write : "ok"
  );
  using p = batchProject({ a: { model: on(mock), ...WRITER } }, numbered(3));
  const paused = await p.batch(["--key", "k", "--concurrency", "1"], { code: 3 });
  assert.deepEqual(statuses(paused), ["waiting_approval", "completed", "completed"]);
  await p.ok(["agent", "deny", paused.results[0].run_id]);
  assert.equal((await p.batch(["--key", "k"])).summary.passed, 3);

  const before = mock.requests.length;
  const live = p.start([...p.command, "--concurrency", "1", "--approvals", "wait"]);
  await until(() => mock.requests.length === before + 3);
  await p.ok(["agent", "approve", (await p.json(["agent", "approvals"]))[0].run_id]);
  assert.deepEqual([(await live.done).code, p.read("b")], [0, "x"]);
});

Deno.test("Ctrl-C reports what there is", async () => {
  await using mock = mockChat((body) => inputOf(body) === "case 1" ? "ok" : new Promise(() => {}));
  using p = batchProject({ a: { model: on(mock) } }, numbered(3));
  const live = p.start([...p.command, "--concurrency", "1", "--json"]);
  await until(() => mock.requests.length === 2);
  live.kill("SIGINT");
  const { code, stdout, stderr } = await live.done;
  assert.deepEqual(statuses(JSON.parse(stdout)), ["completed", "interrupted", "not_started"]);
  assert.equal(code, 130);
  assert.match(stderr, /again with --key \w+/);
});

Deno.test("the library runs a list of cases, and its handler holds up no other", async () => {
  const turns = [call("workspace.write", { path: "b", content: "x" }), "done"];
  using p = batchProject({ a: { turns, ...WRITER } }, []);
  const both = Promise.withResolvers();
  let asked = 0;
  const { summary } = await openWorkspace(locationsOf(p)).batch("a", numbered(2), {
    concurrency: 1,
    approvals() {
      if (++asked === 2) both.resolve(false);
      return both.promise;
    },
  });
  assert.deepEqual([summary.passed, asked, p.exists("b")], [2, 2, false]);
});

Deno.test("no more cases start while 256 beyond the concurrency wait", async () => {
  using p = batchProject({
    a: { turns: [call("workspace.write", { path: "b", content: "x" }), "done"], ...WRITER },
  }, []);
  const full = Promise.withResolvers();
  let [waiting, most, heard] = [0, 0, false];
  const { summary } = await openWorkspace(locationsOf(p)).batch("a", numbered(262), {
    concurrency: 1,
    async approvals() {
      most = Math.max(most, ++waiting);
      if (waiting === 257) full.resolve();
      await full.promise;
      waiting--;
      return false;
    },
    onProgress: ({ message }) => void (/cases wait/.test(message) && (heard = true)),
  });
  assert.deepEqual([summary.passed, most, heard], [262, 257, true]);
});
