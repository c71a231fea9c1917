// A run's changes for a person, or for `git apply`.
import { fingerprint } from "../base/hash.ts";
import { type ChangedPath, changedPaths } from "../core/changes.ts";
import type { FileChange } from "../core/events.ts";
import type { Content } from "./content.ts";
import { merge } from "./merge.ts";
import { filePatch } from "./patch.ts";
import type { ReadBlob } from "./rebuild.ts";
import { whyRunsLater } from "./runs_later.ts";
import { sidesOf } from "./steps.ts";

/** One changed path, with its part of the patch. */
export interface FileDiff extends ChangedPath {
  /** Lines; null for a binary file. */
  added: number | null;
  removed: number | null;
  /** Why it will run outside any sandbox without anyone asking for it, if it will. */
  runs_later: string | null;
  patch: string;
}

type Sides = { from?: Content; to?: Content };

/** Names exactly these changes, so that an apply can be held to what was reviewed. */
export function fingerprintOf(changes: readonly FileChange[]): string {
  return fingerprint(
    changes.map((it) => [it.path, it.before, it.after, it.before_mode, it.after_mode]),
  );
}

/** One change in place of several to one path, as if others had made their edits first. */
function asOne(all: Sides[]): Sides[] {
  const { to } = all.at(-1)!;
  let { from } = all.at(-1)!;
  for (const earlier of all.slice(0, -1).reverse()) {
    const undone = merge(earlier.to, earlier.from, from);
    if (undone && "why" in undone) return all;
    from = undone;
  }
  return [{ from, to }];
}

export async function fileDiffs(
  changes: readonly FileChange[],
  read: ReadBlob,
): Promise<FileDiff[]> {
  const byPath = Map.groupBy(changes, ({ path }) => path);
  const diffs: FileDiff[] = [];
  for (const { path, change } of changedPaths(changes)) {
    const sides = asOne(await Promise.all(byPath.get(path)!.map((it) => sidesOf(it, read))));
    const parts = await Promise.all(sides.map(({ from, to }) => filePatch(path, from, to)));
    const total = (key: "added" | "removed") =>
      parts.some((it) => it[key] === null) ? null : parts.reduce((sum, it) => sum + it[key]!, 0);
    diffs.push({
      path,
      change,
      added: total("added"),
      removed: total("removed"),
      runs_later: whyRunsLater(path, sides[0]!.from, sides.at(-1)!.to) ?? null,
      patch: parts.map(({ text }) => text).join(""),
    });
  }
  return diffs;
}
