// The one place where ctx starts another program: a tool's, an MCP server, git or a script's process.
// Only the supervisor does this; no Worker may spawn.
import { abortable, sleep } from "../base/async.ts";
import { isWithheld, optionalEnv, wholeEnv } from "../base/env.ts";
import { CtxError, messageOf } from "../base/errors.ts";
import { endFamily, type Family, livingMembers, MARK_VARIABLE, Watcher } from "./family.ts";
import { ANY, type Grant } from "./grants.ts";
import { type CallKey, forgetFamily, noteFamily, requireEnded } from "./running.ts";

const WINDOWS = Deno.build.os === "windows";

/** What a program gets of our environment: enough to find tools and a home, and no credential. */
const INHERITED: readonly string[] = WINDOWS
  ? ["PATH", "PATHEXT", "SystemRoot", "ComSpec", "USERPROFILE", "APPDATA", "LOCALAPPDATA", "TEMP"]
  : ["PATH", "HOME", "USER", "LANG", "TMPDIR"];

/** How long a program has to end by itself once it is asked to. */
export const GRACE_MS = 1000;

/** What a program leaves running has this many polls to end by itself. */
const LEFTOVER_POLLS = 10;
const POLL_MS = 25;

/** A program to start. No shell is involved. */
export interface Program {
  argv: readonly string[];
  /** One `run` grant has to cover the program. Its `env` grants are the variables that it inherits. */
  grants: readonly Grant[];
  cwd?: string;
  /** Added to the inherited variables. */
  env?: Record<string, string>;
  /** Closed unless "piped". */
  stdin?: "piped";
  /** Piped unless "null". */
  stderr?: "null";
  /** Leaves it in our process group, where it can ask at the terminal, as ssh does for a passphrase. */
  terminal?: boolean;
  /** `argv` starts a wrapper that SIGTERM would kill outright, so the signal goes to those inside. */
  wrapped?: boolean;
  /** The call that it is run for, which cannot be reconciled or run again while any of it lives. */
  call?: CallKey;
}

/** A started program, whose stdout and stderr are piped and have to be read. */
export interface Started {
  child: Deno.ChildProcess;
  /** For a server, whose calls each have to be noted with it. */
  family: Family;
  /**
   * Ends it and its process group: SIGTERM, then SIGKILL. Call it after a normal exit too. If the
   * program was still running, what left the group ends with it; otherwise that ends with ctx.
   */
  stop(): Promise<void>;
}

/** What the supervisor needs to start `program` and pass on `variables`. Either may be `ANY`. */
export function programGrants(program: string, why: string, variables = INHERITED): Grant[] {
  return [
    { kind: "run", target: program, why },
    ...variables.map((target): Grant => ({ kind: "env", target, why: "passed on to programs" })),
  ];
}

/** Whether `work` settles within `ms`. */
export function settlesWithin(work: Promise<unknown>, ms: number): Promise<boolean> {
  return abortable(work, AbortSignal.timeout(ms)).then(() => true, () => false);
}

/** Where the flags name the programs, Deno lets us signal our own child and nothing else. */
function maySignalOthers(): boolean {
  return Deno.permissions.querySync({ name: "run" }).state === "granted";
}

/** Gives whether anything was there to signal. */
function signalTree(
  child: Deno.ChildProcess,
  signal: Deno.Signal,
  { exited, detached }: { exited: boolean; detached: boolean },
): boolean {
  try {
    if (!maySignalOthers() || (!WINDOWS && !detached)) child.kill(signal);
    else if (!WINDOWS) Deno.kill(-child.pid, signal);
    // Windows has no groups. It finds the tree by the parent's id, which is reused after an exit.
    else if (exited) return false;
    else {
      const taskkill = `${optionalEnv("SystemRoot") ?? "C:\\Windows"}\\System32\\taskkill.exe`;
      new Deno.Command(taskkill, { args: ["/T", "/F", "/PID", String(child.pid)] }).outputSync();
    }
    return true;
  } catch {
    // Nothing is left to signal: ESRCH, or EPERM for a group of zombies on macOS.
    return false;
  }
}

function terminate(pid: number): void {
  try {
    Deno.kill(pid, "SIGTERM");
  } catch {
    // It ended meanwhile.
  }
}

/** The variables of ours that `grants` pass on, with their values. */
export function inheritedBy(grants: readonly Grant[]): Record<string, string> {
  const names = grants.filter(({ kind }) => kind === "env").map(({ target }) => target);
  if (names.includes(ANY)) return wholeEnv();
  return Object.fromEntries(
    names.filter((name) => !isWithheld(name)).map((name) => [name, optionalEnv(name)])
      // Such a value is a function that bash exported.
      .filter(([, value]) => value && !value.startsWith("()")),
  );
}

function spawn(given: Program, mark: string, detached: boolean): Deno.ChildProcess {
  const { argv: [program, ...args], grants, cwd, env, stdin, stderr } = given;
  if (!grants.some(({ kind, target }) => kind === "run" && [ANY, program].includes(target))) {
    throw new CtxError("not_permitted", `no grant covers the program ${JSON.stringify(program)}`);
  }
  try {
    return new Deno.Command(program!, {
      args,
      cwd,
      clearEnv: true,
      env: { ...inheritedBy(grants), ...env, [MARK_VARIABLE]: mark },
      stdin: stdin ?? "null",
      stdout: "piped",
      stderr: stderr ?? "piped",
      detached,
    }).spawn();
  } catch (cause) {
    if (cause instanceof Deno.errors.NotCapable) throw cause;
    const missing = cause instanceof Deno.errors.NotFound;
    const why = missing ? "it was not found" : messageOf(cause);
    throw new CtxError("spawn_failed", `cannot start ${JSON.stringify(program)}: ${why}`, {
      hint: missing
        ? "install it, or check its name and PATH; the program is one item, without its arguments"
        : "check that it is an executable file",
      cause,
    });
  }
}

let watcher: Watcher | undefined;
let started = 0;

/** Starts a program with only what its grants give it. Its whole family ends when this process does. */
export function startProgram(program: Program): Started {
  const watching = watcher ??= new Watcher();
  // A session of its own is a group to signal, and has no terminal to read a password from. With no
  // watcher it is better off in our group, so that it shares a hang-up or a kill of that group.
  const isWatched = watching.ensure();
  const detached = isWatched && !program.terminal;
  // On Windows the system ends a process's children with it, so there is nothing to look for later.
  const call = WINDOWS ? undefined : program.call;
  const family: Family = { mark: `${watching.mark}.${++started}.` };
  if (call) {
    requireEnded(call);
    noteFamily(call, family);
  }
  let child: Deno.ChildProcess;
  try {
    child = spawn(program, family.mark, detached);
  } catch (error) {
    if (call) forgetFamily(call);
    throw error;
  }
  family.root = { pid: child.pid, at: Date.now() };
  watching.add(child.pid);
  let exited = false;
  const exit = child.status.then(() => exited = true);
  const send = (signal: Deno.Signal) => signalTree(child, signal, { exited, detached });
  const kill = () => void send("SIGKILL");
  // A second Ctrl-C exits without unwinding. A watcher does better, while the parent still lives.
  if (!isWatched) addEventListener("unload", kill);
  try {
    if (call) noteFamily(call, family);
  } catch {
    // The disk is full. The first note has the mark, which finds nearly all that this one would.
  }

  async function stop() {
    const cutShort = !exited;
    // Descent is all that tells a child with no mark and another group, and it goes with the parent.
    const strays = cutShort && maySignalOthers() ? livingMembers(family) ?? [] : [];
    const inside = program.wrapped ? strays.filter((pid) => pid !== child.pid) : [];
    inside.forEach(terminate);
    let left = inside.length > 0 || send("SIGTERM");
    if (exited || await settlesWithin(exit, GRACE_MS)) {
      // SIGCONT does no harm, and tells whether the group still has a member.
      for (let polls = LEFTOVER_POLLS; left && polls--;) {
        left = send("SIGCONT");
        if (left) await sleep(POLL_MS);
      }
    }
    if (left || !exited) kill();
    if (cutShort || (!detached && !(await child.status).success)) await endFamily(family, strays);
    removeEventListener("unload", kill);
    if (!exited) await settlesWithin(exit, GRACE_MS);
    watching.remove(child.pid);
    if (call && (!cutShort || livingMembers(family)?.length === 0)) forgetFamily(call);
  }
  let stopped: Promise<void> | undefined;
  return { child, family, stop: () => stopped ??= stop() };
}
