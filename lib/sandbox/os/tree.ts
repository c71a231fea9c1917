// Small file operations that never follow a symlink, since a sandboxed program may have made it.
import { dirname, join } from "node:path";

/** `Deno.lstat`, or undefined when nothing is there that we can see. */
export function lstat(path: string): Deno.FileInfo | undefined {
  try {
    return Deno.lstatSync(path);
  } catch (error) {
    if (error instanceof Deno.errors.NotCapable) throw error;
  }
}

/** A folder's entries; none when it cannot be listed. */
export function entriesOf(folder: string): Deno.DirEntry[] {
  try {
    return [...Deno.readDirSync(folder)];
  } catch {
    return [];
  }
}

/** Whether `path` is `folder` or lies under it. Both are normal and absolute. */
export function within(folder: string, path: string): boolean {
  return path === folder || path.startsWith(folder === "/" ? folder : `${folder}/`);
}

/** The folders between `top` and `path`, the deepest first, without those two. */
export function foldersBetween(top: string, path: string): string[] {
  const parent = dirname(path);
  return parent === top || parent === path ? [] : [parent, ...foldersBetween(top, parent)];
}

/** Copies what `to` lacks of `from`, with modes and times, so that a build takes it for up to date. */
export function copyMissing(from: string, to: string, skips = (_path: string) => false): void {
  const [info, there] = [lstat(from), lstat(to)];
  if (!info || skips(from) || (there && !(there.isDirectory && info.isDirectory))) return;
  if (info.isSymlink) Deno.symlinkSync(Deno.readLinkSync(from), to);
  else if (info.isFile) {
    Deno.copyFileSync(from, to);
    Deno.utimeSync(to, info.atime!, info.mtime!);
  } else if (info.isDirectory) {
    if (!there) Deno.mkdirSync(to);
    for (const { name } of entriesOf(from)) copyMissing(join(from, name), join(to, name), skips);
  }
}

/** Deletes a file or a whole folder, also one whose mode forbids it. */
export function removeTree(path: string): void {
  const info = lstat(path);
  if (info?.isDirectory) {
    Deno.chmodSync(path, 0o700);
    for (const { name } of entriesOf(path)) removeTree(join(path, name));
  }
  if (info) Deno.removeSync(path, { recursive: true });
}
