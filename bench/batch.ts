// A batch beside separate commands and promptfoo, and then searching and summing its runs.
import { join } from "node:path";
import { layOut } from "./loop.ts";
import { job, serveModel } from "./loop_model.ts";
import { CTX, median, rivalPath, type Run, timed } from "./support.ts";

const { task, answer } = job(1);
/** Separate commands cost the same each, so this many stand for 1,000. */
const COMMANDS = 20;

const HEADING = "| | CPU ms | Wall ms | Peak MB |\n| --- | --- | --- | --- |";

function row(name: string, runs: readonly Run[], times = 1): void {
  const of = (key: "cpu" | "wall") => Math.round(median(runs.map((run) => run[key])) * times);
  const peak = Math.round(median(runs.map(({ megabytes }) => megabytes)));
  console.log(`| ${name} | ${of("cpu")} | ${of("wall")} | ${peak} |`);
}

/** A workspace on the mock, and the ways to run things in it. */
function setUp(root: string) {
  const server = serveModel();
  const url = `http://127.0.0.1:${server.addr.port}/v1`;
  layOut(root, url);
  const inputs = (length: number) => Array.from({ length }, (_, at) => `${task} Case ${at}.`);

  /** Runs a command with nothing inherited, and checks that it printed `proof`. */
  async function run(home: string, proof: string, ...command: string[]): Promise<Run> {
    const off = ["TELEMETRY", "UPDATE", "SHARING", "REMOTE_GENERATION"]
      .map((name) => `PROMPTFOO_DISABLE_${name}=1`);
    const env = [`PATH=${Deno.env.get("PATH")}`, `HOME=${home}`, "NO_COLOR=1", ...off];
    const ran = await timed(["env", "-i", ...env, ...command], root);
    if (!ran.stdout.includes(proof)) throw new Error(`${command[0]} printed: ${ran.stdout}`);
    return ran;
  }
  const newHome = () => Deno.makeTempDirSync({ dir: root });
  const repeated = (
    times: number,
    ...command: string[]
  ) => ["sh", "-c", `for _ in $(seq ${times}); do "$@" || exit; done`, "sh", ...command];

  function batch(cases: number, home = newHome()): Promise<Run> {
    const lines = inputs(cases).map((input) =>
      JSON.stringify({ input, expect: { contains: answer } })
    );
    Deno.writeTextFileSync(join(root, "cases.jsonl"), lines.join("\n"));
    return run(home, `${cases}/${cases}`, CTX, "agent", "batch", "bench", "cases.jsonl");
  }

  function promptfoo(path: string): Promise<Run> {
    const id = `file://${join(import.meta.dirname!, "peers/promptfoo_provider.mjs")}`;
    const config = {
      prompts: ["{{input}}"],
      providers: [{ id, config: { url } }],
      defaultTest: { assert: [{ type: "contains", value: answer }] },
      tests: inputs(1000).map((input) => ({ vars: { input } })),
    };
    Deno.writeTextFileSync(join(root, "promptfooconfig.json"), JSON.stringify(config));
    const flags = ["--no-cache", "--no-table", "--no-progress-bar", "--max-concurrency", "4"];
    return run(newHome(), "1,000 passed", path, "eval", ...flags);
  }

  return {
    run,
    newHome,
    repeated,
    batch,
    promptfoo,
    [Symbol.asyncDispose]: () => server.shutdown(),
  };
}

export async function benchBatch(root: string, rounds: number): Promise<void> {
  await using site = setUp(root);
  const { run, newHome, repeated, batch, promptfoo } = site;
  const path = rivalPath("promptfoo");
  const [batches, commands, peers]: [Run[], Run[], Run[]] = [[], [], []];
  for (let round = 0; round < rounds; round++) {
    batches.push(await batch(1000));
    const single = repeated(COMMANDS, CTX, "agent", "run", "bench", task);
    commands.push(await run(newHome(), answer, ...single));
    if (path) peers.push(await promptfoo(path));
  }
  console.log(HEADING);
  row("A batch of 1,000", batches);
  row("1,000 commands", commands, 1000 / COMMANDS);
  if (path) row("promptfoo, 1,000 cases", peers);
  console.log();
}

export async function benchHistory(root: string, rounds: number): Promise<void> {
  await using site = setUp(root);
  const { run, newHome, repeated, batch } = site;
  const [empty, full] = [newHome(), newHome()];
  console.log(HEADING);
  row("A batch of 10,000", [await batch(10_000, full)]);

  for (
    const [name, home, proof, ...args] of [
      ["`history`, empty", empty, "[]", "history"],
      ["`history --search`, 10,000 runs", full, "Case 0.", "history", "--search", "case 0."],
      ["`usage`, 10,000 runs", full, '"runs": 10000', "usage"],
    ] as const
  ) {
    const samples = [];
    while (samples.length < rounds) {
      samples.push(await run(home, proof, ...repeated(10, CTX, "agent", ...args, "--json")));
    }
    row(name, samples, 1 / 10);
  }
  console.log();
}
