// Changing many files, all or none. Both sides of every step are stored before the first is taken, so
// whoever finds the folder of a killed transaction can finish it, or take it back.
import { dirname, join } from "node:path";
import { abortable } from "../base/async.ts";
import { CtxError } from "../base/errors.ts";
import { fillLike, lstatIfPresent, syncFolder, writeAtomic } from "../base/files.ts";
import { makePrivateDir } from "../config/state_dir.ts";
import { SYMLINK } from "../core/changes.ts";
import { lockEdits } from "../tools/files/edit_lock.ts";
import { type Content, createContent, foldersOf, readContent } from "./content.ts";
import { isSame } from "./merge.ts";
import { Pack, type Slot } from "./pack.ts";
import { stampOf } from "./snapshot.ts";

/** While this file exists, a transaction is under way. host/changes_recovery.ts looks for it. */
const PLAN_FILE = "plan.json";
const FORMAT = 1;

/** One path, what it holds, and what it is to hold. A side is absent where there is no file. */
export interface Step {
  path: string;
  from?: Content;
  to?: Content;
}

type Stored = { slot: Slot; mode: number };

interface Plan {
  format: number;
  /** Such as "the apply of 1a2b3c4d". */
  label: string;
  steps: { path: string; from?: Stored; to?: Stored }[];
  goesBack?: boolean;
}

/** What became of a transaction that was killed. */
export interface Recovered {
  label: string;
  outcome: "finished" | "rolled back";
}

/** A file was edited between the planning of a transaction and its step. */
export class Overtaken extends CtxError {
  constructor(readonly path: string) {
    super("conflict", `${path} changed meanwhile`);
  }
}

/** What stands at `path`; null if a folder, a device or a symlink on the way leaves no room for it. */
export function contentAt(root: string, path: string): Content | undefined | null {
  for (const folder of foldersOf(path)) {
    const info = lstatIfPresent(join(root, folder));
    if (!info?.isDirectory) return info ? null : undefined;
  }
  const info = lstatIfPresent(join(root, path));
  return info && (info.isFile || info.isSymlink ? readContent(join(root, path), info) : null);
}

/** Whether a folder holds nothing but folders. */
export function isHollow(path: string): boolean {
  return Deno.readDirSync(path)
    .every(({ name, isDirectory }) => isDirectory && isHollow(join(path, name)));
}

function holds(root: string, path: string, wanted: Content | undefined): boolean {
  return isSame(contentAt(root, path) ?? undefined, wanted);
}

/** As git does, so that a folder goes with its last file. */
function removeEmptyFolders(root: string, path: string): void {
  try {
    for (const folder of foldersOf(path).reverse()) {
      const info = lstatIfPresent(join(root, folder));
      if (info && !info.isDirectory) return;
      if (info) Deno.removeSync(join(root, folder));
    }
  } catch {
    // It holds something else.
  }
}

/** Takes one step under the lock that file tools take, if the path still holds `from`. */
async function swap(root: string, { path, from, to }: Step): Promise<boolean> {
  const target = join(root, path);
  if (!from && lstatIfPresent(target)?.isDirectory && isHollow(target)) {
    Deno.removeSync(target, { recursive: true });
  }
  if (contentAt(root, path) === null) return false;
  Deno.mkdirSync(dirname(target), { recursive: true });
  // A new file's permissions pass through the umask, as those of any new file do.
  using lock = await lockEdits(
    target,
    to?.mode === SYMLINK ? 0o600 : to && to.mode & 0o775 | 0o600,
  );
  const stamp = () => {
    const info = lstatIfPresent(target);
    return info && stampOf(info);
  };
  const seen = stamp();
  if (!holds(root, path, from)) return false;
  if (!to) Deno.removeSync(target);
  else if (to.mode === SYMLINK) {
    const link = `${lock.path}.link`;
    if (lstatIfPresent(link)) Deno.removeSync(link);
    createContent(link, to);
    Deno.renameSync(link, target);
  } else {
    const { mode: fresh } = lock.file.statSync();
    fillLike(target, lock, [to.bytes]);
    // By now it has the mode of the file that it replaces, or that a symlink there points at.
    const mode = from && from.mode !== SYMLINK ? to.mode : fresh! & 0o777;
    if (from && from.mode !== to.mode && Deno.build.os !== "windows") {
      Deno.chmodSync(lock.path, mode);
    }
    // An editor takes no lock, and may save while the new content goes to the disk.
    if (stamp() !== seen) return false;
    Deno.renameSync(lock.path, target);
  }
  return true;
}

/** The right to change the tree at `root` in one transaction at a time. `folder` is private to it. */
export class Transactions implements Disposable {
  private constructor(readonly folder: string, readonly root: string, readonly lock: Deno.FsFile) {}

  static async open(folder: string, root: string, signal?: AbortSignal): Promise<Transactions> {
    makePrivateDir(folder);
    const lock = Deno.openSync(join(folder, "lock"), { create: true, write: true, mode: 0o600 });
    try {
      await (signal ? abortable(lock.lock(true), signal) : lock.lock(true));
    } catch (error) {
      lock.close();
      throw error;
    }
    return new Transactions(folder, root, lock);
  }

  /** Takes all of `steps` or, if it throws, none. */
  async run(label: string, steps: readonly Step[]): Promise<void> {
    using pack = new Pack(join(this.folder, "contents"));
    const store = (side?: Content) => side && { slot: pack.add(side.bytes), mode: side.mode };
    // Deletions come first, since a file may take the place of a folder, or a folder that of a file.
    const ordered = steps.toSorted((a, b) => Number(Boolean(a.to)) - Number(Boolean(b.to)));
    const plan: Plan = {
      format: FORMAT,
      label,
      steps: ordered.map(({ path, from, to }) => ({ path, from: store(from), to: store(to) })),
    };
    pack.sync();
    this.#save(plan);
    await this.#forward(plan, ordered);
  }

  /** Finishes a transaction that was killed or, if its files were edited since, takes it back. */
  async recover(): Promise<Recovered | undefined> {
    if (!lstatIfPresent(join(this.folder, PLAN_FILE))) return;
    const plan: Plan = JSON.parse(Deno.readTextFileSync(join(this.folder, PLAN_FILE)));
    if (plan.format > FORMAT) {
      throw new CtxError("newer_format", "a newer ctx was cut short in an apply or an undo here", {
        hint: "upgrade ctx, which then finishes it",
      });
    }
    using pack = new Pack(join(this.folder, "contents"));
    const load = (side?: Stored) => side && { bytes: pack.read(side.slot), mode: side.mode };
    const steps = plan.steps.map(({ path, from, to }) => ({
      path,
      from: load(from),
      to: load(to),
    }));
    await this.#sweep(steps);
    if (plan.goesBack) await this.#back(plan, steps);
    else {
      // Steps are taken in order, so all before the last that shows were taken too.
      const taken = steps.findLastIndex(({ path, to }) => to && holds(this.root, path, to));
      await this.#forward(plan, steps, taken).catch((error) => {
        if (lstatIfPresent(join(this.folder, PLAN_FILE))) throw error;
      });
    }
    return { label: plan.label, outcome: plan.goesBack ? "rolled back" : "finished" };
  }

  [Symbol.dispose](): void {
    this.lock.close();
  }

  #save(plan: Plan): void {
    writeAtomic(join(this.folder, PLAN_FILE), JSON.stringify(plan), 0o600);
  }

  /** Until the plan is gone, a step that a crash loses is taken again. So each folder is synced once. */
  #end(steps: readonly Step[]): void {
    const synced = new Set<string>();
    for (const { path } of steps) {
      for (const folder of [".", ...foldersOf(path)].map((name) => join(this.root, name))) {
        if (synced.has(folder)) continue;
        if (!lstatIfPresent(folder)?.isDirectory) break;
        syncFolder(folder);
        synced.add(folder);
      }
    }
    for (const name of [PLAN_FILE, "contents"]) Deno.removeSync(join(this.folder, name));
  }

  /** Removes what a killed step left beside its file. Taking a lock clears an abandoned one. */
  async #sweep(steps: readonly Step[]): Promise<void> {
    const inEachFolder = new Map(steps.map(({ path }) => [dirname(path), path]));
    for (const [folder, path] of inEachFolder) {
      if (!lstatIfPresent(join(this.root, folder))?.isDirectory) continue;
      // A folder that cannot be written holds nothing of ours.
      using lock = await lockEdits(join(this.root, path)).catch(() => undefined);
      if (lock && lstatIfPresent(`${lock.path}.link`)) Deno.removeSync(`${lock.path}.link`);
    }
  }

  /** Up to the step `taken`, a file that holds neither side was edited after its step. */
  async #forward(plan: Plan, steps: readonly Step[], taken = -1): Promise<void> {
    try {
      for (const [at, step] of steps.entries()) {
        const isDone = holds(this.root, step.path, step.to) || await swap(this.root, step);
        if (!isDone && at > taken) throw new Overtaken(step.path);
      }
    } catch (error) {
      await this.#back(plan, steps);
      throw error;
    }
    for (const { path, to } of steps) if (!to) removeEmptyFolders(this.root, path);
    this.#end(steps);
  }

  async #back(plan: Plan, steps: readonly Step[]): Promise<void> {
    plan.goesBack = true;
    this.#save(plan);
    for (const { path, from, to } of steps.toReversed()) {
      if (holds(this.root, path, to)) await swap(this.root, { path, from: to, to: from });
      if (!from) removeEmptyFolders(this.root, path);
    }
    this.#end(steps);
  }
}
