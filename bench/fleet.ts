// A shared journal: what a turn costs there, and how many runs a second its workers finish.
import { cpSync } from "node:fs";
import { dirname, join } from "node:path";
import { sleep } from "../lib/base/async.ts";
import { statIfPresent } from "../lib/base/files.ts";
import { openWorkspace } from "../lib/mod.ts";
import { layOut } from "./loop.ts";
import { job, serveModel } from "./loop_model.ts";
import { CTX, DATABASE, median, newWorkspaceId, timed } from "./support.ts";

const EXAMPLE = join(import.meta.dirname!, "../examples/fleet");
const WORKERS = [1, 2, 4];

function nameWorkspace(root: string, more = ""): void {
  const config = newWorkspaceId() + more;
  Deno.writeTextFileSync(join(root, ".ctx/config.toml"), config, { append: true });
}

/** A turn is the difference between the loop benchmark's jobs of 401 calls and of 1. */
async function turns(root: string, rounds: number): Promise<void> {
  await using server = serveModel();
  layOut(root, `http://127.0.0.1:${server.addr.port}/v1`);
  nameWorkspace(root);
  const samples = [];
  for (let round = 0; round <= rounds; round++) {
    for (const [store, CTX_JOURNAL_URL] of Object.entries({ SQLite: "", PostgreSQL: DATABASE })) {
      const env = { CTX_JOURNAL_URL, CTX_STATE_DIR: `${root}-state` };
      const run = (calls: number) =>
        timed([CTX, "agent", "run", "bench", job(calls).task], root, env);
      const [short, long] = [await run(1), await run(401)];
      const [wall, cpu] = [(long.wall - short.wall) / 400, (long.cpu - short.cpu) / 400];
      if (round) samples.push({ store, figures: [wall, cpu, short.cpu] });
    }
  }
  console.log("| | ms a turn | CPU ms a turn | CPU ms, 1 call |\n| --- | --- | --- | --- |");
  for (const [store, own] of Map.groupBy(samples, ({ store }) => store)) {
    const figures = [0, 1, 2].map((at) => median(own.map(({ figures }) => figures[at]!)));
    console.log(`| ${store} | ${figures.map((it) => it.toPrecision(3)).join(" | ")} |`);
  }
}

/** examples/fleet with `runs` cases, its effect approved beforehand, and a model this slow. */
function fleetIn(root: string, runs: number, delay_ms: number): void {
  for (const name of [".ctx", "scripts"]) {
    cpSync(join(EXAMPLE, name), join(root, name), { recursive: true });
  }
  const write = (path: string, text: string) => Deno.writeTextFileSync(join(root, path), text);
  const [call, text] = JSON.parse(Deno.readTextFileSync(join(root, ".ctx/script.json")));
  write(".ctx/script.json", JSON.stringify([{ ...call, delay_ms }, { text, delay_ms }]));
  write(".ctx/config.toml", '[models.default]\nprovider = "fake"\nscript = ".ctx/script.json"\n');
  const agent = ".ctx/agents/notifier.toml";
  write(agent, Deno.readTextFileSync(join(root, agent)).replace(/allow = .*\n.*/, 'mode = "full"'));
  nameWorkspace(root);
  Deno.mkdirSync(`${root}-config`);
  Deno.writeTextFileSync(`${root}-config/config.toml`, '[policy]\nallow = ["process_execute"]\n');
  write("cases.jsonl", '{"input": "Send it."}\n'.repeat(runs));
}

const envOf = (root: string, worker: number) => ({
  PATH: `${dirname(CTX)}:${Deno.env.get("PATH")}`,
  CTX_JOURNAL_URL: DATABASE,
  CTX_CONFIG_DIR: `${root}-config`,
  CTX_STATE_DIR: `${root}-state-${worker}`,
});

/** Each way does all the cases in `root`, and gives the milliseconds that it took. */
type Way = (root: string, workers: number, runs: number) => Promise<number>;

const shards: Way = async (root, workers) => {
  const batch = [CTX, "agent", "batch", "notifier", "cases.jsonl", "--key=k"];
  const all = Array.from(
    { length: workers },
    (_, at) => timed([...batch, `--shard=${at + 1}/${workers}`], root, envOf(root, at)),
  );
  return Math.max(...(await Promise.all(all)).map(({ wall }) => wall));
};

const temporal: Way = async (root, count, runs) => {
  const script = (name: string) => join(EXAMPLE, "temporal", name);
  await using workers = new AsyncDisposableStack();
  for (let at = 0; at < count; at++) {
    const options = { args: [script("worker.js")], cwd: root, env: envOf(root, at) };
    const worker = workers.use(new Deno.Command("node", { ...options, stderr: "piped" }).spawn());
    let log = "";
    for await (const chunk of worker.stderr.values({ preventCancel: true })) {
      if ((log += new TextDecoder().decode(chunk)).includes("RUNNING")) break;
    }
    worker.stderr.pipeTo(new WritableStream());
  }
  const workspace = openWorkspace({ cwd: root, stateDir: `${root}-state`, journalUrl: DATABASE });
  const started = performance.now();
  const key = crypto.randomUUID();
  await timed(["node", script("fleet.js"), "start", key, "cases.jsonl", "notifier"], root);
  while ((await workspace.history({ status: "completed", limit: runs })).length < runs) {
    await sleep(200);
  }
  return performance.now() - started;
};

export async function benchFleet(scratch: string, rounds: number): Promise<void> {
  if (!DATABASE) {
    return console.log("The fleet is left out: set BENCH_JOURNAL_URL to a spare database.\n");
  }
  await turns(join(scratch, "turns"), rounds);

  const ways: [name: string, way: Way, runs: number, delayMs: number][] = [
    ["`--shard`, a model that answers at once", shards, 400, 0],
    ["`--shard`, 250 ms an answer", shards, 96, 250],
  ];
  if (Deno.env.has("TEMPORAL_ADDRESS") && statIfPresent(join(EXAMPLE, "temporal/node_modules"))) {
    ways.push(["Temporal, 250 ms an answer", temporal, 32, 250]);
  }
  console.log(
    `\n| Runs a second, by workers | ${WORKERS.join(" | ")} |\n| --- | --- | --- | --- |`,
  );
  for (const [name, way, runs, delayMs] of ways) {
    const rates = [];
    for (const workers of WORKERS) {
      const root = join(scratch, crypto.randomUUID());
      fleetIn(root, runs, delayMs);
      rates.push((runs * 1000 / await way(root, workers, runs)).toPrecision(2));
      const sent = Deno.readTextFileSync(join(root, "sent.log")).split("\n").length - 1;
      if (sent !== runs) throw new Error(`${runs} runs had ${sent} effects`);
    }
    console.log(`| ${name} | ${rates.map(Number).join(" | ")} |`);
  }
}
