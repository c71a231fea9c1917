import { join, sep } from "node:path";
import { isMissing } from "../../base/paths.ts";
import { IgnoreRules, type RulesOf } from "../../git/ignore.ts";

/** A regular file that a walk found. */
export interface WalkedFile {
  /** Relative to the root, with forward slashes. */
  path: string;
  absolute: string;
  /** Only in a walk with `links`. */
  isLink?: boolean;
}

/** Options of {@link walkFiles}. Paths are relative to the root, with forward slashes. */
export interface WalkOptions {
  /** Walks only this folder. The caller vouches that it is inside the root. */
  under?: string;
  /** Leaves out a file, or a folder with all that it holds. */
  skip?(relativePath: string, isDirectory: boolean): boolean;
  /** Whether to follow a symlink to this real path. Without it, none is followed. */
  follow?(target: string): boolean;
  /** Gives each symlink that is not followed as an entry of its own. */
  links?: boolean;
  /** Hears of each folder below the start that cannot be listed. The walk goes on. */
  unreadable?(relativePath: string, error: unknown): void;
  /** Walks only the files and folders that this passes. */
  reaches?(relativePath: string): boolean;
  /** Hears of each folder or symlink that is left out by any rule but `reaches`. */
  leftOut?(relativePath: string): void;
  /** Hears of each file or folder that is left out only because git ignores it. */
  onIgnored?(relativePath: string, isDirectory: boolean): void;
}

/** Why a path that was listed cannot be opened; undefined when it has only vanished since. */
export function faultOf(path: string, error: unknown): unknown {
  if (!isMissing(error)) return error;
  // Deno lists such a name with U+FFFD in it, and has no way to open it.
  if (path.includes("\ufffd")) return new Error("its name is not UTF-8; rename it");
}

function linkTarget(link: string, follow: WalkOptions["follow"]) {
  if (!follow) return;
  try {
    const real = Deno.realPathSync(link);
    if (follow(real)) return { real, info: Deno.statSync(real) };
  } catch {
    // A dangling or circular link leads to nothing.
  }
}

/** The regular files under `root` in order of name, without `.git` and what git ignores. */
export function walkFiles(
  root: string,
  rulesOf: RulesOf,
  options: WalkOptions = {},
): Iterable<WalkedFile> {
  const under = (options.under ?? "").split("/").filter((name) => name && name !== ".");
  const start = under.map((name) => `${name}/`).join("");
  const followed = new Set<string>();

  function* walk(folder: string, at: string, inherited?: IgnoreRules): Generator<WalkedFile> {
    let entries: Deno.DirEntry[];
    try {
      entries = [...Deno.readDirSync(at)].sort((a, b) => a.name < b.name ? -1 : 1);
    } catch (error) {
      if (folder === start) throw error;
      const fault = faultOf(folder, error);
      if (fault) options.unreadable?.(folder.slice(0, -1), fault);
      return;
    }
    const has = (wanted: string) => entries.some(({ name }) => name === wanted);
    const rules = folder === start
      ? inherited
      : inherited?.enter(folder, at, has(".git"), has(".gitignore"));
    const base = at.endsWith(sep) ? at : at + sep;
    for (const entry of entries) {
      const [path, absolute] = [folder + entry.name, base + entry.name];
      if (options.reaches?.(path) === false) continue;
      const target = entry.isSymlink ? linkTarget(absolute, options.follow) : undefined;
      const isLink = options.links && entry.isSymlink && !target;
      const { isFile, isDirectory } = target?.info ??
        (isLink ? { isFile: true, isDirectory: false } : entry);
      const isSkipped = entry.name === ".git" || (!isFile && !isDirectory) ||
        options.skip?.(path, isDirectory);
      if (isSkipped || rules?.ignores(isFile ? path : `${path}/`)) {
        if (!isSkipped) options.onIgnored?.(path, isDirectory);
        if (!entry.isFile) options.leftOut?.(path);
        continue;
      }
      if (isFile) yield isLink ? { path, absolute, isLink } : { path, absolute };
      else if (!target) yield* walk(`${path}/`, absolute, rules);
      else if (!followed.has(target.real) && !base.startsWith(join(target.real, sep))) {
        // Each linked folder once, and never one that we are in: links can form cycles.
        followed.add(target.real);
        yield* walk(`${path}/`, target.real, rules);
      }
    }
  }
  return walk(start, join(root, ...under), IgnoreRules.in(rulesOf, root, under));
}
