// The OS locks that owners hold. One dies with its process, so it needs no expiry or clean-up.
import { join } from "node:path";
import { sleepSync } from "../base/async.ts";
import { unlessMissing } from "../base/files.ts";
import { makePrivateDir } from "../config/state_dir.ts";

/** A few seconds' worth: by then a process that only looks is stopped, and counts as an owner. */
const MAX_TRIES = 1000;

function lockPath(folder: string, name: string): string {
  return join(folder, "locks", `${name}.lock`);
}

/** Takes the lock, or gives undefined at once when the tree has an owner. */
export function tryLock(folder: string, name: string): Deno.FsFile | undefined {
  makePrivateDir(join(folder, "locks"));
  const options = { create: true, read: true, write: true, mode: 0o600 };
  const file = Deno.openSync(lockPath(folder, name), options);
  for (let tries = 0; !file.tryLockSync(true); tries++) {
    // Whoever only looks holds it shared, for an instant. An owner holds it exclusively.
    if (tries === MAX_TRIES || !file.tryLockSync(false)) return void file.close();
    file.unlockSync();
    sleepSync(1 + Math.random() * 4);
  }
  return file;
}

/** Deletes the lock's file, which is safe once the run has ended for good. */
export function discardLock(folder: string, name: string): void {
  try {
    Deno.removeSync(lockPath(folder, name));
  } catch {
    // An empty file that stays behind does no harm.
  }
}

/** Whether a living process holds the lock; undefined if it has no file. */
export function isLocked(folder: string, name: string): boolean | undefined {
  return unlessMissing(() => {
    using file = Deno.openSync(lockPath(folder, name));
    return !file.tryLockSync(false);
  });
}

export function unlock(lock: Deno.FsFile): void {
  // A child that is being started shares the file for a moment, so closing is not enough.
  lock.unlockSync();
  lock.close();
}
