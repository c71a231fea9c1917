// Replacing many files of the user's tree. All new contents first go to the disk beside their files, so
// a full disk stops it before anything has changed, and one flush serves many. Then come the renames.
import { dirname } from "node:path";
import { lstatIfPresent, writeAll } from "../base/files.ts";
import { faultAt, makeLike, writing } from "../base/file_writes.ts";
import { SYMLINK } from "../core/changes.ts";
import { entriesOf } from "../sandbox/os/tree.ts";
import { lockEdits } from "../tools/files/edit_lock.ts";
import { EDIT_TEMPORARY } from "../tools/files/fence.ts";
import { type Content, createContent, foldersOf, readContent } from "./content.ts";
import { isSame } from "./merge.ts";
import { TreeView } from "./tree_view.ts";

/** How many drafts are open at once. macOS allows a process 256 files by default. */
const OPEN_DRAFTS = 128;

/** One path, what it holds, and what it is to hold. A side is absent where there is no file. */
export interface Step {
  path: string;
  from?: Content;
  to?: Content;
}

/** Where a step's new content waits, and the mode that the old file had by then. */
type Drafts = Map<Step, { place: string; seen?: number | null }>;

function draftPrefix(id: string): string {
  return `${EDIT_TEMPORARY}-${id}-`;
}

/** Makes the file that is to replace `old`, and leaves it open in `held`. */
function draftFile(
  place: string,
  { from, to }: Step,
  old: Deno.FileInfo | undefined | null,
  held: DisposableStack,
): Deno.FsFile {
  // A new file's permissions pass through the umask, as those of any new file do.
  const mode = old?.isFile ? to!.mode : to!.mode & 0o775 | 0o600;
  const like = old?.isFile && (from!.mode === mode ? old : { ...old, mode });
  const opening = { write: true, createNew: true, mode: like ? like.mode! & 0o777 : mode };
  const file = held.use(Deno.openSync(place, opening));
  writeAll(file, to!.bytes);
  if (like) makeLike(place, like, file.statSync());
  return file;
}

/** Puts each new content in the innermost of its folders that is there. */
function writeDrafts(root: string, id: string, steps: readonly Step[], drafts: Drafts): void {
  const view = new TreeView(root);
  const due = steps.filter(({ to }) => to);
  for (let at = 0; at < due.length; at += OPEN_DRAFTS) {
    using held = new DisposableStack();
    const open = new Map<string, Deno.FsFile>();
    for (const step of due.slice(at, at + OPEN_DRAFTS)) {
      const { path, from, to } = step;
      let folder = dirname(path);
      while (!view.isFolder(folder)) folder = dirname(folder);
      const place = `${root}/${folder}/${draftPrefix(id)}${drafts.size}`;
      const old = from && view.infoAt(path);
      drafts.set(step, { place, seen: old?.mode });
      writing(path, () => {
        if (to!.mode === SYMLINK) createContent(place, to!);
        else open.set(path, draftFile(place, step, old, held));
      });
    }
    for (const [path, file] of open) writing(path, () => file.syncSync());
  }
}

/** Whether a folder holds nothing but folders. */
function isHollow(path: string): boolean {
  return Deno.readDirSync(path)
    .every(({ name, isDirectory }) => isDirectory && isHollow(`${path}/${name}`));
}

/** Takes a step whose folder is a real one, and is locked. Gives false if it holds neither side. */
function swap(root: string, step: Step, drafts: Drafts): boolean {
  const [{ path, from, to }, draft] = [step, drafts.get(step)];
  const target = `${root}/${path}`;
  const info = lstatIfPresent(target);
  if (info?.isDirectory && !from && isHollow(target)) Deno.removeSync(target, { recursive: true });
  else if (info && !info.isFile && !info.isSymlink) return !to;
  else {
    // An editor takes no lock, so this look comes last.
    const found = info && readContent(target, info);
    if (!isSame(found, from) || (draft && draft.seen !== info?.mode)) return isSame(found, to);
  }
  if (draft) Deno.renameSync(draft.place, target);
  else Deno.removeSync(target);
  drafts.delete(step);
  return true;
}

/**
 * Takes `steps` in order, under the lock that file tools take. `onEdited` hears of each whose path
 * holds neither side, which is left out. Steps in one folder are quickest side by side.
 */
export async function replaceAll(
  root: string,
  id: string,
  steps: readonly Step[],
  onEdited: (step: Step) => void = () => {},
): Promise<void> {
  const drafts: Drafts = new Map();
  try {
    writeDrafts(root, id, steps, drafts);
    for (let at = 0, end = 0; at < steps.length; at = end) {
      const { path } = steps[at]!;
      const folder = dirname(path);
      while (end < steps.length && dirname(steps[end]!.path) === folder) end++;
      const own = steps.slice(at, end);
      const isThere = new TreeView(root).isFolder(folder);
      if (isThere === null || (!isThere && !own.some(({ to }) => to))) {
        for (const step of own) if (step.to) onEdited(step);
        continue;
      }
      if (!isThere) writing(path, () => Deno.mkdirSync(`${root}/${folder}`, { recursive: true }));
      using _lock = await lockEdits(`${root}/${path}`, 0o600)
        .catch((error) => Promise.reject(faultAt(path, error)));
      for (const step of own) {
        if (!writing(step.path, () => swap(root, step, drafts))) onEdited(step);
      }
    }
  } finally {
    if (drafts.size) removeDrafts(root, id, steps);
  }
}

/** Removes the new contents that {@link replaceAll} has not moved into place. */
export function removeDrafts(root: string, id: string, steps: readonly Step[]): void {
  const view = new TreeView(root);
  for (const folder of new Set([".", ...steps.flatMap(({ path }) => foldersOf(path))])) {
    for (const { name } of view.isFolder(folder) ? entriesOf(`${root}/${folder}`) : []) {
      if (name.startsWith(draftPrefix(id))) Deno.removeSync(`${root}/${folder}/${name}`);
    }
  }
}
