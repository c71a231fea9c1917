// Carries planned steps out, all or none, in the Worker that can write. All that can fail or take
// time is done first, under the lock of each folder. Then come only renames, with nothing between them.
import { dirname, join } from "node:path";
import { CtxError, messageOf } from "../../base/errors.ts";
import { explain } from "../../base/explain.ts";
import { fillLike, lstatIfPresent, syncFolder, writeAtomic } from "../../base/files.ts";
import { isInside, isMissing } from "../../base/paths.ts";
import { writing } from "../../base/file_writes.ts";
import type { FileChange } from "../../core/events.ts";
import type { Version } from "../backend.ts";
import { spliced, type Step } from "./edit.ts";
import { type EditLock, lockEdits } from "./edit_lock.ts";
import { type Fence, locate } from "./fence.ts";
import { versionAt } from "./plan_removal.ts";

/** A rename, and the content that it replaces. */
type Rename = [from: string, to: string, old?: Uint8Array];

function targetOf(fence: Fence, { path, after }: Pick<Step, "path" | "after">): string {
  return locate(fence, path, after ? "write" : "delete");
}

/** What is at a real path. A folder or the like has an empty hash. */
async function look(target: string): Promise<{ info?: Deno.FileInfo } & Partial<Version>> {
  const info = lstatIfPresent(target);
  if (!info?.isFile && !info?.isSymlink) return { info, hash: info && "" };
  return { info, ...await versionAt(target, target, Infinity) };
}

function stampOf(info: Deno.FileInfo | undefined): string {
  return [info?.ino, info?.size, info?.mode, info?.mtime?.getTime()].join();
}

/** A rename needs only the folder's permission, so the file's own is asked for here. */
function checkWritable({ target, path }: Step, { mode }: Deno.FileInfo): void {
  try {
    if (!mode || mode & 0o222) return Deno.openSync(target, { write: true }).close();
  } catch (error) {
    if (!(error instanceof Deno.errors.PermissionDenied)) throw error;
  }
  throw new CtxError("edit_refused", `cannot write ${path}: it is read-only`);
}

function removeIfEmpty(folder: string): boolean {
  try {
    Deno.removeSync(folder);
    return true;
  } catch {
    return false;
  }
}

/** Makes a folder and those above it. Any that is still empty when `held` ends is removed again. */
function makeFolder(folder: string, held: DisposableStack): void {
  if (lstatIfPresent(folder)) return;
  makeFolder(dirname(folder), held);
  Deno.mkdirSync(folder, { recursive: true });
  held.defer(() => void removeIfEmpty(folder));
}

function renameAll(renames: readonly Rename[]): void {
  for (const [at, [from, to]] of renames.entries()) {
    try {
      Deno.renameSync(from, to);
    } catch (error) {
      try {
        for (const [from, to, old] of renames.slice(0, at).reverse()) {
          if (old) writeAtomic(to, old);
          else Deno.renameSync(to, from);
        }
      } catch {
        const why = `${messageOf(error)}, and some files that were changed could not be put back`;
        throw new CtxError("partly_done", why);
      }
      throw error;
    }
  }
}

/** Locks the folder of some steps, which is made if one of them needs that. */
async function lockFolder(steps: Step[], mode: number | undefined, held: DisposableStack) {
  const { path, target } = steps[0]!;
  try {
    if (steps.some(({ before }) => !before)) makeFolder(dirname(target), held);
    return held.use(await lockEdits(target, mode));
  } catch (error) {
    if (explain(error).code !== "not_writable") throw error;
    throw new CtxError("edit_refused", `cannot change ${path}: its folder is read-only`);
  }
}

async function takeSteps(steps: readonly Step[], held: DisposableStack): Promise<boolean> {
  const isWritten = ({ source, before, after }: Step) =>
    typeof source === "object" && before !== after;
  const moved = new Set(steps.map(({ source }) => source));
  const byFolder = Map.groupBy(steps, ({ target }) => dirname(target));
  const stamps = new Map<string, string>();
  const renames: Rename[] = [];

  /** The last new content of a folder waits in the lock itself, so that its rename frees the folder. */
  async function prepare(step: Step, lock: EditLock, isLast: boolean): Promise<boolean> {
    const { target, before, after, source } = step;
    const { info, hash = null, bytes } = await look(target);
    if (hash !== before) return false;
    stamps.set(target, stampOf(info));
    if (before === after || moved.has(target)) return true;
    if (info?.isFile) checkWritable(step, info);
    const path = isLast ? lock.path : `${lock.path}.${crypto.randomUUID()}`;
    if (typeof source === "string") return renames.push([source, target]) > 0;
    if (!isLast) held.defer(() => void (lstatIfPresent(path) && Deno.removeSync(path)));
    if (!source) return renames.push([target, path]) > 0;
    using own = isLast
      ? undefined
      : Deno.openSync(path, { write: true, createNew: true, mode: before ? 0o600 : undefined });
    const parts = spliced(bytes ?? new Uint8Array(), source);
    writing(step.path, () => fillLike(target, { path, file: own ?? lock.file }, parts));
    return renames.push([path, target, bytes]) > 0;
  }

  // In one order for all, so that two edits cannot wait for each other.
  for (const folder of [...byFolder.keys()].sort()) {
    const own = byFolder.get(folder)!.toSorted((a, b) => +isWritten(a) - +isWritten(b));
    const last = own.findLast(isWritten);
    const lock = await lockFolder(own, last && !last.before ? undefined : 0o600, held);
    for (const step of own) if (!await prepare(step, lock, step === last)) return false;
  }
  // An editor takes no lock, and may have saved while the new content went to the disk.
  for (const [target, stamp] of stamps) if (stampOf(lstatIfPresent(target)) !== stamp) return false;
  renameAll(renames);
  for (const folder of byFolder.keys()) syncFolder(folder);
  return true;
}

/** Removes a folder that holds nothing but folders. */
function removeHollow(folder: string): void {
  for (const { name, isDirectory } of lstatIfPresent(folder) ? [...Deno.readDirSync(folder)] : []) {
    if (isDirectory) removeHollow(join(folder, name));
  }
  removeIfEmpty(folder);
}

/** As in git, a folder goes with its last file. One that the tool's scope names stays. */
function removeEmptied({ root, allowed }: Fence, file: string): void {
  const stays = (at: string) => at === root || allowed.some(({ base }) => isInside(at, base));
  for (let at = dirname(file); !stays(at) && (removeIfEmpty(at) || !lstatIfPresent(at));) {
    at = dirname(at);
  }
}

/**
 * Takes the steps if each file still holds its `before`, and says whether they all did. `folder` is
 * one that goes as a whole, so that the empty folders in it go too.
 */
export async function applyEdit(
  { fence, steps, folder }: { fence: Fence; steps: Step[]; folder?: string },
): Promise<boolean> {
  if (steps.some((step) => targetOf(fence, step) !== step.target)) return false;
  try {
    using held = new DisposableStack();
    if (!await takeSteps(steps, held)) return false;
  } catch (error) {
    // Another edit has taken a folder away with its last file.
    if (isMissing(error)) return false;
    throw error;
  }
  if (folder) removeHollow(locate(fence, folder, "delete"));
  for (const { target, after } of steps) if (!after) removeEmptied(fence, target);
  return true;
}

/**
 * The steps that a call which was cut short has yet to take; undefined if one of its files holds
 * neither side. It removes what the call left beside them.
 */
export async function stepsLeft(
  { fence, changes }: { fence: Fence; changes: FileChange[] },
): Promise<Step[] | undefined> {
  const left: Step[] = [];
  let isClear = true;
  for (const { path, before, after } of changes) {
    const target = targetOf(fence, { path, after });
    // Taking a folder's lock clears an abandoned one.
    if (lstatIfPresent(dirname(target))) (await lockEdits(target))[Symbol.dispose]();
    const { hash = null } = await look(target);
    if (!hash && !after) removeEmptied(fence, target);
    if (hash !== after) left.push({ path, target, before, after });
    isClear &&= hash === after || hash === before;
  }
  return isClear ? left : undefined;
}
