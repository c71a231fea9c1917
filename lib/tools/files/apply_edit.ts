// Carries a planned edit out, in the Worker that can write.
import { dirname } from "node:path";
import { CtxError } from "../../base/errors.ts";
import { readBytes, replaceWith, statIfPresent } from "../../base/files.ts";
import { digest } from "../../base/hash.ts";
import type { FileChange } from "../../core/events.ts";
import type { Edit } from "./edit.ts";
import { lockEdits } from "./edit_lock.ts";
import { type Fence, locate } from "./fence.ts";

/** The file's SHA-256; undefined if there is none, and empty if it is a folder or the like. */
async function hashOf(target: string): Promise<string | undefined> {
  const info = statIfPresent(target);
  return info && (info.isFile ? await digest(readBytes(target, Infinity)) : "");
}

function stampOf(info: Deno.FileInfo | undefined): string {
  return [info?.ino, info?.size, info?.mode, info?.mtime?.getTime()].join();
}

/** A rename needs only the folder's permission, so the file's own is asked for here. */
function checkWritable({ target, path }: Edit, { mode }: Deno.FileInfo): void {
  try {
    if (!mode || mode & 0o222) return Deno.openSync(target, { write: true }).close();
  } catch (error) {
    if (!(error instanceof Deno.errors.PermissionDenied)) throw error;
  }
  throw new CtxError("edit_refused", `cannot write ${path}: it is read-only`);
}

/** Writes `edit.after` if the file still holds `edit.before`, and says whether it did hold that. */
export async function applyEdit(
  { fence, edit }: { fence: Fence; edit: Edit },
): Promise<boolean> {
  const { target, before, after } = edit;
  if (locate(fence, edit.path, "write") !== target) return false;
  if (!before) Deno.mkdirSync(dirname(target), { recursive: true });
  using lock = await lockEdits(target, before && 0o600);
  const info = statIfPresent(target);
  if (await hashOf(target) !== before?.hash) return false;
  if (before?.hash === after.hash) return true;
  if (info) checkWritable(edit, info);
  // An editor takes no lock, and may save while the new content goes to the disk.
  const isUntouched = () => stampOf(statIfPresent(target)) === stampOf(info);
  return replaceWith(target, lock, after.bytes, isUntouched);
}

/** Says how an edit that was cut short ended, and removes what it left beside the file. */
export async function settleEdit(
  { fence, edit }: { fence: Fence; edit: FileChange },
): Promise<"before" | "after" | "other"> {
  const target = locate(fence, edit.path, "write");
  using _lock = statIfPresent(dirname(target)) && await lockEdits(target);
  const hash = await hashOf(target) ?? null;
  return hash === edit.after ? "after" : hash === edit.before ? "before" : "other";
}
