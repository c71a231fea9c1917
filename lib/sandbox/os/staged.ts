// What a staged run's programs get of the real tree: its `.git`, and what git ignores.
import { basename, dirname, join } from "node:path";
import { MIB } from "../../base/files.ts";
import { isSecretName } from "../../base/paths.ts";
import type { Stage } from "./policy.ts";
import { copyMissing, entriesOf, foldersBetween, lstat } from "./tree.ts";

/** Up to this size an ignored path is copied, so that a build can delete it and its output lasts. */
const SMALL = { entries: 500, bytes: 16 * MIB };

/** Programs make these again, and a tree can have hundreds. */
const CACHE = /^(__pycache__|\.\w+_cache|\.DS_Store)$/;

function isSmall(path: string, left = { ...SMALL }): boolean {
  const info = lstat(path);
  left.bytes -= info?.isFile ? info.size : 0;
  if (--left.entries < 0 || left.bytes < 0) return false;
  return !info?.isDirectory || entriesOf(path).every(({ name }) => isSmall(join(path, name), left));
}

function isLeftOut(path: string): boolean {
  const name = basename(path).toLowerCase();
  if (name === ".git" || path.endsWith("/.ctx/data")) return true;
  return isSecretName(name) && !/\/site-packages\/.*\/cacert\.pem$/.test(path);
}

/** Whether the way to `name` in the copy leads through real folders, or nothing yet. */
export function isClear(copy: string, name: string): boolean {
  return foldersBetween(copy, join(copy, name)).every((at) => lstat(at)?.isDirectory ?? true);
}

/** Copies the small ignored paths into the copy, and gives the others, which have to be mounted. */
export function seedCopy(root: string, stage: Stage, hidden: readonly string[]): string[] {
  const skips = (path: string) => isLeftOut(path) || hidden.includes(path);
  return stage.large ?? stage.ignored.map((name) => name.replace(/\/$/, "")).filter((name) => {
    const [real, copied] = [join(root, name), join(stage.copy, name)];
    if (CACHE.test(basename(name)) || !lstat(real) || !isClear(stage.copy, name)) return false;
    if ([real, ...foldersBetween(root, real)].some(skips)) return false;
    Deno.mkdirSync(dirname(copied), { recursive: true });
    if (!isSmall(real)) return true;
    copyMissing(real, copied, skips);
    return false;
  });
}
