// What writing a file in the place of another takes: its owner and mode, and its name in an error.
import { messageOf } from "./errors.ts";

/** `error`, which says that it came of writing `path` if it is the disk's. */
export function faultAt(path: string, error: unknown): unknown {
  const [cause] = /^[^:]*\(os error \d+\)/.exec(messageOf(error)) ?? [];
  if (cause && error instanceof Error) error.message = `cannot write ${path}: ${cause}`;
  return error;
}

/** Has a fault of the disk in `work` name `path`. It would name a temporary file, or none at all. */
export function writing<T>(path: string, work: () => T): T {
  try {
    return work();
  } catch (error) {
    throw faultAt(path, error);
  }
}

/**
 * Gives `path`, which `now` describes, the mode of `like` and its owner: root in a container would take
 * over the file.
 */
export function makeLike(path: string, like: Deno.FileInfo, now: Deno.FileInfo): void {
  const hasOwner = now.uid === like.uid && now.gid === like.gid;
  if (Deno.build.os === "windows" || (hasOwner && now.mode === like.mode)) return;
  try {
    Deno.chownSync(path, like.uid, like.gid);
  } catch {
    // Few accounts may give a file away.
  }
  // The mode given to open() is masked by the umask, and chown clears the set-id bits.
  Deno.chmodSync(path, like.mode! & 0o7777);
}
