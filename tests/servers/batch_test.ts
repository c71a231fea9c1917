// A staged batch with checks: killed as it starts, copies, edits, checks or cleans up, and on PostgreSQL.
import assert from "node:assert/strict";
import { batchProject, inputOf, numbered, on, turnsOf } from "../batch/support.ts";
import { openWorkspace } from "../../lib/mod.ts";
import { locationsOf } from "../support/agents.ts";
import { mockChat } from "../support/mock_chat.ts";
import { random } from "../support/random.ts";
import { postgresServer } from "./fleet/postgres.ts";

const [TOTAL, CONCURRENCY, KILLS] = [60, 3, Number(Deno.env.get("KILLS") ?? 15)];

Deno.test("a staged batch that is killed at random times runs and edits each case once", async () => {
  const { int } = random(Number(Deno.env.get("SEED") ?? 1));
  let onRequest = () => {};
  await using mock = mockChat((body) => {
    onRequest();
    const edit = { path: "a.txt", old_text: "port", new_text: `port ${inputOf(body)}` };
    return turnsOf(body) ? "ok" : { calls: [{ name: "workspace_patch", arguments: edit }] };
  });
  const cases = numbered(TOTAL)
    .map((it) => ({ ...it, expect: { check: ["grep", "-qx", `port ${it.id} 4711`, "a.txt"] } }));
  using p = batchProject({
    a: { model: on(mock), tools: ["workspace.patch"], permissions: { mode: "workspace-write" } },
  }, cases);
  const flags = ["--staged", "--key", "k", "--concurrency", `${CONCURRENCY}`];
  const workspace = openWorkspace(locationsOf(p));
  let killed = 0;
  for (let attempt = 0; attempt < KILLS; attempt++) {
    const finished = workspace.history({ status: "completed", limit: TOTAL }).map((it) => it.input);
    const from = mock.requests.length;
    const live = p.start([...p.command, ...flags]);
    let timer;
    const arm = () => timer ??= setTimeout(() => live.kill("SIGKILL"), int(250));
    // From the first request too, so that a slow machine is not only ever killed as it starts.
    onRequest = arm;
    if (attempt % 3 === 0) arm();
    if ((await live.done).signal === "SIGKILL") killed++;
    clearTimeout(timer);
    const asked = mock.requests.slice(from).map(inputOf);
    assert.deepEqual(asked.filter((input) => finished.includes(input)), []);
  }
  onRequest = () => {};
  assert.ok(killed >= 5, `${killed} kills`);
  assert.equal((await p.batch(flags)).summary.passed, TOTAL);
  const { runs, model_turns } = workspace.usage().total;
  assert.deepEqual([runs, model_turns, p.read("a.txt")], [TOTAL, TOTAL * 2, "port 4711\n"]);
  assert.ok(mock.requests.length <= TOTAL * 2 + killed * CONCURRENCY);
});

Deno.test("a batch goes on, is checked and is read back from PostgreSQL too", async () => {
  await using pg = await postgresServer();
  const cases = numbered(20).map((it) => ({
    ...it,
    expect: { check: ["test", it.id, "!=", "case 7"] },
  }));
  using p = batchProject({ a: {} }, cases);
  p.env.CTX_JOURNAL_URL = await pg.database();
  const go = (...flags) => p.batch(["--key", "k", "--concurrency", "10", ...flags], { code: 1 });
  const odd = await go("--shard", "1/2");
  const { results, summary } = await go();
  assert.deepEqual(results.filter((_, at) => at % 2 === 0), odd.results);
  assert.deepEqual([summary.passed, results[6].outcome], [19, "failed"]);
  assert.equal((await p.json(["agent", "usage"])).total.runs, 20);
});
