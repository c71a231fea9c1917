// What the benchmarks share: timing whole processes, and printing the results.
import { dirname, join, resolve } from "node:path";

export const CTX = resolve(Deno.env.get("CTX_BIN") ?? join(import.meta.dirname!, "../dist/ctx"));

/** A spare PostgreSQL database. Not CTX_JOURNAL_URL, which every benchmark would inherit. */
export const DATABASE = Deno.env.get("BENCH_JOURNAL_URL") ?? "";

/** The config for an id that no earlier benchmark has used. */
export const newWorkspaceId = () => `[workspace]\nid = "bench-${crypto.randomUUID()}"\n`;

/** Queries for Linux's documentation. */
export const SPEED_QUERIES = [
  "scheduler load balancing",
  "memory barrier",
  "gpio interrupt controller binding",
  "how does the page cache write back dirty pages",
  "copy_from_user",
];

/** One process: milliseconds by the clock and on the CPU, and its peak memory. */
export interface Run {
  wall: number;
  cpu: number;
  megabytes: number;
  stdout: string;
}

/** Runs a command under GNU time. */
export async function timed(
  command: readonly string[],
  cwd: string,
  env: Record<string, string> = {},
): Promise<Run> {
  const args = ["-f", "\n%U %S %M", ...command];
  const started = performance.now();
  const output = await new Deno.Command("/usr/bin/time", { args, cwd, env }).output();
  const wall = performance.now() - started;
  const [stdout, stderr] = [output.stdout, output.stderr].map((b) => new TextDecoder().decode(b));
  if (!output.success) throw new Error(`${command.join(" ")} failed:\n${stderr}`);
  const [user, system, kilobytes] = stderr!.trim().split("\n").at(-1)!.split(" ").map(Number);
  return {
    wall,
    cpu: (user! + system!) * 1000,
    megabytes: kilobytes! * 1024 / 1e6,
    stdout: stdout!,
  };
}

/**
 * The program that the variable of its name in capitals names. It would reach for its makers'
 * servers, so it runs only where loopback is all there is.
 */
export function rivalPath(name: string): string | undefined {
  const path = Deno.env.get(name.toUpperCase());
  if (path && Deno.networkInterfaces().every(({ name }) => name === "lo")) return path;
  console.log(`${name} is left out: docs/performance.md says how to run it.\n`);
}

export function median(values: readonly number[]): number {
  return values.toSorted((a, b) => a - b)[values.length >> 1]!;
}

/** The medians of some runs, and their highest peak of memory. */
export function summary(runs: readonly Run[]): string {
  const of = (key: "wall" | "cpu") => Math.round(median(runs.map((run) => run[key])));
  const peak = Math.round(Math.max(...runs.map(({ megabytes }) => megabytes)));
  return `${of("wall")} ms (CPU ${of("cpu")} ms, ${peak} MB)`;
}

/** Makes `folder` a workspace with this config. */
export function makeWorkspace(folder: string, config: string): void {
  Deno.mkdirSync(join(folder, ".ctx"), { recursive: true });
  Deno.writeTextFileSync(join(folder, ".ctx/config.toml"), config);
}

/** Writes each text to its path under `root`. */
export function writeFiles(root: string, files: Record<string, string>): void {
  for (const [path, text] of Object.entries(files)) {
    Deno.mkdirSync(dirname(join(root, path)), { recursive: true });
    Deno.writeTextFileSync(join(root, path), text);
  }
}

/** A process's parent, its CPU time in ms, and that of the children it has waited for. Linux only. */
export function usageOf(pid: number | string): { parent: number; own: number; waited: number } {
  const fields = Deno.readTextFileSync(`/proc/${pid}/stat`).split(") ").at(-1)!.split(" ");
  const ms = (at: number) => 10 * (Number(fields[at]) + Number(fields[at + 1]));
  return { parent: Number(fields[1]), own: ms(11), waited: ms(13) };
}

export function printRow(...cells: unknown[]): void {
  console.log(`| ${cells.join(" | ")} |`);
}

export function printHead(...cells: string[]): void {
  printRow(...cells);
  printRow(...cells.map(() => "---"));
}
