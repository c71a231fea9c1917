// Walks the workspace in the Worker, and lists it for `workspace.list`.
// @ts-types="../../base/picomatch.d.ts"
import picomatch from "picomatch/posix.js";
import { CtxError } from "../../base/errors.ts";
import { statIfPresent } from "../../base/files.ts";
import { portablePath } from "../../base/paths.ts";
import { count } from "../../base/text.ts";
import { isIgnored, type RulesOf } from "../../git/ignore.ts";
import { type WalkedFile, walkFiles } from "../../retrieval/connectors/walk.ts";
import type { ToolResult } from "../backend.ts";
import { fittingLines, shownPath, someOf } from "../output.ts";
import { type Fence, type FileCall, hiddenEntries, locate, UNKNOWN_REPOSITORY } from "./fence.ts";
import type { ListArguments } from "./read_spec.ts";

/** How many paths open a listing that is too long to give whole, and how many folders it names. */
const [OVERVIEW_PATHS, OVERVIEW_FOLDERS] = [150, 30];

function rulesIn({ gitRules }: Fence): RulesOf {
  return (folder) => {
    const rules = gitRules?.get(folder);
    if (rules) return rules;
    throw new CtxError(UNKNOWN_REPOSITORY, "a repository appeared meanwhile; try again");
  };
}

/** What a call's `path` and `glob` choose. A glob with no slash matches names at any depth. */
export function filesAt(
  fence: Fence,
  { path, glob }: { path?: string; glob?: string },
  unreadable: (folder: string) => void,
): { under: string; files: IteratorObject<WalkedFile> } {
  const absolute = locate(fence, path || ".", "read");
  const info = statIfPresent(absolute);
  if (!info) throw new CtxError("not_found", `${path} does not exist`);
  const base = portablePath(fence.root, absolute);
  const under = base === "." ? "" : `${base}/`;
  const files = Iterator.from(
    !info.isDirectory ? [{ path: base, absolute }] : walkFiles(fence.root, rulesIn(fence), {
      under,
      links: true,
      skip: hiddenEntries(fence),
      unreadable: (folder) => unreadable(`${folder}/`),
    }),
  );
  if (!glob) return { under, files };
  const pattern = glob.replace(/^!/, "").normalize();
  const isMatch = picomatch(pattern, { dot: true, basename: !pattern.includes("/") });
  const matches = (path: string) =>
    isMatch(path.normalize()) || isMatch(path.slice(under.length).normalize());
  return { under, files: files.filter(({ path }) => matches(path) !== glob.startsWith("!")) };
}

/** Where a symlink leads, with a slash after a folder; undefined if no tool may follow it. */
export function linkTarget(fence: Fence, path: string): string | undefined {
  try {
    const real = locate(fence, path, "read");
    const [target, { isDirectory }] = [portablePath(fence.root, real), Deno.statSync(real)];
    if (target !== "." && isIgnored(rulesIn(fence), fence.root, target, isDirectory)) return;
    return isDirectory ? `${target}/` : target;
  } catch {
    // It dangles, or leads to a place that is off limits.
  }
}

function depthOf({ path }: WalkedFile): number {
  let depth = 0;
  for (let at = 0; (at = path.indexOf("/", at) + 1);) depth++;
  return depth;
}

/** Says what a listing of the folder `under` leaves out, by the folders that hold most of it. */
function cutNote(rest: readonly WalkedFile[], under: string, offset: number): string {
  const folderOf = ({ path }: WalkedFile) =>
    path.slice(0, path.indexOf("/", under.length) + 1) || under;
  const folders = [...Map.groupBy(rest, folderOf)].sort(([, a], [, b]) => b.length - a.length)
    .map(([folder, { length }]) => `${folder || "./"} (${length})`);
  return `[cut: truncated; ${count(rest.length, "more file")}, in ${
    someOf(folders, OVERVIEW_FOLDERS)
  }; narrow path or glob, or go on with offset=${offset}]`;
}

/** The files under a folder, one on each line. Too many for one result come shallowest first. */
export function list({ fence, args, maxBytes }: FileCall<ListArguments>): ToolResult {
  const { offset = 0 } = args;
  const closed: string[] = [];
  const { under, files } = filesAt(fence, args, (name) => closed.push(name));
  let all = files.toArray();
  const isTooLong = all.reduce((size, { path }) => size + path.length + 1, 0) > maxBytes;
  if (isTooLong) {
    all = [...Map.groupBy(all, depthOf)].sort(([a], [b]) => a - b).flatMap(([, level]) => level);
  }
  const rest = all.slice(offset);
  const lines = rest.values().take(isTooLong && !offset ? OVERVIEW_PATHS : maxBytes >> 1)
    .map(({ path, isLink }) =>
      isLink
        ? `${shownPath(path)} -> ${shownPath(linkTarget(fence, path) ?? "[cannot be read]")}`
        : shownPath(path)
    ).toArray();
  const { text, shown } = fittingLines(lines, maxBytes - 1, (shown) => [
    ...shown < rest.length ? [cutNote(rest.slice(shown), under, offset + shown)] : [],
    ...closed.length ? [`[not listed, as they cannot be read: ${someOf(closed)}]`] : [],
  ]);
  return {
    content: text
      ? `${text}\n`
      : all.length
      ? `[nothing at that offset: ${count(all.length, "file")} in all]`
      : "[no files]",
    details: { files: all.length },
    shown: rest.slice(0, shown).map(({ path }) => ({ path, digest: "" })),
  };
}
