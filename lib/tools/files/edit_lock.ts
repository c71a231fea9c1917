// The lock that edits take, in whatever process or workspace. It is the system's lock on the very
// file that the new content is written to, beside the real target. So it dies with its holder, the
// rename that completes an edit removes it, and what a killed edit leaves is found by its name.
import { dirname, join } from "node:path";
import { sleep } from "../../base/async.ts";
import { CtxError } from "../../base/errors.ts";
import { lstatIfPresent } from "../../base/files.ts";
import { isMissing } from "../../base/paths.ts";
import { EDIT_TEMPORARY } from "./fence.ts";

const MAX_WAIT_SECONDS = 30;

/** A new, empty, locked file. Disposing of it removes it, unless it was renamed. */
export interface EditLock extends Disposable {
  path: string;
  file: Deno.FsFile;
}

/** Whether `path` still names the open `file`, which its last holder may have renamed. */
function isAt(file: Deno.FsFile, path: string): boolean {
  const info = lstatIfPresent(path);
  return info !== undefined && info.ino === file.statSync().ino;
}

function removeIfAbandoned(path: string): void {
  try {
    if (!Deno.lstatSync(path).isFile) {
      throw new CtxError("edit_refused", `${EDIT_TEMPORARY} beside the file is in the way`, {
        hint: "remove it",
      });
    }
    using file = Deno.openSync(path, { write: true });
    if (!file.tryLockSync(true) || !isAt(file, path)) return;
    // An edit of several files has more beside it, whose names start with the lock's.
    for (const { name } of [...Deno.readDirSync(dirname(path))]) {
      if (name.startsWith(`${EDIT_TEMPORARY}.`)) Deno.removeSync(join(dirname(path), name));
    }
    Deno.removeSync(path);
  } catch (error) {
    // Another account's edit cannot be looked into, only waited for.
    if (!isMissing(error) && !(error instanceof Deno.errors.PermissionDenied)) throw error;
  }
}

function tryLock(path: string, mode: number | undefined): EditLock | undefined {
  let file: Deno.FsFile;
  try {
    file = Deno.openSync(path, { write: true, createNew: true, mode });
  } catch (error) {
    if (!(error instanceof Deno.errors.AlreadyExists)) throw error;
    return void removeIfAbandoned(path);
  }
  // Until it is locked, another edit may take it for abandoned.
  if (!file.tryLockSync(true) || !isAt(file, path)) return void file.close();
  return {
    path,
    file,
    [Symbol.dispose]() {
      using _held = file;
      if (isAt(file, path)) Deno.removeSync(path);
    },
  };
}

/** Waits until no other edit in the folder of the real path `target` is under way. */
export async function lockEdits(target: string, mode?: number): Promise<EditLock> {
  const path = join(dirname(target), EDIT_TEMPORARY);
  for (const deadline = Date.now() + MAX_WAIT_SECONDS * 1000; Date.now() < deadline;) {
    const lock = tryLock(path, mode);
    if (lock) return lock;
    await sleep(1 + Math.random() * 4);
  }
  throw new CtxError("file_busy", `another edit has held the folder for ${MAX_WAIT_SECONDS} s`, {
    hint: `try again; if no other run is at work, remove ${EDIT_TEMPORARY} beside the file`,
  });
}
