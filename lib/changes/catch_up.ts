// A staged follow-up starts from the workspace as it is now, with the conversation's changes on top.
// Where the user has edited a file that the conversation changed too, the two are merged here.
import { join } from "node:path";
import { digest } from "../base/hash.ts";
import { textIfReadable } from "../base/optional_file.ts";
import { objectIn } from "../base/json.ts";
import type { FileChange } from "../core/events.ts";
import type { FileEdit } from "../tools/backend.ts";
import type { Fence } from "../tools/files/fence.ts";
import { type Content, MAX_FILE_BYTES } from "./content.ts";
import { type Clash, isSame, merge } from "./merge.ts";
import type { ReadBlob } from "./rebuild.ts";
import { whyUnwritable } from "./rules.ts";
import { sidesOf } from "./steps.ts";
import { TreeView } from "./tree_view.ts";

const APPLIED_FILE = "applied.json";

/** The hash that each path was given by `apply`; null for a deletion. */
export type AppliedHashes = Map<string, unknown>;

/** What was applied of the run whose copy is in `folder`. Once a file is edited, only this tells. */
export function appliedIn(folder: string): AppliedHashes {
  return new Map(Object.entries(objectIn(textIfReadable(join(folder, APPLIED_FILE))) ?? {}));
}

export function noteApplied(folder: string, applied: AppliedHashes): void {
  try {
    Deno.writeTextFileSync(join(folder, APPLIED_FILE), JSON.stringify(Object.fromEntries(applied)));
  } catch {
    // The copy is not on this machine. A follow-up then goes by the files alone.
  }
}

export interface CaughtUp {
  /** The changes of the files that the user has not edited, and of those in `clashes`. */
  kept: FileChange[];
  /** The changes of the other files, on top of the user's edits. */
  edits: FileEdit[];
  /** The files that stay as the conversation left them, since the user edited the same lines. */
  clashes: string[];
  applied: AppliedHashes;
}

type State = Content | undefined;

function isClash(merged: State | Clash): merged is Clash {
  return merged !== undefined && "why" in merged;
}

async function versionOf(content: State) {
  return content && { ...content, hash: await digest(content.bytes) };
}

/** `carried` is what the conversation changed, and `wasApplied` what the workspace was given of it. */
export async function catchUp(
  fence: Fence,
  carried: readonly FileChange[],
  wasApplied: AppliedHashes,
  read: ReadBlob,
): Promise<CaughtUp> {
  const found: CaughtUp = { kept: [], edits: [], clashes: [], applied: new Map(wasApplied) };
  const view = new TreeView(fence.root);

  /** Gives false if the file's changes stay as they are. */
  async function rebase(path: string, steps: FileChange[]): Promise<boolean> {
    if (steps.some(({ ignored }) => ignored) || whyUnwritable(fence, path)) return false;
    const isHuge = (view.infoAt(path)?.size ?? 0) > MAX_FILE_BYTES;
    const current = isHuge ? null : view.contentAt(path);
    if (current === null) return false;
    const { from: first } = await sidesOf(steps[0]!, read);
    let [held, last] = [first, first];
    for (const step of steps) {
      ({ to: last } = await sidesOf({ ...step, before: null }, read));
      const merged = merge(first, last, current);
      const isHeld = !isSame(first, last) && !isClash(merged) && isSame(merged, current);
      if (isHeld || wasApplied.get(path) === step.after) held = last;
    }
    if (isSame(held, current)) return false;
    const next = merge(held, last, current);
    if (isClash(next)) return !found.clashes.push(path);
    // What was applied stays in the diff, so that it can be undone, unless it has been written over.
    const without = merge(held, first, current);
    const [before, now, after] = await Promise.all(
      [isClash(without) ? current : without, current, next].map(versionOf),
    );
    found.applied.delete(path);
    if (!isSame(before, now)) {
      found.edits.push({ path, before, after: now });
      found.applied.set(path, now?.hash ?? null);
    }
    if (!isSame(now, after)) found.edits.push({ path, before: now, after });
    return true;
  }

  for (const [path, steps] of Map.groupBy(carried, ({ path }) => path)) {
    if (!await rebase(path, steps)) found.kept.push(...steps);
  }
  return found;
}
