// What an edit of git's ignore files would lay open. Refusing that edit protects the file for every
// later call, run and sync, which nothing that one run remembers could do.
import { join } from "node:path";
import { decodeText, withLf } from "../../base/text.ts";
import { SYMLINK } from "../../core/changes.ts";
import { isIgnored } from "../../git/ignore.ts";
import { type IgnoreSite, rulesFor } from "../../git/outer_rules.ts";
import { walkFiles } from "../../retrieval/connectors/walk.ts";
import type { Edit } from "./edit.ts";
import { type Fence, whyHidden } from "./fence.ts";

/** Git follows no symlink to a `.gitignore`. */
function textAfter({ after }: Edit): string {
  return after && after.mode !== SYMLINK ? withLf(decodeText(after.bytes).text) : "";
}

/** The real path of a file in `under` of `top` that tools cannot read now, but could after `edits`. */
export function firstUncovered(
  { root, locations }: IgnoreSite,
  fence: Fence,
  { top, under }: { top: string; under: string },
  edits: readonly Edit[],
): string | undefined {
  const edited = new Map(edits.map((edit) => [edit.target, textAfter(edit)]));
  const [before, after] = [rulesFor({ root, locations }), rulesFor({ root, locations, edited })];
  const skip = (path: string) => whyHidden(fence, join(top, path)) !== undefined;
  const ignored: [path: string, isFolder: boolean][] = [];
  const onIgnored = (path: string, isFolder: boolean) => void ignored.push([path, isFolder]);
  for (const _ of walkFiles(top, before, { under, skip, onIgnored })) continue;
  for (const [path, isFolder] of ignored) {
    const shown = isFolder
      ? Iterator.from(walkFiles(top, after, { under: path, skip })).take(1).toArray()[0]?.path
      : !isIgnored(after, top, path, false) && path;
    // Installed packages can be read anyway.
    if (shown && isIgnored(before, top, shown, false)) return join(top, shown);
  }
}
