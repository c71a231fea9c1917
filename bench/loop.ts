// The agent loop beside the floor and the peers: the same job for each, in turns.
import { join } from "node:path";
import { statIfPresent, writeAtomic } from "../lib/base/files.ts";
import { FILE_CHARS, job, serveModel } from "./loop_model.ts";
import { CTX, makeWorkspace, median, rivalPath, type Run, timed } from "./support.ts";

const PEERS = join(import.meta.dirname!, "peers");

function bytesUnder(folder: string): number {
  return [...Deno.readDirSync(folder)]
    .map(({ name, isDirectory }) =>
      isDirectory ? bytesUnder(join(folder, name)) : Deno.statSync(join(folder, name)).size
    )
    .reduce((sum, size) => sum + size, 0);
}

export function layOut(root: string, url: string): void {
  makeWorkspace(
    root,
    `[models.default]\nprovider = "openai"\nmodel = "gpt-6.1-terra"\nbase_url = "${url}"\ncontext_tokens = 1000000\n`,
  );
  for (const folder of [".ctx/agents", "files"]) Deno.mkdirSync(join(root, folder));
  Deno.writeTextFileSync(
    join(root, ".ctx/agents/bench.toml"),
    '[agent]\nname = "bench"\ntools = ["workspace.read"]\nexecution.max_turns = 1000\n[prompt]\nsystem = "Read what you are asked to."\n',
  );
  for (let n = 1; n < 1000; n++) {
    Deno.writeTextFileSync(
      join(root, `files/${n}.txt`),
      crypto.getRandomValues(new Uint8Array(FILE_CHARS / 2)).toHex(),
    );
  }
}

type Contenders = Record<string, (task: string) => string[]>;

/** pi and Codex, with their settings in the home folder `root`, and their telemetry off. */
function rivals(root: string, url: string): Contenders {
  const [pi, codex] = [rivalPath("pi"), rivalPath("codex")];
  const models = [{ id: "mock", contextWindow: 1_000_000 }];
  const providers = { mock: { baseUrl: url, api: "openai-responses", apiKey: "unused", models } };
  writeAtomic(join(root, ".pi/agent/models.json"), JSON.stringify({ providers }));
  writeAtomic(
    join(root, ".codex/config.toml"),
    `model = "mock"
model_provider = "mock"
model_context_window = 1000000
check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false
model_providers.mock = { name = "mock", base_url = "${url}" }`,
  );
  const piFlags = ["--model", "mock/mock", "--tools", "read", "--print"];
  return {
    ...pi && { pi: (task) => ["PI_OFFLINE=1", "PI_TELEMETRY=0", pi, ...piFlags, task] },
    ...codex &&
      { Codex: (task) => [codex, "exec", "--skip-git-repo-check", "-s", "read-only", task] },
  };
}

function contenders(url: string): Contenders {
  const node = (file: string, ...more: string[]) => (task: string) => [
    "node",
    join(PEERS, file),
    url,
    task,
    ...more,
  ];
  const installed = statIfPresent(join(PEERS, "node_modules"));
  if (!installed) {
    console.log("The peers are left out: run `npm install` in bench/peers, on Node 22 or later.\n");
  }
  return {
    "ctx": (task) => [CTX, "agent", "run", "bench", task],
    "Floor on Deno": (
      task,
    ) => [
      Deno.execPath(),
      "run",
      "--no-config",
      "--no-npm",
      "--allow-read",
      "--allow-net=127.0.0.1",
      join(PEERS, "floor.mjs"),
      url,
      task,
    ],
    "Floor on Node": node("floor.mjs"),
    ...installed && {
      "Vercel AI": node("vercel_ai.mjs"),
      "OpenAI Agents": node("openai_agents.mjs"),
      "LangGraph": node("langgraph.mjs"),
      "LangGraph, delta channel": node("langgraph.mjs", "delta"),
    },
  };
}

/** Prints each contender's CPU, memory and disk, and how ctx's journal grows. */
export async function benchLoop(root: string, rounds: number): Promise<void> {
  await using server = serveModel();
  const url = `http://127.0.0.1:${server.addr.port}/v1`;
  layOut(root, url);
  const commands = { ...contenders(url), ...rivals(root, url) };
  const state = join(root, "state");

  async function once(name: string, calls: number): Promise<Run & { disk: number }> {
    Deno.mkdirSync(state);
    // Nothing is inherited: a variable such as NODE_EXTRA_CA_CERTS would slow Node's start.
    const env = [
      `PATH=${Deno.env.get("PATH")}`,
      `HOME=${root}`,
      `CTX_STATE_DIR=${state}`,
      "OPENAI_AGENTS_DISABLE_TRACING=1",
      "DENO_NO_UPDATE_CHECK=1",
    ];
    const run = await timed(["env", "-i", ...env, ...commands[name]!(job(calls).task)], root);
    if (run.stdout.trim() !== job(calls).answer) {
      throw new Error(`${name} did not do the job: ${run.stdout}`);
    }
    const disk = bytesUnder(state);
    Deno.removeSync(state, { recursive: true });
    return { ...run, disk };
  }

  const names = Object.keys(commands);
  for (const name of names) await once(name, 1);
  const samples = [];
  for (let round = 0; round < rounds; round++) {
    for (const name of names) {
      samples.push({ name, short: await once(name, 1), long: await once(name, 200) });
    }
  }
  console.log(
    "| | CPU ms, 1 call | CPU ms, 200 calls | Peak MB, 200 calls | MB on disk |\n| --- | --- | --- | --- | --- |",
  );
  for (const [name, runs] of Map.groupBy(samples, ({ name }) => name)) {
    const long = (key: "cpu" | "megabytes" | "disk") => median(runs.map(({ long }) => long[key]));
    const figures = [median(runs.map(({ short }) => short.cpu)), long("cpu"), long("megabytes")]
      .map(Math.round);
    console.log(
      `| ${name} | ${figures.join(" | ")} | ${
        long("disk") ? (long("disk") / 1e6).toFixed(2) : ""
      } |`,
    );
  }
  console.log(
    `\nctx's journal after 999 calls: ${((await once("ctx", 999)).disk / 1e6).toFixed(2)} MB\n`,
  );
}
