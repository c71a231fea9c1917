// The file tools beside ripgrep and sed, as the CPU time of one whole run on the `fake` provider.
import { join } from "node:path";
import { CTX, makeWorkspace, median, type Run, timed } from "./support.ts";

type Call = [tool: string, args: Record<string, unknown>];

const SMALL_CALLS = 500;

const line = (n: number) => `export const value_${n} = compute(${n}, "some ordinary text");\n`;
const lines = (from: number, length: number) =>
  Array.from({ length }, (_, at) => line(from + at)).join("");

/** A repository of `files` files, 25 in a folder, with an ignore file like a real project's. */
async function makeTree(root: string, files: number, linesInEach: number): Promise<string> {
  for (let n = 0; n < files; n++) {
    const folder = join(root, `part${n % 40}`, `module${n % Math.ceil(files / 25)}`);
    Deno.mkdirSync(folder, { recursive: true });
    Deno.writeTextFileSync(join(folder, `file${n}.ts`), lines(n * linesInEach, linesInEach));
  }
  Deno.writeTextFileSync(
    join(root, ".gitignore"),
    "node_modules/\n/dist\n*.log\n*.py[cod]\n.cache/\ncoverage/\n.DS_Store\n*.tmp\n",
  );
  await timed(["git", "init", "-q"], root);
  await timed(["git", "add", "--intent-to-add", "."], root);
  Deno.writeTextFileSync(join(root, "debug.log"), "");
  return root;
}

/** One run that makes `calls`, a turn for each. It has a state folder of its own, and a secret. */
async function run(root: string, calls: Call[]): Promise<Run> {
  makeWorkspace(
    root,
    '[models.m]\nprovider = "fake"\nscript = ".ctx/turns.json"\n[server]\ntoken_env = "TOKEN"\n',
  );
  const turns = calls.map(([name, args]) => ({ tool_calls: [{ name, arguments: args }] }));
  Deno.writeTextFileSync(join(root, ".ctx/turns.json"), JSON.stringify([...turns, "done"]));
  Deno.mkdirSync(join(root, ".ctx/agents"), { recursive: true });
  Deno.writeTextFileSync(
    join(root, ".ctx/agents/a.toml"),
    `[agent]\nname = "a"\nmodel = "m"\ntools = ["${calls[0]![0]}"]\n` +
      `[agent.execution]\nmax_turns = ${calls.length + 10}\n` +
      '[agent.permissions]\nmode = "full"\n[prompt]\nsystem = "Work."\n',
  );
  const state = Deno.makeTempDirSync({ dir: join(root, "..") });
  const env = { CTX_STATE_DIR: state, CTX_CONFIG_DIR: state, TOKEN: "a-made-up-token" };
  const flags = ["--approve", "workspace_write", "--json"];
  const result = await timed([CTX, "agent", "run", "a", "go", ...flags], root, env);
  const seen = await timed(
    [CTX, "agent", "inspect", JSON.parse(result.stdout).id, "--json"],
    root,
    env,
  );
  for (const { status, output } of JSON.parse(seen.stdout).tool_invocations) {
    if (status !== "ok") throw new Error(`a call failed: ${output}`);
  }
  Deno.removeSync(state, { recursive: true });
  return result;
}

type Pair = [ours: () => Promise<Run>, peer: string, theirs: () => Promise<Run>];

const JOBS: Record<string, (root: string) => Promise<Pair>> = {
  async "`workspace.search`, 20,000 files"(root) {
    await makeTree(root, 20_000, 80);
    const query = "value_1234567 ";
    return [
      () => run(root, [["workspace.search", { query }]]),
      "`rg -F`",
      () => timed(["rg", "-nF", query, "."], root),
    ];
  },
  async "`workspace.search` by pattern, 20,000 files"(root) {
    await makeTree(root, 20_000, 80);
    const query = String.raw`const \w+ = compute\(123456\d,`;
    return [
      () => run(root, [["workspace.search", { query, regex: true }]]),
      "`rg`",
      () => timed(["rg", "-n", query, "."], root),
    ];
  },
  async "`workspace.list`, 50,000 files"(root) {
    await makeTree(root, 50_000, 0);
    return [
      () => run(root, [["workspace.list", {}]]),
      "`rg --files`",
      () => timed(["rg", "--files"], root),
    ];
  },
  async "A one-word patch in a 40 MB file"(root) {
    await makeTree(root, 1, 1);
    const text = lines(0, 630_000);
    const onFresh = (act: () => Promise<Run>) => () => {
      Deno.writeTextFileSync(join(root, "big.ts"), text);
      return act();
    };
    const patch = { path: "big.ts", old_text: "value_400000", new_text: "other" };
    return [
      onFresh(() => run(root, [["workspace.patch", patch]])),
      "`sed -i`",
      onFresh(() => timed(["sed", "-i", "s/value_400000/other/", "big.ts"], root)),
    ];
  },
  async [`${SMALL_CALLS} small patches`](root) {
    await makeTree(root, 1, 20);
    const path = "part0/module0/file0.ts";
    const many = (call: (n: number) => Call) => () => {
      Deno.writeTextFileSync(join(root, path), `${lines(0, 20)}// step 0\n`);
      return run(root, Array.from({ length: SMALL_CALLS }, (_, n) => call(n)));
    };
    return [
      many((n) => ["workspace.patch", { path, old_text: `step ${n}`, new_text: `step ${n + 1}` }]),
      "as many reads",
      many(() => ["workspace.read", { path }]),
    ];
  },
};

/** `ONLY` chooses the jobs whose names hold that text. */
export async function benchFiles(scratch: string, rounds: number): Promise<void> {
  console.log(
    "| Job | CPU, ms | Peak, MB | Beside | CPU, ms | Times |\n" + "| --- ".repeat(6) + "|",
  );
  for (const [name, prepare] of Object.entries(JOBS)) {
    if (!name.includes(Deno.env.get("ONLY") ?? "")) continue;
    const [ours, peer, theirs] = await prepare(Deno.makeTempDirSync({ dir: scratch }));
    const runs: [Run, Run][] = [];
    for (let round = 0; round < rounds; round++) runs.push([await ours(), await theirs()]);
    const cpu = (side: 0 | 1) => Math.round(median(runs.map((pair) => pair[side].cpu)));
    const peak = Math.round(Math.max(...runs.map(([{ megabytes }]) => megabytes)));
    const cells = [name, cpu(0), peak, peer, cpu(1), (cpu(0) / cpu(1)).toFixed(1)];
    console.log(`| ${cells.join(" | ")} |`);
  }
}
