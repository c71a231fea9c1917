// What staging costs against `git worktree add`, and what a sandboxed call costs with its snapshot.
// All are whole `ctx` processes on the fake provider, less the same run without the thing measured.
import { join } from "node:path";
import { CTX, makeWorkspace, median, type Run, timed } from "./support.ts";

const FILES_IN_A_FOLDER = 10;
const CALLS = 20;

const WORDS = "const return if for value name path result error await import export".split(" ");

/** Source-like files of 0.5 to 16 KB, committed. */
async function makeRepository(root: string, files: number): Promise<void> {
  let seed = 1;
  const below = (limit: number) => (seed = seed * 48271 % 2147483647) % limit;
  const line = () => Array.from({ length: 6 }, () => WORDS[below(WORDS.length)]! + below(99));
  for (let n = 0; n < files; n++) {
    const at = Math.floor(n / FILES_IN_A_FOLDER);
    const folder = join(root, `a${at % 20}`, `b${at}`);
    Deno.mkdirSync(folder, { recursive: true });
    const lines = Array.from({ length: 10 << below(6) }, () => line().join(" "));
    Deno.writeTextFileSync(join(folder, `${n}.txt`), lines.join("\n"));
  }
  const commit =
    "git init -q; git config gc.auto 0; git config maintenance.auto false; git add -A\n" +
    "git -c user.name=b -c user.email=b@b commit -qm all";
  await timed(["sh", "-ec", `${commit}; git gc -q`], root);
}

/** Agents that write one file, so that their copy is kept, and then call a program `calls` times. */
function addAgents(root: string): void {
  const agents = { edit: 0, one: 1, many: 1 + CALLS };
  const turn = (name: string, args: unknown) => ({ tool_calls: [{ name, arguments: args }] });
  const models = Object.keys(agents)
    .map((name) => `[models.${name}]\nprovider = "fake"\nscript = ".ctx/${name}.json"\n`);
  makeWorkspace(root, models.join(""));
  Deno.mkdirSync(join(root, ".ctx/agents"));
  for (const [name, calls] of Object.entries(agents)) {
    const program = turn("workspace.exec", { argv: ["sh", "-c", "echo x >> out.txt"] });
    const edit = turn("workspace.write", { path: "out.txt", content: "" });
    // A model takes a while, and files that are only just copied cost more to check.
    const turns = [{ ...edit, delay_ms: 2000 }, ...Array(calls).fill(program), "done"];
    Deno.writeTextFileSync(join(root, `.ctx/${name}.json`), JSON.stringify(turns));
    const tools = JSON.stringify(["workspace.write", ...calls ? ["workspace.exec"] : []]);
    Deno.writeTextFileSync(
      join(root, `.ctx/agents/${name}.toml`),
      `[agent]\nname = "${name}"\nmodel = "${name}"\ntools = ${tools}
      [agent.execution]\nmax_turns = 99\n[agent.permissions]\nmode = "workspace-write"
      [prompt]\nsystem = "Work."`,
    );
  }
}

export async function benchStaging(scratch: string, rounds: number): Promise<void> {
  console.log("| Files | What | ms | CPU ms |\n| --- | --- | --- | --- |");
  for (const files of [2000, 20_000]) {
    const root = join(scratch, `project-${files}`);
    addAgents(root);
    await makeRepository(root, files);
    const env = { CTX_STATE_DIR: join(scratch, "state") };
    const run = (agent: string, ...flags: string[]) => () =>
      timed([CTX, "agent", "run", agent, "go", ...flags], root, env);
    const approved = ["--approve", "workspace_write"];
    const ways = {
      worktree: () =>
        timed(["git", "worktree", "add", "-q", join(scratch, crypto.randomUUID())], root),
      edit: run("edit", ...approved),
      stagedFirst: () => {
        const fresh = { CTX_STATE_DIR: join(scratch, crypto.randomUUID()) };
        return timed([CTX, "agent", "run", "edit", "go", "--staged"], root, fresh);
      },
      stagedEdit: run("edit", "--staged"),
      stagedOne: run("one", "--staged"),
      stagedMany: run("many", "--staged"),
      one: run("one", ...approved),
      many: run("many", ...approved),
    };
    const hasCalls = files === 2000;
    type Way = keyof typeof ways;
    const samples = new Map<string, Run[]>();
    await ways.edit();
    await ways.stagedEdit();
    for (let round = 0; round < rounds; round++) {
      for (const [name, way] of Object.entries(ways).slice(0, hasCalls ? undefined : 4)) {
        samples.getOrInsert(name, []).push(await way());
      }
    }
    const row = (what: string, way: Way, less?: Way, per = 1) => {
      const cells = (["wall", "cpu"] as const).map((key) => {
        const of = (name?: Way) => name ? median(samples.get(name)!.map((it) => it[key])) : 0;
        return Math.round((of(way) - of(less)) / per);
      });
      console.log(`| ${files} | ${what} | ${cells.join(" | ")} |`);
    };
    row("`git worktree add`", "worktree");
    row("Staging, the first time", "stagedFirst", "edit");
    row("Staging, after an earlier staged run", "stagedEdit", "edit");
    if (!hasCalls) continue;
    row("A sandboxed call, staged", "stagedMany", "stagedOne", CALLS);
    row("A sandboxed call, not staged", "many", "one", CALLS);
    row("The first one, staged", "stagedOne", "stagedEdit");
    row("The first one, not staged", "one", "edit");
  }
}
