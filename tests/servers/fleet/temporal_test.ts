// examples/fleet on a real Temporal, while workers are killed and frozen and PostgreSQL restarts.
// FLEET_RUNS sets how many runs there are; 200 take several minutes.
import assert from "node:assert/strict";
import { cpSync } from "node:fs";
import { dirname, join } from "node:path";
import { sleep } from "../../../lib/base/async.ts";
import { fingerprint } from "../../../lib/base/hash.ts";
import { openWorkspace } from "../../../lib/mod.ts";
import { locationsOf } from "../../support/agents.ts";
import { freePorts } from "../../support/machine.ts";
import { mockChat } from "../../support/mock_chat.ts";
import { CTX_BIN, project, ROOT, until } from "../../support/project.ts";
import { postgresServer } from "./postgres.ts";

const RUNS = Number(Deno.env.get("FLEET_RUNS") ?? 12);
const EXAMPLE = join(ROOT, "examples/fleet");
/** Longer than a lease here, and than the workflow waits for a heartbeat. */
const FREEZE_MS = 12_000;

const isDenied = (name) => name.endsWith("4");

/** The SDK is 280 MB, so it is installed once, beside the servers that .ci/run keeps. */
async function installedSdk(p) {
  const env = Deno.env.toObject();
  const name = `ctx-ci/temporal-${fingerprint(p.read("package.json"))}`;
  const folder = join(env.XDG_CACHE_HOME ?? join(env.HOME, ".cache"), name);
  if (!p.exists(join(folder, "installed"))) {
    p.write({ [join(folder, "package.json")]: p.read("package.json") });
    const args = ["install", "--prefer-offline", "--no-audit", "--no-fund", "--ignore-scripts"];
    await p.ok(args, { bin: "npm", cwd: folder, env });
    p.write({ [join(folder, "installed")]: "" });
  }
  return join(folder, "node_modules");
}

/** The operator's machine, with the example's Node code installed and a Temporal server running. */
async function headquarters() {
  const p = project({ ledger: "" });
  const filter = (path) => !path.endsWith("node_modules");
  cpSync(join(EXAMPLE, "temporal"), p.root, { recursive: true, filter });
  Deno.symlinkSync(await installedSdk(p), p.path("node_modules"));
  const [port] = freePorts(1);
  p.env.TEMPORAL_ADDRESS = `127.0.0.1:${port}`;
  p.start(["server", "start-dev", "--headless", "--ip=127.0.0.1", `--port=${port}`], {
    bin: "temporal",
  });
  const temporal = (...args) => p.run(args, { bin: "temporal" });
  await until(async () => (await temporal("workflow", "count")).code === 0, "Temporal to start");
  const fleet = (...args) => p.run(["fleet.js", ...args], { bin: "node" });
  return Object.assign(p, { temporal, fleet });
}

/** A checkout whose notices go to the ledger, with a worker in a process group of its own. */
function machine(name, hq, model, journalUrl) {
  const p = project();
  cpSync(join(EXAMPLE, ".ctx"), p.path(".ctx"), { recursive: true });
  p.write({
    ".ctx/config.toml": p.read(".ctx/config.toml").replace(
      /provider[^]*/,
      `provider = "openai-chat"\nmodel = "m"\nbase_url = "${model.url}"\n`,
    ),
    name,
    "scripts/send.sh": `sleep 0.2; echo "$1 $(cat name)" >> '${hq.path("ledger")}'; sleep 0.5`,
  });
  const env = {
    ...p.env,
    PATH: `${dirname(CTX_BIN)}:${p.env.PATH}`,
    TEMPORAL_ADDRESS: hq.env.TEMPORAL_ADDRESS,
    CTX_JOURNAL_URL: journalUrl,
    CTX_MACHINE: name,
    RUNS_AT_ONCE: "2",
  };
  const options = {
    cwd: p.root,
    env,
    clearEnv: true,
    detached: true,
    stdout: "null",
    stderr: "null",
  };
  const start = () =>
    new Deno.Command("node", { args: [hq.path("worker.js")], ...options }).spawn();
  let worker = start();
  const signal = (name) => Deno.kill(-worker.pid, name);
  return {
    name,
    locations: locationsOf(p),
    async kill() {
      signal("SIGKILL");
      await worker.status;
      worker = start();
    },
    async freeze() {
      signal("SIGSTOP");
      await sleep(FREEZE_MS);
      signal("SIGCONT");
    },
    async [Symbol.asyncDispose]() {
      signal("SIGKILL");
      await worker.status;
      p[Symbol.dispose]();
    },
  };
}

Deno.test(`${RUNS} runs on three Temporal workers have each approved effect once`, async () => {
  await using pg = await postgresServer();
  const journalUrl = `${await pg.database()}?lease_seconds=5`;
  using hq = await headquarters();
  await using model = mockChat(({ messages, tools }) => {
    if (messages.some(({ role }) => role === "tool")) return "Done.";
    const [text] = /order-\d+/.exec(JSON.stringify(messages));
    return { calls: [{ name: tools[0].function.name, arguments: { text } }] };
  });
  await using held = new AsyncDisposableStack();
  const machines = ["a", "b", "c"].map((name) => held.use(machine(name, hq, model, journalUrl)));
  const workspace = openWorkspace({ ...machines[0].locations, stateDir: hq.stateDir, journalUrl });
  const names = Array.from({ length: RUNS }, (_, at) => `order-${at + 1}`);
  hq.write({ "cases.jsonl": names.map((id) => JSON.stringify({ id, input: id })).join("\n") });
  const start = () => hq.ok(["fleet.js", "start", "k", "cases.jsonl", "notifier"], { bin: "node" });
  await start();
  await start();

  const ledger = () => hq.read("ledger").split("\n").slice(0, -1).map((line) => line.split(" "));
  const timesSent = (name) => ledger().filter(([sent]) => sent === name).length;
  let [standing, since] = ["", Date.now()];
  /** Waits a moment, and fails if nothing has changed for a long time. */
  const pause = async (now) => {
    if (now !== standing) [standing, since] = [now, Date.now()];
    if (Date.now() - since > 75_000) {
      const { stdout } = await hq.fleet("status", "k", "cases.jsonl");
      assert.fail(`the fleet has stalled: ${now}\n${stdout}`);
    }
    await sleep(300);
  };
  const runs = () => workspace.history({ limit: 2 * RUNS }).catch(() => []);

  let isCalm = false;
  const faults = { kill: 0, freeze: 0, restart: 0 };
  /** Each fault strikes just after an effect, while its program still runs. */
  async function strike() {
    const [under, kinds] = [new Map(), Object.keys(faults)];
    for (let seen = 0, next = 0, struck = 0; !isCalm; await sleep(20)) {
      const lines = ledger();
      const victim = lines.length > seen && machines.find(({ name }) => name === lines.at(-1)[1]);
      seen = lines.length;
      if (!victim || seen < next || under.has(victim)) continue;
      next = seen + Math.ceil(Math.sqrt(RUNS) / 2);
      const kind = kinds[struck++ % 3];
      faults[kind]++;
      const fault = kind === "restart" ? pg.stop().then(pg.start) : victim[kind]();
      under.set(victim, fault.finally(() => under.delete(victim)));
    }
    await Promise.all(under.values());
  }
  const striking = strike();

  const asked = new Set();
  const isAtRest = ({ status }) => status === "completed" || status === "needs_reconciliation";
  try {
    for (let all = []; all.filter(isAtRest).length < RUNS;) {
      await pause(all.map(({ status }) => status).join());
      all = await runs();
      assert.equal(all.find(({ error }) => error)?.error, undefined);
      const waiting = all.filter(({ pending }) => pending[0]?.reason === "approval").slice(0, 6);
      await Promise.all(waiting.map(({ input, pending: [{ call_id }] }) => {
        if (!asked.has(input)) assert.equal(timesSent(input), 0, `${input} was sent unapproved`);
        asked.add(input);
        const decision = { verdict: isDenied(input) ? "deny" : "approve", callId: call_id };
        // One that comes before the workflow waits is refused, and is sent again.
        return hq.temporal(
          ...["workflow", "update", "start", "--wait-for-stage=accepted", "--name=decide"],
          ...[`--workflow-id=k/${input}`, `--input=${JSON.stringify(decision)}`],
        );
      }));
    }
  } finally {
    isCalm = true;
    await striking;
  }
  assert.ok(Object.values(faults).every(Boolean), JSON.stringify(faults));
  for (const name of names) assert.ok(timesSent(name) <= 1, `${name} was sent twice`);

  const reconciled = { "done": 0, "not-done": 0 };
  for (let open = RUNS; open > 0; await pause(`${open} are open`)) {
    const { stdout } = await hq.ok(["fleet.js", "status", "k", "cases.jsonl"], { bin: "node" });
    const lines = stdout.trim().split("\n").map((line) => JSON.parse(line));
    open = lines.filter(({ status }) => status !== "completed").length;
    for (const { case: id, status, error, pending: [call] = [] } of lines) {
      assert.notEqual(status, "failed", error);
      if (!call) continue;
      assert.match((await hq.fleet("approve", id, call.call_id)).stderr, /waits for done/);
      assert.match(call.machine, /^[abc]$/);
      const outcome = timesSent(id.slice(2)) ? "done" : "not-done";
      assert.equal((await hq.fleet(outcome, id, call.call_id)).code, 0);
      reconciled[outcome]++;
    }
  }
  assert.ok(reconciled.done > 0, "no fault struck inside an effect");
  assert.deepEqual(names.map(timesSent), names.map((name) => isDenied(name) ? 0 : 1));
  assert.deepEqual((await runs()).map(({ status }) => status), Array(RUNS).fill("completed"));
  assert.equal(asked.size, RUNS);
  console.log({ faults, reconciled, machines: new Set(ledger().map(([, name]) => name)).size });
});
