// 64 searchers against `ctx serve mcp` for 30 s, while one sync after another rewrites the index.
// Usage: deno task bench server_load [rest|mcp] [SECONDS]. Reads /proc, so Linux only.
import { join } from "node:path";
import { sleep } from "../lib/base/async.ts";
import { CTX, makeWorkspace, usageOf } from "./support.ts";

const [door = "rest", seconds = "30"] = Deno.args;
const SEARCHERS = 64;
const DOCUMENTS = 5000;
const EDITS_PER_SYNC = 250;
const VOCABULARY = 20_000;
/** Queries leave out the commonest words, as a search of English leaves out its stop words. */
const STOP_WORDS = 50;

let seed = 1;
const random = () => (seed = (Math.imul(seed, 1664525) + 1013904223) >>> 0) / 2 ** 32;
const spell = (rank: number) =>
  [...rank.toString(16)].map((digit) => `${"bcdfghjklmnprtvz"[parseInt(digit, 16)]}o`).join("");

/** Words from rank `first` on, by Zipf's law: the nth is used about 1/n as often as the first. */
function words(count: number, first = 1): string {
  const rank = () => Math.floor(first * (VOCABULARY / first) ** random());
  return Array.from({ length: count }, () => spell(rank())).join(" ");
}

const cwd = Deno.makeTempDirSync({ prefix: "ctx-bench-" });
const env = { CTX_CONFIG_DIR: join(cwd, "config"), CTX_STATE_DIR: join(cwd, "state") };
const write = (n: number, mark = "") =>
  Deno.writeTextFileSync(join(cwd, "docs", `${n}.md`), `# ${words(4)}\n\n${words(300)} ${mark}\n`);

async function sync(): Promise<void> {
  const { success, stderr } = await new Deno.Command(CTX, { args: ["sync"], cwd, env }).output();
  if (!success) throw new Error(new TextDecoder().decode(stderr));
}

async function search(url: string, query: string): Promise<unknown[]> {
  const params = { name: "search", arguments: { query } };
  const [path, body] = door === "mcp"
    ? ["/mcp", { jsonrpc: "2.0", id: 1, method: "tools/call", params }]
    : ["/tools/search", { query }];
  const response = await fetch(url + path, {
    method: "POST",
    headers: { "content-type": "application/json", accept: "application/json, text/event-stream" },
    body: JSON.stringify(body),
  });
  const answer = await response.json();
  const results = answer.results ?? answer.result?.structuredContent?.results;
  if (!results) throw new Error(JSON.stringify(answer));
  return results;
}

function megabytesOf(pid: number): number {
  const [, kilobytes] = /VmRSS:\s+(\d+)/.exec(Deno.readTextFileSync(`/proc/${pid}/status`))!;
  return Math.round(Number(kilobytes) * 1024 / 1e6);
}

async function measure(url: string, pid: number): Promise<boolean> {
  const times: number[] = [];
  const errors: unknown[] = [];
  const memory: number[] = [];
  const started = performance.now();
  const isRunning = () => performance.now() - started < Number(seconds) * 1000;
  let syncs = 0;

  async function searcher() {
    while (isRunning()) {
      const sent = performance.now();
      await search(url, words(3, STOP_WORDS + 1)).catch((error) => errors.push(error));
      times.push(performance.now() - sent);
    }
  }
  async function syncer() {
    while (isRunning()) {
      const mark = `edition${++syncs}z`;
      for (let n = 0; n < EDITS_PER_SYNC; n++) write(Math.floor(random() * DOCUMENTS), mark);
      await sync();
      if ((await search(url, mark)).length === 0) errors.push(`sync ${syncs} was not seen`);
    }
  }
  async function sampler() {
    while (memory.length < 10) {
      await sleep(Number(seconds) * 100);
      memory.push(megabytesOf(pid));
    }
  }
  const others = Promise.all([syncer(), sampler()]);
  await Promise.all(Array.from({ length: SEARCHERS }, searcher));
  const elapsed = (performance.now() - started) / 1000;
  await others;

  times.sort((a, b) => a - b);
  const percentile = (p: number) => Math.round(times[Math.ceil(times.length * p) - 1]!);
  console.log(
    `${door}: ${times.length} searches, ${errors.length} errors, ${syncs} syncs\n` +
      `${Math.round(times.length / elapsed)} a second, p50 ${percentile(0.5)} ms, ` +
      `p99 ${percentile(0.99)} ms, ${
        (usageOf(pid).own / times.length).toFixed(1)
      } ms of CPU each\n` +
      `resident MB at each tenth of the time: ${memory.join(" ")}\n` +
      `${navigator.hardwareConcurrency} cores, load average ${Deno.loadavg()[0]!.toFixed(1)}`,
  );
  if (errors.length) console.error(errors[0]);
  return errors.length === 0;
}

try {
  makeWorkspace(cwd, '[connectors.filesystem.docs]\nroot = "docs"\n');
  Deno.mkdirSync(join(cwd, "docs"));
  for (let n = 0; n < DOCUMENTS; n++) write(n);
  await sync();
  const args = ["serve", "mcp", "--json", "--bind", "127.0.0.1:0"];
  await using server = new Deno.Command(CTX, { args, cwd, env, stdout: "piped" }).spawn();
  const { value } = await server.stdout.getReader().read();
  const { url } = JSON.parse(new TextDecoder().decode(value));
  Deno.exitCode = await measure(url, server.pid) ? 0 : 1;
} finally {
  Deno.removeSync(cwd, { recursive: true });
}
