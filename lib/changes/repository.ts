// The git repository around a workspace, if there is one. Git itself need not be installed.
import { dirname, join, relative, resolve, sep } from "node:path";
import { lstatIfPresent, readText, statIfPresent } from "../base/files.ts";
import { copyMissing, removeTree } from "../sandbox/os/tree.ts";
import { foldersOf } from "./content.ts";

export interface Place {
  /** The top of the checkout. */
  top: string;
  /** The way from there to the workspace: empty, or ending in a slash. */
  prefix: string;
}

/** Where `root` lies in its repository. Without one, it is its own top. */
export function placeOf(root: string): Place {
  try {
    for (let top = root; top !== dirname(top); top = dirname(top)) {
      if (!lstatIfPresent(join(top, ".git"))) continue;
      return { top, prefix: top === root ? "" : `${relative(top, root).replaceAll(sep, "/")}/` };
    }
  } catch {
    // What lies above is out of this process's sight.
  }
  return { top: root, prefix: "" };
}

/** Gives a copy of a subfolder the files above it that tell git what to ignore and to convert. */
function copyRulesAbove({ top, prefix }: Place, copyTop: string): void {
  for (const folder of prefix ? [".", ...foldersOf(prefix)] : []) {
    for (const name of [".gitignore", ".gitattributes"]) {
      copyMissing(join(top, folder, name), join(copyTop, folder, name));
    }
  }
}

/** A folder that a file of git's names, as `.git` and `commondir` do. */
function namedIn(file: string): string | undefined {
  if (!statIfPresent(file)?.isFile) return;
  return resolve(dirname(file), readText(file).replace(/^gitdir: /, "").trim());
}

function quoted(path: string): string {
  return `"${path.replace(/["\\]/g, "\\$&").replaceAll("\n", "\\n")}"`;
}

/**
 * Gives the copy at `copyTop` a repository of its own, with the real one's index and branches as they
 * are now. It borrows the real objects and config, so it is small, holds no credential, and a commit
 * in it changes nothing of the user's. It lies beside the copy, where git finds it by looking upwards.
 */
export function makePrivateRepository(place: Place, copyTop: string): void {
  const { top } = place;
  const own = namedIn(join(top, ".git")) ?? join(top, ".git");
  if (!statIfPresent(join(own, "HEAD"))) return;
  const common = namedIn(join(own, "commondir")) ?? own;
  const target = join(dirname(copyTop), ".git");
  // The sandbox would put an empty file here to mount the real one on, and git stops at that.
  if (own !== join(top, ".git")) {
    removeTree(join(copyTop, ".git"));
    Deno.writeTextFileSync(join(copyTop, ".git"), `gitdir: ${target}\n`);
  }
  if (lstatIfPresent(target)) return;

  copyRulesAbove(place, copyTop);
  const draft = `${target}-draft`;
  if (lstatIfPresent(draft)) Deno.removeSync(draft, { recursive: true });
  Deno.mkdirSync(join(draft, "objects", "info"), { recursive: true });
  const bring = (folder: string, names: RegExp) => {
    for (const { name } of Deno.readDirSync(folder)) {
      if (names.test(name)) copyMissing(join(folder, name), join(draft, name));
    }
  };
  bring(own, /^(HEAD|index|sharedindex\..*)$/);
  bring(common, /^(refs|packed-refs|reftable|shallow|info)$/);
  Deno.writeTextFileSync(join(draft, "objects/info/alternates"), `${join(common, "objects")}\n`);
  // Git reads a repository's format from its own config, and never from an included one.
  const config = join(common, "config");
  const format = (statIfPresent(config) ? readText(config) : "")
    .match(/^\s*(objectformat|refstorage)\s*=.*$/gim) ?? [];
  const lines = [
    ...["[include]", `path = ${quoted(config)}`, "[extensions]", ...format],
    ...["[core]", "repositoryformatversion = 1", "bare = false", `worktree = ${quoted(copyTop)}`],
  ];
  Deno.writeTextFileSync(join(draft, "config"), `${lines.join("\n")}\n`);
  Deno.renameSync(draft, target);
}
