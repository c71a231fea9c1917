// What programs wrote to ignored paths is in no snapshot. A backup of it, brought up to date before each
// sandboxed program, lets a rollback give the next attempt the files that the first one found.
import { join } from "node:path";
import { copyMissing, entriesOf, lstat, removeTree } from "../sandbox/os/tree.ts";
import { foldersOf } from "./content.ts";
import { MAX_IGNORED_BYTES } from "./ignored.ts";

function isCurrent(file: Deno.FileInfo, copy: Deno.FileInfo): boolean {
  if (file.isDirectory) return copy.isDirectory;
  return file.isFile && file.mode === copy.mode && file.size === copy.size &&
    Number(file.mtime) === Number(copy.mtime) && Number(file.ctime) <= Number(copy.ctime);
}

/** Makes `backup` hold just the paths `ignored` of `root`. Gives false if they are too large for it. */
export function backUp(root: string, ignored: readonly string[], backup: string): boolean {
  const wanted = new Set(ignored.flatMap((path) => [...foldersOf(path), path]));
  const tops = new Set(ignored);
  let left = MAX_IGNORED_BYTES;
  const visit = (path: string, isIgnored: boolean): boolean => {
    const [from, to] = [join(root, path), join(backup, path)];
    const [info, there] = [lstat(from), lstat(to)];
    if (there && !(info && isCurrent(info, there))) removeTree(to);
    if ((left -= info?.size ?? 0) < 0) return false;
    if (!info?.isDirectory) return copyMissing(from, to), true;
    Deno.mkdirSync(to, { recursive: true });
    const below = (folder: string) => entriesOf(folder).map(({ name }) => join(path, name));
    const due = new Set(below(from).filter((it) => isIgnored || wanted.has(it)));
    for (const old of below(to)) if (!due.has(old)) removeTree(join(backup, old));
    return due.values().every((it) => visit(it, isIgnored || tops.has(it)));
  };
  try {
    return visit(".", false);
  } catch (error) {
    if (error instanceof Deno.errors.PermissionDenied) return false;
    throw error;
  }
}
