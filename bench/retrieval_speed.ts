// Sync and keyword search as whole processes, beside a bare FTS5 table and, if given, qmd.
//   deno task bench retrieval_speed FOLDER [--qmd PROGRAM] [--rounds 3] [--tenfold]
// The contenders take turns, so that a change in the machine's load falls on all of them.
import { join, resolve } from "node:path";
import arg from "arg";
import { CTX, makeWorkspace, type Run, SPEED_QUERIES, summary, timed } from "./support.ts";

const flags = arg({ "--qmd": String, "--rounds": Number, "--tenfold": Boolean }, {
  argv: Deno.args,
});
const corpus = resolve(flags._[0]!);

interface Contender {
  first: string[];
  again: string[];
  search: string[];
  /** Its files, relative to its scratch folder. */
  data: string;
}

const ctx: Contender = {
  first: [CTX, "sync", "--trust"],
  again: [CTX, "sync", "--trust"],
  search: [CTX, "search", "--json", "--limit", "10"],
  data: ".ctx/data",
};
const script = join(import.meta.dirname!, "retrieval_bare.ts");
const bare = [Deno.execPath(), "run", "-A", "--no-config", script];
const sync = [...bare, "sync", corpus];
const contenders: Record<string, Contender> = {
  ctx,
  bare: { first: sync, again: sync, search: [...bare, "search"], data: "bare.sqlite" },
};
const qmd = flags["--qmd"];
if (qmd) {
  contenders.qmd = {
    first: [qmd, "collection", "add", corpus, "--name", "docs", "--mask", "**/*"],
    again: [qmd, "update"],
    search: [qmd, "search", "--json", "-n", "10"],
    data: "qmd",
  };
}

const runs = new Map<string, Run[]>();
const scratch = Deno.makeTempDirSync();
const denoDir = join(scratch, "deno");

async function measure(label: string, command: string[], folder: string): Promise<void> {
  const env = { XDG_CACHE_HOME: folder, XDG_CONFIG_HOME: folder, DENO_DIR: denoDir };
  runs.set(label, [...runs.get(label) ?? [], await timed(command, folder, env)]);
}

async function round(all: Record<string, Contender>, root: string, last: boolean): Promise<void> {
  const entries = Object.entries(all).map(([name, one]) => ({
    name,
    one,
    at: join(scratch, name),
  }));
  for (const { name, one, at } of entries) {
    makeWorkspace(at, `[connectors.filesystem.docs]\nroot = ${JSON.stringify(root)}`);
    await measure(`first sync, ${name}`, one.first, at);
  }
  for (let i = 0; i < 3; i++) {
    for (const { name, one, at } of entries) {
      await measure(`no-change sync, ${name}`, one.again, at);
    }
  }
  for (const query of [...SPEED_QUERIES, ...SPEED_QUERIES]) {
    for (const { name, one, at } of entries) {
      await measure(`query, ${name}`, [...one.search, query], at);
    }
  }
  for (const { name, one, at } of entries) {
    const { stdout } = await timed(["du", "-sb", one.data], at);
    if (last) console.log(`disk, ${name}: ${Math.round(parseInt(stdout) / 1e6)} MB`);
    Deno.removeSync(at, { recursive: true });
  }
}

try {
  for (let left = flags["--rounds"] ?? 3; left > 0; left--) {
    await round(contenders, corpus, left === 1);
  }
  if (flags["--tenfold"]) {
    const copies = join(scratch, "copies");
    Deno.mkdirSync(copies);
    for (let i = 0; i < 10; i++) await timed(["cp", "-R", corpus, `${i}`], copies);
    await round({ "ctx on ten copies": ctx }, copies, true);
  }
  console.log(runs.get("first sync, ctx")?.[0]?.stdout.trim());
  for (const label of [...runs.keys()].sort()) {
    console.log(`${label}: ${summary(runs.get(label)!)}`);
  }
} finally {
  Deno.removeSync(scratch, { recursive: true });
}
