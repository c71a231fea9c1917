// The hook against an empty Node script, and the time to `initialize` against the reference memory
// server, with 1,000 entries. Contenders take turns, so that a busy machine slows them alike.
//
//   npm install --prefix DIR @modelcontextprotocol/server-memory
//   deno task bench harness DIR [ROUNDS]
import { join } from "node:path";
import { FileStore, Harness, loadConfig } from "../lib/harness/mod.ts";
import { DIST, ROOT } from "../scripts/deno.ts";

type Contender = () => Promise<number>;

const [peerFolder, rounds = "60"] = Deno.args;
const cwd = Deno.makeTempDirSync();
// The whole environment: a variable such as NODE_EXTRA_CA_CERTS would triple the baseline.
const env = {
  PATH: Deno.env.get("PATH") ?? "",
  HOME: cwd,
  CONTINUAL_HARNESS_DIR: join(cwd, "local"),
  CONTINUAL_HARNESS_GLOBAL_DIR: join(cwd, "global"),
  MEMORY_FILE_PATH: join(cwd, "memory.jsonl"),
};

async function seed(): Promise<void> {
  const topics = "billing search deploy cache login export queue schema".split(" ");
  const edits = Array.from({ length: 1000 }, (_, n) => ({
    action: "create" as const,
    kind: n % 100 ? "memory" as const : "prompt" as const,
    title: `Note ${n} on ${topics[n % 8]}`,
    content: `The ${topics[n % 7]} service reads its settings at start, so a change to ` +
      `${topics[n % 5]} option ${n} needs a restart and a passing integration test before release.`,
  }));
  await new Harness(new FileStore(loadConfig({ env }))).refine("seed", edits);
  const entities = edits.map(({ kind, title, content }) =>
    JSON.stringify({ type: "entity", name: title, entityType: kind, observations: [content] })
  );
  Deno.writeTextFileSync(env.MEMORY_FILE_PATH, entities.join("\n"));
  Deno.writeTextFileSync(join(cwd, "empty.mjs"), "");
}

/** Times a process from its start until it exits, or until its first output. */
function timed(
  [bin, ...args]: string[],
  input: object,
  { until, expect }: { until: "exit" | "answer"; expect: string },
): Contender {
  const options = { args, cwd, env, stdin: "piped", stdout: "piped", stderr: "null" } as const;
  return async () => {
    const start = performance.now();
    const child = new Deno.Command(bin!, { ...options, clearEnv: true }).spawn();
    const stdin = child.stdin.getWriter();
    await stdin.write(new TextEncoder().encode(`${JSON.stringify(input)}\n`));
    if (until === "exit") await stdin.close();
    let output = "";
    for await (const text of child.stdout.pipeThrough(new TextDecoderStream())) {
      output += text;
      if (until === "answer") break;
    }
    if (until === "exit") await child.status;
    const elapsed = performance.now() - start;
    if (until === "answer") await Promise.all([stdin.close(), child.status]);
    if (!output.includes(expect)) throw new Error(`${bin} ${args} printed: ${output}`);
    return elapsed;
  };
}

/** Prints each contender's times, and its median as a multiple of the first one's. */
async function race(contenders: Record<string, Contender>, count: number): Promise<void> {
  const runners = Object.entries(contenders).map(([name, run]) => ({
    name,
    run,
    ms: [] as number[],
  }));
  for (const { run: warmUp } of runners) await warmUp();
  for (let round = 0; round < count; round++) {
    for (const { run, ms } of runners) ms.push(await run());
  }
  const median = (ms: number[]) => ms.toSorted((a, b) => a - b)[ms.length >> 1]!;
  console.table(runners.map(({ name, ms }) => ({
    name,
    "median ms": +median(ms).toFixed(1),
    "best ms": +Math.min(...ms).toFixed(1),
    ratio: +(median(ms) / median(runners[0]!.ms)).toFixed(2),
  })));
}

try {
  await seed();
  const continual = join(DIST, "continual");
  const prompt = "Why does the billing export fail after I change option 417 and deploy?";
  const event = { hook_event_name: "UserPromptSubmit", cwd, prompt };
  const injects = { until: "exit", expect: "option 417" } as const;
  await race({
    "empty Node script": timed(["node", "empty.mjs"], event, { until: "exit", expect: "" }),
    "hook on Node": timed(["node", join(ROOT, "hooks/inject-harness.mjs")], event, injects),
    "continual hook": timed([continual, "hook"], event, injects),
  }, Number(rounds));

  if (!peerFolder) throw new Error("to time the servers, name the folder that holds server-memory");
  const peer = join(peerFolder, "node_modules/@modelcontextprotocol/server-memory/dist/index.js");
  const clientInfo = { name: "bench", version: "1" };
  const params = { protocolVersion: "2025-06-18", capabilities: {}, clientInfo };
  const initialize = { jsonrpc: "2.0", id: 1, method: "initialize", params };
  const answers = { until: "answer", expect: "serverInfo" } as const;
  await race({
    "server-memory": timed(["node", Deno.realPathSync(peer)], initialize, answers),
    "continual": timed([continual], initialize, answers),
  }, Math.ceil(Number(rounds) / 3));
} finally {
  Deno.removeSync(cwd, { recursive: true });
}
