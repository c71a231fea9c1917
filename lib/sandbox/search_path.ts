import { delimiter, dirname, isAbsolute } from "node:path";
import { optionalEnv } from "../base/env.ts";
import { isInside, realPathIfVisible } from "../base/paths.ts";

/**
 * The folders on PATH that no tool can write: use them for a program that runs with no approval.
 * `npx` and virtual environments put folders of the workspace first, and a sandboxed program that
 * left a `git` there would be out of its sandbox at the next `git.status`.
 */
export function pathOutside(root: string | undefined): string[] {
  const isWritable = (folder: string) =>
    root !== undefined && dirname(root) !== root &&
    (isInside(root, folder) || isInside(root, realPathIfVisible(folder)));
  return (optionalEnv("PATH") ?? "").split(delimiter)
    .filter((folder) => isAbsolute(folder) && !isWritable(folder));
}
