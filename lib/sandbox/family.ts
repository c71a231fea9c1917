// A family is a program and all that it started, even what has left its process group or lost its
// parent. Members are known by a mark in their environment, by group and by descent: see family.sh.
import { utf8 } from "../base/text.ts";
import SCRIPT from "./family.sh" with { type: "text" };

/** The variable that holds the mark. Marks match by prefix, so one can cover many others. */
export const MARK_VARIABLE = "CTX_FAMILY";

const SHELL = "/bin/sh";
const SYSTEM_PATH = "/usr/bin:/bin:/run/current-system/sw/bin";

/** Who belongs to a family. */
export interface Family {
  mark: string;
  /** The first member, and when it started, in Unix milliseconds. */
  root?: { pid: number; at: number };
}

/** The script's command, or undefined where there is no shell or Deno's flags leave it out. */
function script(
  mode: string,
  { mark, root }: Family,
  { args = [], ...options }: Deno.CommandOptions = {},
) {
  if (Deno.build.os === "windows") return;
  if (Deno.permissions.querySync({ name: "run", command: SHELL }).state !== "granted") return;
  const roots = root ? [`${root.pid}:${Math.round((Date.now() - root.at) / 1000)}`] : [];
  return new Deno.Command(SHELL, {
    args: ["-c", SCRIPT.replace(/^\s*#.*\n/gm, ""), "ctx-family", mode, mark, ...roots, ...args],
    ...{ cwd: "/", clearEnv: true, env: { PATH: SYSTEM_PATH, LC_ALL: "C" }, stderr: "null" },
    ...options,
  });
}

function unlessMissing<T>(start: () => T): T | undefined {
  try {
    return start();
  } catch (error) {
    if (!(error instanceof Deno.errors.NotFound)) throw error;
  }
}

/** The process ids of the living members; undefined where this process cannot look. */
export function livingMembers(family: Family): number[] | undefined {
  const listed = unlessMissing(() => script("list", family)?.outputSync());
  if (!listed?.success) return;
  return (new TextDecoder().decode(listed.stdout).match(/\d+/g) ?? []).map(Number)
    .sort((a, b) => a - b);
}

/** Ends every member that this process can find, and `known`, which were members a moment ago. */
export async function endFamily(family: Family, known: readonly number[]): Promise<void> {
  const options = { args: known.map(String), detached: true };
  await unlessMissing(() => script("end", family, options)?.output());
}

/**
 * One shell that waits on a pipe from this process. The system closes the pipe however this process
 * ends, and the shell, which is in a session of its own, then ends every family.
 */
export class Watcher {
  /** What each family's mark starts with. */
  readonly mark = crypto.randomUUID().slice(0, 13);
  readonly #roots = new Set<number>();
  #input: WritableStreamDefaultWriter<Uint8Array> | undefined;

  /** Starts the shell if need be, and gives whether there is one. */
  ensure(): boolean {
    if (this.#input) return true;
    const options = { stdin: "piped", stdout: "null", detached: true } as const;
    const shell = unlessMissing(() => script("watch", this, options)?.spawn());
    if (!shell) return false;
    shell.unref();
    this.#input = shell.stdin.getWriter();
    for (const pid of this.#roots) this.#tell(`+${pid}`);
    shell.status.then(({ signal }) => {
      this.#input = undefined;
      if (signal) this.ensure();
    }).catch(() => {});
    return true;
  }

  add(pid: number): void {
    this.#roots.add(pid);
    this.#tell(`+${pid}`);
  }

  /** Call it once the group is empty, since the id may then be used again. */
  remove(pid: number): void {
    this.#roots.delete(pid);
    this.#tell(`-${pid}`);
  }

  #tell(line: string): void {
    this.#input?.write(utf8(`${line}\n`)).catch(() => {});
  }
}
