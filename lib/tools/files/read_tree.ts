import { join } from "node:path";
import picomatch from "picomatch";
import { CtxError } from "../../base/errors.ts";
import { statIfPresent } from "../../base/files.ts";
import { portablePath } from "../../base/paths.ts";
import { count, headBytes, utf8 } from "../../base/text.ts";
import { type WalkedFile, walkFiles } from "../../retrieval/connectors/walk.ts";
import type { ToolResult } from "../backend.ts";
import { type Fence, type FileCall, locate, UNKNOWN_REPOSITORY, whyHidden } from "./fence.ts";

/** How many files or folders a note names. */
const MAX_NAMED = 8;

/** The file at `path`, or the files under it. `unreadable` hears of folders that cannot be listed. */
export function filesAt(
  fence: Fence,
  path: string,
  unreadable: (folder: string) => void,
): Iterable<WalkedFile> {
  const absolute = locate(fence, path, "read");
  const info = statIfPresent(absolute);
  if (!info) throw new CtxError("not_found", `${path} does not exist`);
  const under = portablePath(fence.root, absolute);
  if (!info.isDirectory) return [{ path: under, absolute }];
  const rulesOf = (folder: string) => {
    const rules = fence.gitRules?.get(folder);
    if (rules) return rules;
    throw new CtxError(UNKNOWN_REPOSITORY, "a repository appeared meanwhile; try again");
  };
  return walkFiles(fence.root, rulesOf, {
    under: under === "." ? undefined : under,
    skip: (relative) => whyHidden(fence, join(fence.root, relative)) !== undefined,
    unreadable: (folder) => unreadable(`${folder}/`),
  });
}

/** A path as one line of a result. */
export function shownPath(path: string): string {
  return /\p{Cc}/u.test(path) ? JSON.stringify(path) : path;
}

/** The first few of `names`, and how many more there are. */
export function someOf(names: readonly string[]): string {
  const more = names.length > MAX_NAMED ? ` and ${names.length - MAX_NAMED} more` : "";
  return names.slice(0, MAX_NAMED).map(shownPath).join(", ") + more;
}

/** As many of `lines` as fit in `maxBytes` together with the notes on that many. */
export function fittingLines(
  lines: readonly string[],
  maxBytes: number,
  notesFor: (shown: number) => string[],
): { text: string; shown: number } {
  let [shown, size] = [0, 0];
  while (shown < lines.length && size <= maxBytes) size += utf8(lines[shown++]!).length + 1;
  while (true) {
    const text = [...lines.slice(0, shown), ...notesFor(shown)].join("\n");
    if (shown <= 1 || headBytes(text, maxBytes).length === text.length) return { text, shown };
    shown -= Math.ceil(shown / 50);
  }
}

/** Says what a listing of the folder `under` leaves out, by the folders that hold most of it. */
function cutNote(rest: readonly string[], under: string): string {
  const folderOf = (path: string) => path.slice(0, path.indexOf("/", under.length) + 1) || under;
  const folders = [...Map.groupBy(rest, folderOf)].sort(([, a], [, b]) => b.length - a.length)
    .map(([folder, { length }]) => `${folder || "./"} (${length})`);
  const files = count(rest.length, "more file");
  return `[cut: truncated; ${files}, in ${someOf(folders)}; narrow path or glob]`;
}

/** The files under a folder, one on each line. A glob with no slash matches names at any depth. */
export function list(
  { fence, args, maxBytes }: FileCall<{ path?: string; glob?: string }>,
): ToolResult {
  const folder = args.path || ".";
  const base = portablePath(fence.root, locate(fence, folder, "read"));
  const under = base === "." ? "" : `${base}/`;
  const glob = args.glob?.normalize();
  const isMatch = glob && picomatch(glob, { dot: true, basename: !glob.includes("/") });
  const matches = (path: string) => !isMatch || isMatch(path.normalize());
  const closed: string[] = [];
  const paths = Array.from(filesAt(fence, folder, (name) => closed.push(name)), ({ path }) => path)
    .filter((path) => matches(path) || matches(path.slice(under.length)));
  const { text, shown } = fittingLines(paths.map(shownPath), maxBytes - 1, (shown) => [
    ...shown < paths.length ? [cutNote(paths.slice(shown), under)] : [],
    ...closed.length ? [`[not listed, as they cannot be read: ${someOf(closed)}]`] : [],
  ]);
  return {
    content: text ? `${text}\n` : "[no files]",
    shown: paths.slice(0, shown).map((path) => ({ path, digest: "" })),
  };
}
