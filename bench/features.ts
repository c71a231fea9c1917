// Every feature through each way of calling it, on a small workspace and on one ten times as large.
import { join } from "node:path";
import { type FeatureSite, featureSite } from "./feature_site.ts";
import { printHead, printRow, usageOf } from "./support.ts";

const WAYS = ["cli", "library", "mcp", "rest", "acp", "console", "peer"] as const;

/** A way is a shell script or a function. `before` runs ahead of each call, and is not timed. */
type Feature = Partial<Record<typeof WAYS[number], string | (() => unknown)>> & { before?: string };

const SPARE = "export CTX_STATE_DIR=$PWD/../spare;";
const [INDEX, JOURNAL] = [
  "sqlite3 .ctx/data/ctx.sqlite",
  "sqlite3 ../state/workspaces/*/runs.sqlite",
];
const [CLEAN, PATCHED] = ["git checkout -q src", "git checkout -q src; git apply ../change.patch"];

function featuresOf(at: FeatureSite): Record<string, Feature> {
  const { site, lib, harness, editor, mcp, rest, acp, api, long, change, document, web } = at;
  const served = (name: string, args: object) => ({
    mcp: () => mcp(name, args),
    rest: () => rest(`/tools/${name}`, args),
  });
  const run = (agent: string): Feature => ({
    cli: `ctx agent run ${agent} Go. --no-sync --approve network`,
    library: () => lib.run(agent, "Go.", { sync: false, approve: ["network"] }),
    acp: () => acp({ agent }, "Go."),
  });
  const move = (verb: "apply" | "undo"): Feature => ({
    cli: `ctx agent ${verb} ${change}`,
    library: () => lib[verb](change),
    acp: () => acp({ run: change }, `/${verb}`),
    async console() {
      const { fingerprint } = await api(`runs/${change}/changes`);
      const { seen } = (await api(`runs/${change}/moves/${fingerprint}`))[verb];
      await api(`runs/${change}/move`, { verb, fingerprint, seen, skip: [] });
    },
  });
  const events = `${JOURNAL} "SELECT data FROM events JOIN runs ON run = key WHERE id = '${long}'"`;
  const [file, note] = [join(site.root, "../run.json"), {
    kind: "memory",
    id: "note_1",
    content: "New.",
  }];
  return {
    "sync, in full": {
      cli: "ctx sync filesystem --full",
      library: () => lib.sync({ sources: ["filesystem"], full: true }),
      peer:
        `sqlite3 "" "CREATE VIRTUAL TABLE t USING fts5(a); INSERT INTO t SELECT data FROM fsdir('src')"`,
    },
    "sync, no change": {
      cli: "ctx sync filesystem",
      library: () => lib.sync({ sources: ["filesystem"] }),
      peer: "git status -s",
    },
    search: {
      cli: "ctx search invoice7 retry9",
      library: () => lib.search("invoice7 retry9"),
      ...served("search", { query: "invoice7 retry9" }),
      peer: "rg -l 'invoice7|retry9' src",
    },
    get: {
      cli: `ctx get ${document}`,
      library: () => lib.get(document),
      ...served("get", { id: document }),
      peer: "cat src/long.ts",
    },
    sources: { cli: "ctx sources", ...served("sources", {}) },
    stats: { cli: "ctx stats" },
    "index export": { cli: "ctx export", peer: `${INDEX} .dump` },
    "Lua connector": {
      cli: "ctx sync script --full",
      library: () => lib.sync({ sources: ["script"], full: true }),
    },
    "Lua tool": { cli: "ctx tool test lua/count.lua", ...served("count", {}) },
    profile: {
      cli: "ctx profile test role",
      library: () => lib.resolveProfile("role"),
      mcp: () => mcp("role", {}, "prompts/get"),
      rest: () => rest("/profiles/role/prompt", {}),
    },
    "harness, read": {
      cli: "ctx harness get",
      library: () => harness.snapshot(),
      mcp: () => mcp("harness_get_state", {}),
    },
    "harness, write": {
      cli: "ctx harness update memory note_1 --content New.",
      library: () => harness.update("memory", note.id, { content: note.content }),
      mcp: () => mcp("harness_update", note),
    },
    "harness, hook": {
      cli:
        `echo '{"hook_event_name": "UserPromptSubmit", "prompt": "invoice7"}' | ctx harness hook`,
    },
    validate: {
      cli: "ctx agent validate",
      library: () => lib.validate(),
      console: () => api("agents"),
    },
    doctor: { cli: "ctx doctor" },
    history: {
      cli: "ctx agent history",
      library: () => lib.history(),
      acp: () => editor.request("session/list", { cwd: site.root }),
      console: () => api("runs"),
    },
    usage: { cli: "ctx agent usage", library: () => lib.usage(), console: () => api("spending") },
    approvals: {
      cli: "ctx agent approvals",
      library: () => lib.pending(),
      console: () => api("approvals"),
    },
    inspect: {
      cli: `ctx agent inspect ${long}`,
      library: () => lib.inspect(long),
      async acp() {
        await editor.request("session/load", { cwd: site.root, mcpServers: [], sessionId: long });
        await editor.request("session/close", { sessionId: long });
      },
      console: () => api(`runs/${long}/conversation`),
      peer: events,
    },
    report: {
      cli: `ctx agent report ${long} -o ../run.html`,
      console: () => api(`runs/${long}/report`),
    },
    trace: {
      cli: `ctx agent trace ${long} --endpoint ${web}`,
      library: () => lib.trace(long, { endpoint: web }),
    },
    export: {
      cli: `ctx agent export ${long} -o ../run.json`,
      library: () => lib.exportRun(long, file),
      peer: events,
    },
    import: {
      before: "rm -rf ../spare",
      cli: `${SPARE} ctx agent import ../run.json`,
      library: () => at.spare().importRun(file),
    },
    replay: {
      cli: `ctx agent replay ${long} --no-sync`,
      library: () => lib.replay(long, { sync: false }),
    },
    prune: {
      before: "rm -rf ../spare; cp -R ../stored ../spare",
      cli: `${SPARE} ctx agent prune --older-than 0s`,
      library: () => at.spare().prune({ olderThan: "0s" }),
    },
    diff: {
      before: PATCHED,
      cli: `ctx agent diff ${change}`,
      library: () => lib.diff(change),
      acp: () => acp({ run: change }, "/diff"),
      console: () => api(`runs/${change}/changes`),
      peer: "git diff",
    },
    apply: { before: CLEAN, ...move("apply"), peer: "git apply ../change.patch" },
    undo: { before: PATCHED, ...move("undo"), peer: "git apply -R ../change.patch" },
    "`git.diff`": { before: PATCHED, ...run("differ"), peer: "git diff" },
    "staged run": {
      before: CLEAN,
      cli: "ctx agent run editor Go. --no-sync --staged",
      library: () => lib.run("editor", "Go.", { sync: false, staged: true }),
    },
    run: run("reader"),
    "`workspace.search`": { ...run("searcher"), peer: "rg -nF 'value_4711 ' ." },
    web_fetch: { ...run("fetcher"), peer: `curl -sf --noproxy '*' ${web}` },
    attach: {
      cli: "ctx agent run plain Go. --no-sync --attach src/long.ts",
      library: () => lib.run("plain", "Go.", { sync: false, attach: ["src/long.ts"] }),
      acp: () =>
        acp({ agent: "plain" }, "Go.", {
          type: "resource",
          resource: { uri: "file:///long.ts", text: at.text },
        }),
    },
    continue: {
      cli: `ctx agent continue ${long} Go. --no-sync --model plain`,
      library: () => lib.continue(long, "Go.", { sync: false, model: "plain" }),
    },
    batch: {
      cli: "ctx agent batch plain ../cases.jsonl --no-sync",
      library: () => lib.batch("plain", at.cases, { sync: false }),
    },
  };
}

/** The CPU time of all that this process has started, whether or not it has ended. */
function cpuOfOthers(): number {
  const all = [...Deno.readDirSync("/proc")].filter(({ name }) => /^\d+$/.test(name)).flatMap(
    ({ name }) => {
      try {
        return [{ pid: Number(name), ...usageOf(name) }];
      } catch {
        return []; // It has just ended.
      }
    },
  );
  const below = (pid: number): number =>
    all.reduce(
      (sum, one) => one.parent === pid ? sum + one.own + one.waited + below(one.pid) : sum,
      0,
    );
  return usageOf(Deno.pid).waited + below(Deno.pid);
}

/** The mean CPU time of a call. It is counted in steps of 10 ms, so a quick call is repeated. */
async function measure({ site }: FeatureSite, feature: Feature, way: typeof WAYS[number]) {
  const act = feature[way]!;
  const cpu = way === "library"
    ? () => usageOf(Deno.pid).own + usageOf(Deno.pid).waited
    : cpuOfOthers;
  const sample = async (calls: number) => {
    if (feature.before) await site.sh(feature.before);
    const before = cpu();
    if (typeof act === "string") {
      await site.sh(`for _ in ${"x ".repeat(calls)}; do ${act} >/dev/null; done`);
    }
    for (let n = 0; typeof act !== "string" && n < calls; n++) {
      const { status = "completed" } = Object(await act());
      if (status !== "completed") throw new Error(`the run is ${status}`);
    }
    return (cpu() - before) / calls;
  };
  // A process that stays loads the feature's code in the first call.
  const first = await sample(1);
  if (typeof act === "string" && (first >= 150 || feature.before)) return first;
  return await sample(feature.before ? 1 : Math.ceil(150 / Math.max(first, 10)));
}

/** `ONLY` is a pattern that chooses features by name. */
export async function benchFeatures(scratch: string): Promise<void> {
  await using stack = new AsyncDisposableStack();
  const sites = [
    await featureSite(join(scratch, "1"), 1, stack),
    await featureSite(join(scratch, "10"), 10, stack),
  ];
  printHead("CPU ms, small / large", ...WAYS, "");
  for (const [name, feature] of Object.entries(featuresOf(sites[0]!))) {
    if (!name.match(Deno.env.get("ONLY") ?? "")) continue;
    const cells = [];
    for (const way of WAYS) {
      const times = [];
      for (const at of feature[way] ? sites : []) {
        times.push(
          await measure(at, featuresOf(at)[name]!, way),
        );
      }
      cells.push(times.map((ms) => ms < 1 ? "<1" : ms.toFixed(0)).join(" / "));
    }
    printRow(name, ...cells, String(feature.peer ?? "").split(/ (?![a-z]{4})/)[0]);
  }
}
