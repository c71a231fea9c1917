// One owner for each run, whatever happens to processes, the network and the server.
import assert from "node:assert/strict";
import { journalServer } from "../../../lib/config/journal_url.ts";
import { call } from "../../support/agents.ts";
import { until } from "../../support/project.ts";
import { onceFree, RUN, sh, twoMachines } from "./machines.ts";
import { sharedServer } from "./postgres.ts";
import { APPEND, relayTo } from "./wire.ts";

const pg = sharedServer();
const SHORT = "?lease_seconds=2";

const effect = (out) => [sh(`echo x >> ${out}/log`)];
/** An effect whose program then waits for the file `go`. */
const held = (out) => [
  sh(`echo x >> ${out}/log; echo $$ > ${out}/pid; until [ -e ${out}/go ]; do sleep 0.05; done`),
];
const eventsOf = async (p, run) => (await p.inspect(run)).events.map(({ type }) => type);
const errorOf = async (live) => JSON.parse((await live.done).stdout).error;
const reconcile = (p, run, outcome) =>
  p.ok(["agent", "reconcile", run.id, run.pending[0].call_id, "--outcome", outcome]);

Deno.test("by default a lease ends within 30 seconds", () => {
  assert.ok(journalServer("postgres://127.0.0.1/x").leaseMs <= 30_000);
});

Deno.test("machines that start one key on an empty database make one run", async () => {
  using m = twoMachines(await pg.database(), effect);
  const results = await Promise.all([m.a, m.b, m.a, m.b, m.a, m.b].map((p) => p.run(RUN)));
  const records = results.map(({ stdout }) => JSON.parse(stdout));
  for (const { status, error } of records) {
    assert.ok(status === "completed" || error.code === "run_owned", JSON.stringify(error));
  }
  assert.deepEqual([new Set(records.map(({ id }) => id)).size, m.effects()], [1, 1]);
});

Deno.test("an owner keeps its run for as long as it lives, and hears a cancel", async () => {
  using m = twoMachines(await pg.database() + SHORT, held);
  const live = m.a.start(RUN);
  await until(m.effects);
  let refused;
  for (const since = Date.now(); Date.now() - since < 3000;) {
    refused = JSON.parse((await m.b.ok(RUN, { code: 4 })).stdout);
    assert.deepEqual([refused.status, refused.error.code], ["running", "run_owned"]);
  }
  await m.b.ok(["agent", "cancel", refused.id]);
  assert.equal(JSON.parse((await live.done).stdout).status, "cancelled");
});

Deno.test("an owner that was frozen inside an effect records nothing when it wakes", async () => {
  using m = twoMachines(await pg.database() + SHORT, (out) => [...held(out), ...effect(out)]);
  const live = m.a.start(RUN);
  await until(m.effects);
  live.kill("SIGSTOP");
  const run = await onceFree(m.b);
  assert.deepEqual([run.status, run.pending[0].machine], ["needs_reconciliation", "machine-a"]);
  const { stdout } = await m.b.ok(["agent", "approvals"]);
  assert.match(stdout, /ran on machine-a, and its program may still be alive there/);

  m.outside.write({ go: "" });
  const before = await eventsOf(m.b, run);
  live.kill("SIGCONT");
  assert.equal((await errorOf(live)).code, "run_lost");
  assert.deepEqual([await eventsOf(m.b, run), m.effects()], [before, 1]);
  await reconcile(m.b, run, "done");
  await m.b.ok(RUN);
  assert.equal(m.effects(), 2);
});

Deno.test("an owner that was frozen as its intent was stored does not act on it", async () => {
  const url = await pg.database() + SHORT;
  using m = twoMachines(url, effect);
  using relay = await relayTo(url);
  const live = m.a.start(RUN, { env: { CTX_JOURNAL_URL: relay.url } });
  await new Promise((resolve) =>
    relay.onSend = (text) =>
      text.includes("tool_started") ? () => resolve(live.kill("SIGSTOP")) : undefined
  );
  await reconcile(m.b, await onceFree(m.b), "not-done");
  await m.b.ok(RUN);
  live.kill("SIGCONT");
  assert.deepEqual([(await errorOf(live)).code, m.effects()], ["run_lost", 1]);
});

Deno.test("an owner that is cut off ends its program and stops, and the run goes on", async () => {
  const url = await pg.database() + SHORT;
  using m = twoMachines(url, held);
  using relay = await relayTo(url);
  const live = m.a.start(RUN, { env: { CTX_JOURNAL_URL: relay.url } });
  await until(() => m.outside.exists("pid") && m.outside.read("pid"));
  relay.isSilent = true;
  const { code, hint } = await errorOf(live);
  assert.deepEqual([code, /ctx agent resume/.test(hint)], ["run_lost", true]);
  await m.a.ok(["-c", `kill -0 ${m.outside.read("pid")}`], { bin: "sh", code: 1 });
  await reconcile(m.b, await onceFree(m.b), "done");
  await m.b.ok(RUN);
  assert.equal(m.effects(), 1);
});

Deno.test("a commit whose request or answer is lost is stored exactly once", async () => {
  const url = await pg.database();
  using m = twoMachines(url, effect);
  using relay = await relayTo(url);
  const faults = ["drop", () => "drop", undefined];
  let commits = 0;
  relay.onSend = (text) =>
    /commit\0/.test(text) && isDeciding || !isDeciding && APPEND.test(text)
      ? faults[commits++ % 3]
      : undefined;
  let isDeciding = false;
  const env = { CTX_JOURNAL_URL: relay.url };
  await m.a.ok(["agent", "history"]);
  const run = await m.a.go([], { env, code: 3 });
  [isDeciding, commits] = [true, 0];
  await m.a.ok(["agent", "approve", run.id], { env });
  assert.equal(commits, 3);
  isDeciding = false;
  await m.a.resume(run, [], { env });
  assert.ok(commits > 9);

  const calm = await m.b.go([], { code: 3 });
  await m.b.ok(["agent", "approve", calm.id]);
  await m.b.resume(calm);
  assert.deepEqual([await eventsOf(m.b, run), m.effects()], [await eventsOf(m.b, calm), 2]);
});

Deno.test("a client that is frozen inside a transaction holds nobody up for good", async () => {
  const url = await pg.database() + SHORT;
  using m = twoMachines(url, effect);
  using relay = await relayTo(url);
  const run = await m.a.go([], { code: 3 });
  const live = m.a.start(["agent", "deny", run.id], { env: { CTX_JOURNAL_URL: relay.url } });
  await new Promise((resolve) =>
    relay.onSend = (text) => text.includes(".receipts") ? resolve(live.kill("SIGSTOP")) : undefined
  );
  relay.onSend = () => {};
  await m.b.ok(["agent", "approve", run.id]);
  await m.b.resume(run);
  live.kill("SIGCONT");
  assert.deepEqual([(await live.done).code, m.effects()], [2, 1]);
});

Deno.test("a run outlasts a restart of the server, and with none it never acts", async () => {
  const url = await pg.database();
  using m = twoMachines(url, (out) => [...held(out), ...effect(out)]);
  const live = m.a.start(RUN);
  await until(m.effects);
  await pg.stop();
  m.outside.write({ go: "" });
  const { stderr } = await m.b.ok(RUN.slice(0, -1), {
    env: { CTX_JOURNAL_URL: url + SHORT },
    code: 1,
  });
  assert.match(stderr, /cannot reach the journal at 127\.0\.0\.1:\d+/);
  assert.equal(m.effects(), 1);
  await pg.start();
  assert.deepEqual([(await live.done).code, m.effects()], [0, 2]);
});

Deno.test("a staged run goes on from its last snapshot on a machine with the same base", async () => {
  const turns = (out) => [
    call("workspace.write", { path: "new.txt", content: "from a\n" }),
    sh("echo changed > old.txt; printf '\\377\\000' > raw.bin"),
    sh(`cat new.txt old.txt raw.bin | wc -c >> ${out}/log; echo from b >> new.txt`),
  ];
  const files = { "old.txt": "old\n", "base.txt": "base\n" };
  using m = twoMachines(await pg.database(), turns, { files });
  const run = await m.a.go(["--staged"], { code: 3 });
  await m.b.ok(["agent", "approve", run.id]);
  await m.a.resume(run, [], { code: 3 });
  await m.b.ok(["agent", "approve", run.id]);

  m.b.write({ "base.txt": "other\n" });
  const { error } = await m.b.resume(run, [], { code: 4 });
  assert.deepEqual([error.code, /base\.txt/.test(error.message)], ["base_changed", true]);
  m.b.write(files);
  await m.b.resume(run);
  assert.equal(m.outside.read("log").trim(), "17");
  await m.a.ok(["agent", "apply", run.id]);
  assert.deepEqual([m.a.read("new.txt"), m.b.exists("new.txt")], ["from a\nfrom b\n", false]);
});

Deno.test("a staged run that comes back to its first machine has the other's changes", async () => {
  const turns = (out) => [sh("echo 1 > n"), sh("echo 2 >> n"), sh(`cat n >> ${out}/log`)];
  using m = twoMachines(await pg.database(), turns);
  const run = await m.a.go(["--staged"], { code: 3 });
  for (const [p, code] of [[m.a, 3], [m.b, 3], [m.a, 0]]) {
    await p.ok(["agent", "approve", run.id]);
    await p.resume(run, [], { code });
  }
  assert.equal(m.outside.read("log"), "1\n2\n");
});
