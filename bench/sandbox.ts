// What starting a program costs: bare, through ctx's spawner, and in the OS sandbox.
import { join } from "node:path";
import { DEFAULT_LIMITS } from "../lib/sandbox/os/policy.ts";
import { probeSandbox } from "../lib/sandbox/os/probe.ts";
import { Sandbox } from "../lib/sandbox/os/sandbox.ts";
import { type Program, programGrants, type Started, startProgram } from "../lib/sandbox/process.ts";
import { median } from "./support.ts";

const FILES_IN_A_FOLDER = 10;

function makeTree(root: string, files: number): void {
  for (let n = 0; n < files; n++) {
    const at = Math.floor(n / FILES_IN_A_FOLDER);
    const folder = join(root, `a${at % 20}`, `b${at}`);
    Deno.mkdirSync(folder, { recursive: true });
    Deno.writeTextFileSync(join(folder, `${n}.txt`), "");
  }
  Deno.mkdirSync(join(root, ".git"));
  Deno.writeTextFileSync(join(root, ".env"), "");
}

export async function benchSandbox(scratch: string, rounds: number): Promise<void> {
  const base = Deno.realPathSync(scratch);
  const engine = await probeSandbox(undefined);
  const call = { folder: base, runId: "run", callId: "call" };
  const through = (start: (program: Program) => Started) => async () => {
    const { child, stop } = start({ argv: ["true"], grants: programGrants("true", ""), call });
    const { success } = await child.output().finally(stop);
    if (!success) throw new Error("the program failed");
  };
  const sandboxed = (files: number, hosts: string[] = []) => {
    const root = Deno.makeTempDirSync({ dir: base });
    makeTree(root, files);
    const policy = { root, hosts, read: [], hidden: [], readOnly: [], limits: DEFAULT_LIMITS };
    const sandbox = new Sandbox(engine, { ...policy, stateFolder: join(base, "state") });
    return through((program) => sandbox.start(program));
  };
  const ways: Record<string, () => Promise<unknown>> = {
    "`Deno.Command`": () => new Deno.Command("true").output(),
    "Outside the sandbox": through(startProgram),
    "Sandboxed, 2,000 files": sandboxed(2000),
    "Sandboxed, 20,000 files": sandboxed(20_000),
    "Sandboxed, 2,000 files, with `hosts`": sandboxed(2000, ["a.example"]),
  };
  // Folders that changed a moment ago are listed anew each time, which a real tree's are not.
  await new Promise((resolve) => setTimeout(resolve, 2000));
  const samples = new Map(Object.keys(ways).map((name) => [name, [] as number[]]));
  for (let round = 0; round < 5 * rounds; round++) {
    for (const [name, run] of Object.entries(ways)) {
      const started = performance.now();
      await run();
      samples.get(name)!.push(performance.now() - started);
    }
  }
  console.log("| Running `true` | ms |\n| --- | --- |");
  for (const [name, times] of samples) console.log(`| ${name} | ${median(times).toFixed(1)} |`);
}
