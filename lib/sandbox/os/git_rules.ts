// Programs may read `.git`, so that `git status` and `git diff` work, but not a password in its config.
import { dirname, join, resolve } from "node:path";
import { readText } from "../../base/files.ts";
import { realPathIfVisible } from "../../base/paths.ts";
import { entriesOf, lstat } from "./tree.ts";

/** A token in a remote's URL, or the header that a CI checkout leaves. */
const CREDENTIAL = /https?:\/\/[^/\s]*@|^\s*(extraheader|helper|\w*(pass|password|token))\s*=/i;

function configsIn(folder: string): string[] {
  if (!lstat(join(folder, "HEAD"))) {
    // A submodule's name may have slashes.
    const below = entriesOf(folder).filter(({ isDirectory }) => isDirectory);
    return below.flatMap(({ name }) => configsIn(join(folder, name)));
  }
  const own = ["config", "config.worktree"].map((name) => join(folder, name));
  return [...own.filter((path) => lstat(path)?.isFile), ...configsIn(join(folder, "modules"))];
}

/** The config files of a git folder that hold credentials, each with its text less those. */
export function cleanedConfigs(gitFolder: string): { path: string; text: string }[] {
  return configsIn(gitFolder).flatMap((path) => {
    const lines = readText(path).split("\n");
    if (!lines.some((line) => CREDENTIAL.test(line))) return [];
    const cleaned = lines.map((line) => line.replace(/(https?:\/\/)[^/\s]*@/gi, "$1"));
    return [{ path, text: cleaned.filter((line) => !CREDENTIAL.test(line)).join("\n") }];
  });
}

/**
 * The git folder of the repository that `root` is a linked worktree of. The repository has to name
 * the worktree in turn, or a `.git` file in an unpacked archive could show any project's history.
 */
export function sharedGitFolder(root: string): string | undefined {
  const file = join(root, ".git");
  if (!lstat(file)?.isFile) return;
  const own = realPathIfVisible(resolve(root, readText(file).replace(/^gitdir: /, "").trim()));
  const back = join(own, "gitdir");
  if (own.startsWith(`${root}/`) || !lstat(back)?.isFile) return;
  const isOurs = realPathIfVisible(resolve(own, readText(back).trim())) === file;
  return isOurs ? dirname(dirname(own)) : undefined;
}
