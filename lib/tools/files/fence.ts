// Our own check on paths. Deno's grant is the outer fence, but it follows symlinks out of a granted
// folder and cannot leave out `.git` or `.env` inside one; this is the only guard against those.
import { basename, dirname, isAbsolute, resolve, sep } from "node:path";
// @ts-types="../../base/picomatch.d.ts"
import picomatch from "picomatch/posix.js";
import { CtxError } from "../../base/errors.ts";
import {
  isInside,
  isSecretName,
  pathFrom,
  portablePath,
  realPath,
  spelledOnDisk,
} from "../../base/paths.ts";
import type { FileScope } from "./scope.ts";
import type { OuterRules } from "../../git/ignore.ts";

/** A tool's scope, and the places inside it that are off limits. All paths are real. */
export interface Fence extends FileScope {
  /** The index database. Its neighbours whose names start with its own are hidden too. */
  indexPath: string;
  /** Folders of ctx's data. */
  hidden: string[];
  /** Files and folders that may be read but never written. */
  readOnly: string[];
  /** Of text files with no byte order mark; by default UTF-8. */
  encoding?: string;
  /** For a walk: git's rules for the root and for each repository inside it, by real path. */
  gitRules?: ReadonlyMap<string, OuterRules>;
}

/** The code with which a walk asks for the rules of a repository that `gitRules` lacks. */
export const UNKNOWN_REPOSITORY = "unknown_repository";

/** A file tool's call, as the Worker gets it. */
export interface FileCall<Args> {
  fence: Fence;
  args: Args;
  maxBytes: number;
}

/** The file in which an edit's new content waits, beside the one that it replaces. */
export const EDIT_TEMPORARY = ".ctx-edit.tmp";

/** Windows and macOS open `.GIT`, `.git.` and `.env::$DATA` as the plain names. */
function plainName(name: string): string {
  return name.toLowerCase().replace(/[\u200c-\u200f\u202a-\u202e\u206a-\u206f\ufeff]/g, "").replace(
    /(:.*|[. ]+)$/,
    "",
  );
}

/** macOS takes a name in any case and any normal form. */
function folded(path: string): string {
  return path.normalize().toLowerCase();
}

/** Why a path inside the root is off limits, if it is. */
export function whyHidden(fence: Fence, path: string): string | undefined {
  const names = pathFrom(fence.root, path).split(sep).map(plainName);
  if (names.includes(".git") || fence.root.split(sep).includes(".git")) return "it is inside .git";
  if (names.some(isSecretName)) return "it may hold credentials";
  const isData = names.some((name) => name.startsWith(EDIT_TEMPORARY)) ||
    folded(path).startsWith(folded(fence.indexPath)) ||
    fence.hidden.some((folder) => isInside(folded(folder), folded(path)));
  if (isData) return "it is ctx's own data";
}

/** Why a path that may be read must not be written, if it must not. */
export function whyNotWritable(fence: Fence, path: string): string | undefined {
  const names = pathFrom(fence.root, path).split(sep).map(plainName);
  const isOurs = names.includes(".ctx") || names.includes(".rlm-mcp") ||
    names.slice(-2).join("/") === "config/ctx.toml" ||
    fence.readOnly.some((kept) => isInside(folded(kept), folded(path)));
  if (isOurs) return "an agent cannot change its own config, instructions, scripts or harness";
}

/**
 * {@link whyHidden} for a walk, which has passed every folder above an entry and so need only look at
 * its name. It is given paths from the root, with slashes.
 */
export function hiddenEntries(fence: Fence): (path: string) => boolean {
  const starts = [fence.indexPath, ...fence.hidden].map((path) => folded(basename(path)));
  return (path) => {
    const name = path.slice(path.lastIndexOf("/") + 1);
    const plain = /^[\w.-]*\w$/.test(name) ? name.toLowerCase() : undefined;
    const mayBeHidden = plain === undefined || plain.startsWith(".") || isSecretName(plain) ||
      starts.some((start) => plain.startsWith(start));
    return mayBeHidden && whyHidden(fence, resolve(fence.root, path)) !== undefined;
  };
}

function isAllowed({ allowed }: Fence, given: string): boolean {
  const path = given.normalize();
  return allowed.some(({ base, glob }) =>
    isInside(base.normalize(), path) &&
    (!glob ||
      picomatch.isMatch(portablePath(base.normalize(), path), glob.normalize(), { dot: true }))
  );
}

/** As `realPath`, but a symlink at the path's end stays. */
function realEntry(path: string): string {
  return spelledOnDisk(realPath(dirname(path)), basename(path));
}

/** What a call does with a path. To delete or move a symlink is to do so to the link itself. */
export type Access = "read" | "enter" | "write" | "delete" | "move";

/** The real path that a call's `path` names, or an error that says why it is refused. */
export function locate(fence: Fence, path: string, access: Access): string {
  const takesAway = access === "delete" || access === "move";
  const refuse = (why: string) =>
    new CtxError("path_refused", `cannot ${access} ${JSON.stringify(path)}: ${why}`);
  const check = (candidate: string, outside: string) => {
    if (!isInside(fence.root, candidate)) throw refuse(outside);
    if (!isAllowed(fence, candidate)) {
      throw refuse("it is outside the paths that this tool may use");
    }
    const why = whyHidden(fence, candidate) ??
      (access === "write" || takesAway ? whyNotWritable(fence, candidate) : undefined);
    if (why) throw refuse(why);
    return candidate;
  };
  if (path.includes("\0")) throw refuse("a path cannot hold a NUL");
  if (isAbsolute(path)) throw refuse("give a relative path, not an absolute one");
  const written = check(resolve(fence.root, path), "it is outside the tool's root");
  let real: string;
  try {
    real = takesAway && written !== fence.root ? realEntry(written) : realPath(written);
  } catch (error) {
    // Following a dangling link out of the grant is refused by Deno before we can look.
    if (error instanceof Deno.errors.NotCapable) {
      throw refuse("it is outside what the sandbox may read");
    }
    throw error instanceof Deno.errors.FilesystemLoop ? refuse("it is a loop of symlinks") : error;
  }
  return real === written ? real : check(real, "a symlink leads outside the tool's root");
}
