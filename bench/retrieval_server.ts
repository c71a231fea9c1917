// What `ctx serve mcp` spends on a large tree, and how soon it finds a saved edit. Linux only.
//   deno task bench retrieval_server WORKSPACE QUERIES
// The workspace is synced, and its root is a filesystem source. The file `ctx-bench.md` comes and goes.
// QUERIES is a queries.jsonl as for retrieval_quality.ts. Each is asked once, so no cache helps.
import { join, resolve } from "node:path";
import { sleep } from "../lib/base/async.ts";
import { CTX, median, SPEED_QUERIES, usageOf } from "./support.ts";

const cwd = resolve(Deno.args[0]!);
const queries: string[] = Deno.readTextFileSync(Deno.args[1]!).trim().split("\n")
  .map((line) => JSON.parse(line).text);
const args = ["serve", "mcp", "--json", "--bind", "127.0.0.1:0"];
const server = new Deno.Command(CTX, { args, cwd, stdout: "piped", stderr: "null" }).spawn();
const { url } = JSON.parse(
  new TextDecoder().decode((await server.stdout.getReader().read()).value),
);

/** The server's CPU time so far, in milliseconds. */
const cpu = () => usageOf(server.pid).own;

async function search(query: string): Promise<unknown[]> {
  const body = JSON.stringify({ query });
  return (await (await fetch(`${url}/tools/search`, { method: "POST", body })).json()).results;
}

async function settle(): Promise<void> {
  for (let before = -1; before !== (before = cpu());) await sleep(1000);
}

const file = join(cwd, "ctx-bench.md");
try {
  await settle();
  console.log(`start: ${cpu()} ms of CPU`);
  for (const query of SPEED_QUERIES) await search(query);
  const warm = cpu();
  for (const query of queries) await search(query);
  console.log(`a search: ${Math.round((cpu() - warm) / queries.length)} ms of CPU`);

  await settle();
  const idle = cpu();
  await sleep(10_000);
  console.log(`idle for 10 s: ${cpu() - idle} ms of CPU`);

  const waits = [];
  for (let i = 0; i < 9; i++) {
    const [word, saved] = [`edit${Date.now()}`, performance.now()];
    Deno.writeTextFileSync(file, word);
    while ((await search(word)).length === 0) {
      if (performance.now() - saved > 10_000) throw new Error("the edit was not found");
      await sleep(5);
    }
    waits.push(Math.round(performance.now() - saved));
    await sleep(200);
  }
  console.log(`a saved edit is found after ${median(waits)} ms, at worst ${Math.max(...waits)}`);
} finally {
  server.kill();
  await Deno.remove(file).catch(() => {});
}
