// From a run's base and its changes to the snapshot of its copy, on this machine or on another.
import { CtxError } from "../base/errors.ts";
import { lstatIfPresent } from "../base/files.ts";
import { count } from "../base/text.ts";
import { kindOf } from "../core/changes.ts";
import type { FileChange } from "../core/events.ts";
import type { Fence } from "../tools/files/fence.ts";
import { type Base, shortHash } from "./base.ts";
import { foldersOf, modeOf } from "./content.ts";
import { whyUnreadable, whyUnwritable } from "./rules.ts";
import type { Snapshot } from "./snapshot.ts";
import { TreeView } from "./tree_view.ts";

/** Gives exactly the bytes that a hash names. */
export type ReadBlob = (hash: string) => Promise<Uint8Array>;

/** The length of a base's pack. */
export function packedSize(base: Base): number {
  return base.reduce((sum, [, , size, hash]) => sum + (hash ? size : 0), 0);
}

function baseChanged(paths: string[]): CtxError {
  const rest = paths.length > 10 ? ` and ${count(paths.length - 10, "more file")}` : "";
  return new CtxError(
    "base_changed",
    `its private copy is not here, and the workspace differs from the one that it began with in ${
      paths.sort().slice(0, 10).join(", ")
    }${rest}`,
    { hint: "check out what it began with; `ctx agent diff` and `apply` work without that" },
  );
}

/**
 * Fills an empty snapshot with `base` after `steps`. A base file comes from the pack or, where that
 * is lost or damaged, from the workspace. Throws `base_changed`, with names, if neither has it.
 */
export async function rebuild(
  { entries, pack }: Snapshot,
  { base, steps, read }: { base: Base; steps: readonly FileChange[]; read: ReadBlob },
  fence: Fence,
): Promise<void> {
  const latest = new Map(steps.map((step) => [step.path, step]));
  // Commands and scripts are run from the copy, so they stay as the workspace has them.
  for (const path of latest.keys()) if (whyUnwritable(fence, path)) latest.delete(path);
  const lacking: string[] = [];
  const view = new TreeView(fence.root);

  function recover([path, mode, size, hash]: Base[number], offset: number) {
    const slot = hash ? { offset, size } : undefined;
    if (whyUnreadable(fence, path)) return;
    entries.set(path, { mode, slot });
    const isPacked = slot && offset + size <= packed && shortHash(pack.read(slot)) === hash;
    if (isPacked) return;
    const info = lstatIfPresent(`${fence.root}/${path}`);
    if (!info || kindOf(modeOf(info)) !== kindOf(mode)) return void lacking.push(path);
    if (!slot) return void (info.isFile && info.size === size || lacking.push(path));
    const content = view.contentAt(path);
    if (content && shortHash(content.bytes) === hash) pack.write(slot, content.bytes);
    else lacking.push(path);
  }

  const packed = pack.length;
  let offset = 0;
  for (const row of base) {
    if (!latest.has(row[0])) recover(row, offset);
    if (row[3]) offset += row[2];
  }
  pack.flush();
  if (lacking.length) throw baseChanged(lacking);

  for (const { path, after, after_mode: mode = 0o644 } of latest.values()) {
    if (after) entries.set(path, { mode, slot: pack.add(await read(after)) });
  }
  const inner = entries.keys().find((path) => foldersOf(path).some((at) => entries.has(at)));
  if (inner) throw new CtxError("damaged_run", `the run has ${inner} inside a file or a symlink`);
}
