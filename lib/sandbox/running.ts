// Whether the program of a call that was cut short is still alive. While a call's program runs, a
// small file in the journal's folder says who its family is.
import { dirname, join } from "node:path";
import { sleepSync } from "../base/async.ts";
import { CtxError } from "../base/errors.ts";
import { unlessMissing } from "../base/files.ts";
import { fingerprint } from "../base/hash.ts";
import { type Family, livingMembers } from "./family.ts";

/** A tool call. `folder` is the workspace's own folder in ctx's state, `runsDir(workspace)`. */
export interface CallKey {
  folder: string;
  runId: string;
  callId: string;
}

function fileOf({ folder, runId, callId }: CallKey): string {
  return join(folder, "programs", fingerprint([runId, callId]));
}

/** Appends, so that a kill midway loses nothing. Not synced: no program survives a power cut. */
export function noteFamily(call: CallKey, family: Family): void {
  const file = fileOf(call);
  Deno.mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
  Deno.writeTextFileSync(file, `${JSON.stringify(family)}\n`, { append: true, mode: 0o600 });
}

/** Drops the note, once nothing of the family is alive. */
export function forgetFamily(call: CallKey): void {
  try {
    Deno.removeSync(fileOf(call));
  } catch {
    // A note that stays behind names no living process.
  }
}

/** Notes `family`, a server's, for as long as one call to it is open. A call that is cut off stays noted. */
export async function whileServing<T>(
  call: CallKey,
  family: Family | undefined,
  signal: AbortSignal,
  work: () => Promise<T>,
): Promise<T> {
  if (!family || Deno.build.os === "windows") return await work();
  noteFamily(call, family);
  return await work().finally(() => signal.aborted || forgetFamily(call));
}

function notedFamily(call: CallKey): Family | undefined {
  return unlessMissing(() => {
    const last = Deno.readTextFileSync(fileOf(call)).split("\n").at(-2);
    return last ? JSON.parse(last) : undefined;
  });
}

/**
 * The living processes of a call on this machine: none for a call that started no program. It is
 * `"unknown"` where this process may not start /bin/sh, which does the looking.
 */
export function stillRunning(call: CallKey): number[] | "unknown" {
  const family = notedFamily(call);
  return family ? livingMembers(family) ?? "unknown" : [];
}

/** Throws unless it is known that nothing of the call is alive. Call it before a call may run again. */
export function requireEnded(call: CallKey): void {
  let pids = stillRunning(call);
  // Just after a kill, the watcher is still at work.
  for (let tries = 5; pids !== "unknown" && pids.length && tries--; pids = stillRunning(call)) {
    sleepSync(100);
  }
  if (pids === "unknown") {
    throw new CtxError(
      "still_running",
      `the program of the call ${call.callId} may still be running: ctx cannot start /bin/sh to look`,
      {
        hint: "use ctx without an agent's flags; or make sure that the program has ended, and " +
          `delete ${fileOf(call)}`,
      },
    );
  }
  if (pids.length === 0) return forgetFamily(call);
  throw new CtxError(
    "still_running",
    `the program of the call ${call.callId} is still running, so its outcome is not known yet`,
    { hint: `wait for it, or end it with \`kill -9 ${pids.join(" ")}\`; then try again` },
  );
}
