// What it takes to carry a run's changes into a tree as it is now, or to take them out of it.
import { join } from "node:path";
import { lstatIfPresent } from "../base/files.ts";
import { SYMLINK } from "../core/changes.ts";
import type { FileChange } from "../core/events.ts";
import type { Fence } from "../tools/files/fence.ts";
import { type Content, foldersOf, MAX_FILE_BYTES } from "./content.ts";
import { isSame, merge } from "./merge.ts";
import type { ReadBlob } from "./rebuild.ts";
import type { Step } from "./replace.ts";
import { whyUnsafeLink, whyUnwritable } from "./rules.ts";
import { TreeView } from "./tree_view.ts";

/** A path that stands in the way, and why. */
export interface Obstacle {
  path: string;
  why: string;
}

export interface Planned {
  /** `merged`: the file was edited since, and keeps those edits. */
  steps: (Step & { merged: boolean })[];
  /** The workspace has changed in a way that the change does not fit. */
  conflicts: Obstacle[];
  /** No tool may write these. */
  refused: Obstacle[];
}

/** Both sides of a change, with their bytes. */
export async function sidesOf(change: FileChange, read: ReadBlob) {
  const side = async (hash: string | null, mode = 0o644): Promise<Content | undefined> =>
    hash ? { bytes: await read(hash), mode } : undefined;
  return {
    from: await side(change.before, change.before_mode),
    to: await side(change.after, change.after_mode),
  };
}

/** The changes that take `changes` back. */
export function reversed(changes: readonly FileChange[]): FileChange[] {
  return changes.toReversed().map(({ path, before, after, before_mode, after_mode }) => (
    { path, before: after, after: before, before_mode: after_mode, after_mode: before_mode }
  ));
}

/**
 * The part of a conversation's `changes` that the tree lacks, or with `held` the part that it has.
 * `carried` has what each earlier run changed, and any of those may have been applied by itself.
 */
export async function sinceApplied(
  fence: Fence,
  { changes, carried, held }: { changes: FileChange[]; carried: FileChange[]; held: boolean },
  read: ReadBlob,
): Promise<FileChange[]> {
  const view = new TreeView(fence.root);
  const earlier = Map.groupBy(carried, ({ path }) => path);
  const wholes = new Map(changes.map((change) => [change.path, change]));
  const parts = changes.filter(({ path }) => !earlier.has(path));
  for (const [path, steps] of earlier) {
    const { before, before_mode } = steps[0]!;
    const undone = { path, before, before_mode, after: before, after_mode: before_mode };
    const whole = wholes.get(path) ?? undone;
    const current = whyUnwritable(fence, path) ? null : view.contentAt(path);
    let part = whole;
    for (const { after, after_mode } of current === null ? [] : [...steps, whole]) {
      const { from, to } = await sidesOf({ ...whole, after, after_mode }, read);
      const merged = merge(from, to, current!);
      if (isSame(from, to) || (merged && "why" in merged) || !isSame(merged, current!)) continue;
      part = held
        ? { ...whole, after, after_mode }
        : { ...whole, before: after, before_mode: after_mode };
    }
    if (part !== undone) parts.push(part);
  }
  return parts;
}

/** What would still be in the way of a new file at `path`, once the files `gone` are. */
function obstacleTo(root: string, path: string, gone: ReadonlySet<string>): string | undefined {
  for (const folder of foldersOf(path)) {
    const info = lstatIfPresent(join(root, folder));
    if (!info || gone.has(folder)) return;
    if (!info.isDirectory) return `${folder} is ${info.isSymlink ? "a symlink" : "no folder"} now`;
  }
  const empties = (folder: string): boolean =>
    Deno.readDirSync(join(root, folder)).every(({ name, isDirectory }) =>
      isDirectory ? empties(`${folder}/${name}`) : gone.has(`${folder}/${name}`)
    );
  const isFree = lstatIfPresent(join(root, path))?.isDirectory && empties(path);
  return isFree ? undefined : "it is no file now";
}

/** Works out every step, and changes nothing. `fence` is that of the tree. */
export async function planSteps(
  fence: Fence,
  changes: readonly FileChange[],
  read: ReadBlob,
): Promise<Planned> {
  const planned: Planned = { steps: [], conflicts: [], refused: [] };
  const blocked: string[] = [];
  const view = new TreeView(fence.root);

  async function plan(path: string, own: FileChange[]): Promise<unknown> {
    const forbidden = whyUnwritable(fence, path);
    if (forbidden) return planned.refused.push({ path, why: forbidden });
    const info = view.infoAt(path);
    if ((info?.size ?? 0) > MAX_FILE_BYTES) {
      return planned.conflicts.push({ path, why: "it has grown too large to merge" });
    }
    const found = info && view.contentAt(path, info);
    const from = found ?? undefined;
    let [to, meant] = [from, from];
    for (const change of own) {
      const sides = await sidesOf(change, read);
      const merged = merge(sides.from, meant = sides.to, to);
      if (merged && "why" in merged) return planned.conflicts.push({ path, ...merged });
      to = merged;
    }
    if (isSame(from, to)) return;
    const unsafe = to && whyUnsafeLink(fence, path, to);
    if (unsafe) return planned.refused.push({ path, why: unsafe });
    if (from && to && from.mode !== SYMLINK && !(from.mode & 0o222)) {
      return planned.conflicts.push({ path, why: "it is read-only" });
    }
    if (found === null) blocked.push(path);
    planned.steps.push({ path, from, to, merged: !isSame(to, meant) });
  }

  for (const [path, own] of Map.groupBy(changes, ({ path }) => path)) await plan(path, own);
  const [gone, made] = [false, true].map((exists) =>
    new Set(planned.steps.filter(({ to }) => Boolean(to) === exists).map(({ path }) => path))
  );
  for (const path of blocked) {
    const why = obstacleTo(fence.root, path, gone!);
    if (why) planned.conflicts.push({ path, why });
  }
  for (const path of made!) {
    const above = foldersOf(path).find((folder) => made!.has(folder));
    if (above) planned.refused.push({ path, why: `it lies inside ${above}, which is no folder` });
  }
  return planned;
}
