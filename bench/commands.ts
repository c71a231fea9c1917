// What a command costs to start, and whether that depends on how many runs are stored.
import { join } from "node:path";
import { type ContextWorkspace, openWorkspace } from "../lib/mod.ts";
import { findLocations } from "../lib/config/locations.ts";
import { loadWorkspace } from "../lib/config/workspace.ts";
import { openJournal } from "../lib/journal/open.ts";
import { entryOf, stateOf } from "../lib/journal/rows.ts";
import { CTX, makeWorkspace, median, timed } from "./support.ts";

/** GNU time counts in steps of 10 ms, so one sample is a batch of processes. */
const BATCH = 10;

/** The mean CPU time of `command`, run once for each of `lastWords`, or else `BATCH` times. */
async function cpuOf(command: string[], cwd: string, lastWords?: string[]): Promise<number> {
  const script = `for word in ${(lastWords ?? Array(BATCH).fill("x")).join(" ")}; do "$@" ${
    lastWords ? "$word" : ""
  } || exit; done`;
  const env = {
    CTX_STATE_DIR: join(cwd, "state"),
    CTX_CONFIG_DIR: join(cwd, "none"),
    DENO_NO_UPDATE_CHECK: "1",
  };
  return (await timed(["sh", "-c", script, "sh", ...command], cwd, env)).cpu / BATCH;
}

/** Takes the measures in turns, and prints each with its ratio to `baseOf` it. */
async function compare(
  rounds: number,
  measures: Record<string, () => Promise<number>>,
  baseOf: (name: string) => string,
) {
  const samples = new Map(Object.keys(measures).map((name) => [name, [] as number[]]));
  for (let round = 0; round < rounds; round++) {
    for (const [name, measure] of Object.entries(measures)) {
      samples.get(name)!.push(await measure());
    }
  }
  const of = (name: string) => median(samples.get(name)!);
  console.log("| | CPU ms | Ratio |\n| --- | --- | --- |");
  for (const name of samples.keys()) {
    console.log(
      `| ${name} | ${of(name).toFixed(0)} | ${(of(name) / of(baseOf(name))).toFixed(2)} |`,
    );
  }
  console.log();
}

export async function benchStartUp(root: string, rounds: number): Promise<void> {
  await timed([CTX, "init"], root);
  Deno.writeTextFileSync(join(root, "empty.js"), "");
  await compare(rounds, {
    "An empty Deno script": () =>
      cpuOf([Deno.execPath(), "run", "--no-config", "--no-npm", "empty.js"], root),
    "`--version`": () => cpuOf([CTX, "--version"], root),
    "`tool bindings show`": () => cpuOf([CTX, "tool", "bindings", "show", "project.search"], root),
  }, () => "An empty Deno script");
}

/** Starts a run and approves its one call, so that it is ready to resume. */
async function readyRun(workspace: ContextWorkspace): Promise<string> {
  return workspace.approve((await workspace.run("bench", "Go.")).id).id;
}

/** A workspace whose journal holds `stored` copies of one finished run. */
async function storedRuns(root: string, stored: number) {
  makeWorkspace(root, '[models.default]\nprovider = "fake"\nscript = "turns.json"\n');
  Deno.mkdirSync(join(root, ".ctx/agents"));
  Deno.writeTextFileSync(
    join(root, ".ctx/agents/bench.toml"),
    '[agent]\nname = "bench"\ntools = ["workspace.read"]\npermissions.require_approval = ["read_only"]\n[prompt]\nsystem = "Go."\n',
  );
  Deno.writeTextFileSync(
    join(root, "turns.json"),
    '[{"tool_calls": [{"name": "workspace.read", "arguments": {"path": "turns.json"}}]}, "Done."]',
  );
  const locations = findLocations({
    cwd: root,
    stateDir: join(root, "state"),
    globalDir: join(root, "none"),
  });
  const workspace = openWorkspace(locations);
  const record = await workspace.resume(await readyRun(workspace));
  await using journal = openJournal(loadWorkspace(locations));
  const state = stateOf(await journal.read(record.id));
  for (let copies = 1; copies < stored; copies++) {
    const id = crypto.randomUUID();
    await using lease = (await journal.own(id))!;
    await lease.append({ runs: [entryOf({ ...state, id }, state.events)] });
  }
  return { root, workspace, id: record.id };
}

export async function benchStoredRuns(root: string, rounds: number): Promise<void> {
  const sizes = {
    "10": await storedRuns(join(root, "few"), 10),
    "10,000": await storedRuns(join(root, "many"), 10_000),
  };
  const each = (name: string, measure: (site: typeof sizes["10"]) => Promise<number>) =>
    Object.fromEntries(
      Object.entries(sizes).map((
        [size, site],
      ) => [`\`${name}\`, ${size} runs`, () => measure(site)]),
    );
  const baseOf = (name: string) => name.replace("10,000", "10");
  await compare(rounds, {
    ...each("history", ({ root }) => cpuOf([CTX, "agent", "history"], root)),
    ...each("inspect", ({ root, id }) => cpuOf([CTX, "agent", "inspect", id], root)),
  }, baseOf);
  // Last, since each resume needs a run of its own, which adds to both journals.
  await compare(
    rounds,
    each("resume", async ({ root, workspace }) => {
      const ids = [];
      while (ids.length < BATCH) ids.push(await readyRun(workspace));
      return cpuOf([CTX, "agent", "resume"], root, ids);
    }),
    baseOf,
  );
}

/** One command that starts 49 children, against one that starts ten times as many. */
export async function benchChildren(root: string, rounds: number): Promise<void> {
  const measure = (turns: number) => {
    const folder = join(root, String(turns));
    const fake = (name: string) => `[models.${name}]\nprovider = "fake"\nscript = "${name}.json"\n`;
    makeWorkspace(folder, fake("parent") + fake("child"));
    Deno.mkdirSync(join(folder, ".ctx/agents"));
    const invoke = { name: "agent.invoke", arguments: { agent: "child", input: "Go." } };
    const agents = {
      parent: 'tools = ["agent.invoke"]\ndelegation.allow = ["child"]\nexecution.max_turns = 1000',
      child: "",
    };
    for (const [name, keys] of Object.entries(agents)) {
      Deno.writeTextFileSync(
        join(folder, `.ctx/agents/${name}.toml`),
        `[agent]\nname = "${name}"\nmodel = "${name}"\n${keys}\n[prompt]\nsystem = "Go."\n`,
      );
      const calls = Array(name === "parent" ? turns : 0).fill({
        tool_calls: Array(49).fill(invoke),
      });
      Deno.writeTextFileSync(join(folder, `${name}.json`), JSON.stringify([...calls, "Done."]));
    }
    return () => cpuOf([CTX, "agent", "run", "parent", "Go."], folder);
  };
  await compare(
    rounds,
    { "49 children": measure(1), "490 children": measure(10) },
    () => "49 children",
  );
}
