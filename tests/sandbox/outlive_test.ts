import assert from "node:assert/strict";
import { BASE_FLAGS, BUNDLE_FLAGS } from "../../lib/sandbox/release_flags.ts";
import { noteFamily, stillRunning } from "../../lib/sandbox/running.ts";
import { acting, APPROVED } from "../dev_tools/support.ts";
import { binding } from "../support/agents.ts";
import { isAlive } from "../support/machine.ts";
import { CTX_BIN, project, ROOT, until } from "../support/project.ts";

/** Leaves the pids of a child, a deaf one, an orphan in its own session and one with no mark. */
const BROOD = `
  own() { exec perl -e 'use POSIX; setsid; exec @ARGV' "$@"; }
  [ -e pids ] && { echo paid >> ledger; exit; }
  sleep 600 & echo $! >> tmp
  (trap '' TERM HUP; exec sleep 600) & echo $! >> tmp
  (own sleep 600 & echo $! >> tmp)
  own env -i sleep 600 & echo $! >> tmp
  (env -i sleep 600 & echo $! >> tmp)
  echo $$ >> tmp; mv tmp pids; wait; echo paid >> ledger`;

const brood = (more) =>
  acting([["process.exec", { argv: ["sh", "brood.sh"], ...more }]], {
    files: { "brood.sh": BROOD },
  });
const RUN = ["agent", "run", "dev", "go", ...APPROVED];
const pidsOf = (p) => p.read("pids").trim().split("\n");
const allEnded = (p) => until(() => !pidsOf(p).some(isAlive));

/** Starts ctx as the leader of a group, and waits for its program. */
async function started(p, argv = [CTX_BIN]) {
  const leader = ["-e", "setpgrp; exec @ARGV", ...argv, ...RUN];
  const live = p.start(leader, { bin: "perl" });
  await until(() => p.exists("pids"));
  return live;
}

async function watcherOf(p, { child }) {
  const args = ["-ww", "-A", "-o", "ppid=,pid=,command="];
  const line = new RegExp(`^ *${child.pid} +(\\d+) /bin/sh -c [^]*?ctx-family watch`, "m");
  return Number(line.exec((await p.ok(args, { bin: "ps" })).stdout)?.[1]);
}

Deno.test("nothing of a program outlives ctx, however ctx ends", async () => {
  const endings = [
    ...["SIGKILL", "SIGQUIT", "SIGABRT", "SIGTERM"].map((name) => (pid) => Deno.kill(pid, name)),
    (pid) => Deno.kill(-pid, "SIGKILL"),
  ];
  await Promise.all(endings.map(async (end) => {
    using p = brood();
    const live = await started(p);
    end(live.child.pid);
    await live.done;
    await allEnded(p);
  }));
});

Deno.test("a timeout ends the whole family before the model is told", async () => {
  const alive = "for pid in $(cat pids); do ps -o stat= -p $pid; done | grep -v Z";
  using p = acting([
    ["process.exec", { argv: ["sh", "brood.sh"], timeout_seconds: 1 }],
    ["process.exec", { argv: ["sh", "-c", alive] }],
  ], { files: { "brood.sh": BROOD } });
  const [timed, after] = await p.calls(APPROVED);
  assert.equal(timed.status, "unknown");
  assert.deepEqual(JSON.parse(after.output), { exit_code: 1, stdout: "", stderr: "" });
});

Deno.test("a watcher that is killed is replaced", async () => {
  using p = brood();
  const live = await started(p);
  const first = await watcherOf(p, live);
  Deno.kill(first, "SIGKILL");
  await until(async () => ![first, NaN].includes(await watcherOf(p, live)));
  await p.ok(["--version"]);
  live.kill("SIGKILL");
  await allEnded(p);
});

Deno.test("with the watcher killed too, a call is reconciled only once all of it has ended", async () => {
  using p = brood();
  const live = await started(p);
  const watcher = await watcherOf(p, live);
  live.kill("SIGSTOP");
  Deno.kill(watcher, "SIGKILL");
  live.kill("SIGKILL");
  await live.done;
  const [run] = await p.json(["agent", "history"]);
  const [{ call_id, running }] = (await p.resume(run, [], { code: 4 })).pending;
  const reconcile = ["agent", "reconcile", run.id, call_id, "--outcome", "not-done"];
  const [child, deaf, orphan, ...rest] = pidsOf(p).map(Number);
  try {
    assert.deepEqual(running.toSorted(), pidsOf(p).map(Number).sort());
    assert.match((await p.ok(["agent", "inspect", run.id])).stdout, /still running \(pid \d+/);
  } finally {
    for (const pid of [...rest.reverse(), child, deaf]) Deno.kill(pid, "SIGKILL");
  }
  const { stderr } = await p.run(reconcile).finally(() => Deno.kill(orphan, "SIGKILL"));
  assert.match(stderr, new RegExp(`still running[^]*kill -9 ${orphan}\``));
  await p.ok(reconcile);
  await p.resume(run, APPROVED);
  assert.equal(p.read("ledger"), "paid\n");
});

Deno.test("a later process with the same id is not taken for the program", async () => {
  using p = project();
  const call = { folder: p.root, runId: "r", callId: "c" };
  assert.deepEqual(stillRunning(call), []);
  await using other = new Deno.Command("sleep", { args: ["600"], detached: true }).spawn();
  noteFamily(call, { mark: "none", root: { pid: other.pid, at: Date.now() } });
  assert.deepEqual(stillRunning(call), [other.pid]);
  noteFamily(call, { mark: "none", root: { pid: other.pid, at: Date.now() - 20_000 } });
  assert.deepEqual(stillRunning(call), []);
});

Deno.test("under flags that name the programs, as much holds as Deno allows", async () => {
  const scoped = (p, names) => [
    ...[Deno.execPath(), "run", "--allow-read", `--allow-write=${p.base}`, "--allow-env"],
    ...[`--allow-run=${names}`, ...BASE_FLAGS, ...BUNDLE_FLAGS, `${ROOT}/dist/ctx.js`],
  ];
  const argv = [
    "perl",
    "-e",
    "open F, '>tmp'; print F $$; close F; rename 'tmp', 'pids'; sleep 600",
  ];
  const napping = () =>
    acting([["nap", {}]], { files: binding("nap", "builtin.command", { config: { argv } }) });
  const cases = [
    ["perl", (pid) => Deno.kill(pid, "SIGQUIT")],
    ["perl", (pid) => Deno.kill(-pid, "SIGKILL")],
    ["perl,/bin/sh", (pid) => Deno.kill(pid, "SIGKILL")],
  ];
  await Promise.all(cases.map(async ([names, end]) => {
    using p = napping();
    end((await started(p, scoped(p, names))).child.pid);
    await allEnded(p);
  }));

  // Nothing can end it here, but it cannot act twice.
  using p = napping();
  const live = await started(p, scoped(p, "perl"));
  live.kill("SIGKILL");
  await live.done;
  try {
    const [{ id, pending: [{ call_id }] }] = await p.json(["agent", "history"]);
    const reconcile = ["agent", "reconcile", id, call_id, "--outcome", "not-done"];
    assert.match((await p.ok(reconcile, { code: 1 })).stderr, /is still running/);
    const [bin, ...args] = scoped(p, "perl");
    assert.match((await p.ok([...args, ...reconcile], { bin, code: 1 })).stderr, /may still be/);
  } finally {
    Deno.kill(Number(p.read("pids")), "SIGKILL");
  }
});
