// Changing many files, all or none. Both sides of every step are stored before the first is taken, so
// whoever finds the folder of a killed transaction can finish it, or take it back.
import { dirname, join } from "node:path";
import { abortable } from "../base/async.ts";
import { CtxError } from "../base/errors.ts";
import { lstatIfPresent, syncFolder, writeAtomic } from "../base/files.ts";
import { makePrivateDir } from "../config/state_dir.ts";
import { removeTree } from "../sandbox/os/tree.ts";
import { lockEdits } from "../tools/files/edit_lock.ts";
import { type Content, foldersOf } from "./content.ts";
import { isSame } from "./merge.ts";
import { Pack, type Slot } from "./pack.ts";
import { removeDrafts, replaceAll, type Step } from "./replace.ts";
import { TreeView } from "./tree_view.ts";

/** While this file exists, a transaction is under way. host/changes_recovery.ts looks for it. */
const PLAN_FILE = "plan.json";
const PACK_FILE = "contents";
const FORMAT = 1;

type Stored = { slot: Slot; mode: number };

interface Plan {
  format: number;
  /** Is in the names of its drafts. */
  id: string;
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

/** A test for the steps that the tree shows as taken. */
function takenIn(root: string): (step: Step) => boolean {
  const view = new TreeView(root);
  return ({ path, to }) => isSame(view.contentAt(path) ?? undefined, to);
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
    // Deletions come first, since a file may take the place of a folder, or a folder that of a file.
    const ordered = [...Map.groupBy(steps, ({ path }) => dirname(path)).values()].flat()
      .sort((a, b) => Number(Boolean(a.to)) - Number(Boolean(b.to)));
    await this.#forward(this.#begin(label, ordered), ordered, ordered);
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
    using pack = new Pack(join(this.folder, PACK_FILE));
    const load = (side?: Stored) => side && { bytes: pack.read(side.slot), mode: side.mode };
    const steps = plan.steps.map(({ path, from, to }) => ({
      path,
      from: load(from),
      to: load(to),
    }));
    await this.#sweep(plan, steps);
    if (plan.goesBack) await this.#back(plan, steps);
    else {
      // Steps are taken in order, so all before the last that shows were taken too.
      const shows = steps.map(takenIn(this.root));
      const taken = steps.slice(0, steps.findLastIndex(({ to }, at) => to && shows[at]) + 1);
      const due = steps.filter((_, at) => !shows[at]);
      await this.#forward(plan, steps, due, new Set(taken)).catch((error) => {
        if (lstatIfPresent(join(this.folder, PLAN_FILE))) throw error;
      });
    }
    return { label: plan.label, outcome: plan.goesBack ? "rolled back" : "finished" };
  }

  [Symbol.dispose](): void {
    this.lock.close();
  }

  #begin(label: string, steps: readonly Step[]): Plan {
    const path = join(this.folder, PACK_FILE);
    try {
      using pack = new Pack(path);
      const store = (side?: Content) => side && { slot: pack.add(side.bytes), mode: side.mode };
      const stored = steps.map(({ path, from, to }) => ({
        path,
        from: store(from),
        to: store(to),
      }));
      const plan = { format: FORMAT, id: crypto.randomUUID().slice(0, 8), label, steps: stored };
      pack.sync();
      this.#save(plan);
      return plan;
    } catch (error) {
      // It may be what has filled the disk.
      for (const file of [PLAN_FILE, PACK_FILE]) removeTree(join(this.folder, file));
      throw error;
    }
  }

  #save(plan: Plan): void {
    writeAtomic(join(this.folder, PLAN_FILE), JSON.stringify(plan), 0o600);
  }

  /** Until the plan is gone, a step that a crash loses is taken again. So each folder is synced once. */
  #end(steps: readonly Step[]): void {
    const view = new TreeView(this.root);
    const parents = new Set(steps.map(({ path }) => dirname(path)));
    for (const folder of new Set([".", ...parents, ...[...parents].flatMap(foldersOf)])) {
      if (view.isFolder(folder)) syncFolder(join(this.root, folder));
    }
    for (const name of [PLAN_FILE, PACK_FILE]) Deno.removeSync(join(this.folder, name));
  }

  /** Removes what a killed step left beside its file. Taking a lock clears an abandoned one. */
  async #sweep({ id }: Plan, steps: readonly Step[]): Promise<void> {
    removeDrafts(this.root, id, steps);
    const view = new TreeView(this.root);
    const inEachFolder = new Map(steps.map(({ path }) => [dirname(path), path]));
    for (const [folder, path] of inEachFolder) {
      if (!view.isFolder(folder)) continue;
      // A folder that cannot be written holds nothing of ours.
      using _lock = await lockEdits(join(this.root, path)).catch(() => undefined);
    }
  }

  /** Takes the steps `due`. Among those `taken`, a file that holds neither side was edited afterwards. */
  async #forward(plan: Plan, steps: Step[], due: Step[], taken?: Set<Step>): Promise<void> {
    try {
      await replaceAll(this.root, plan.id, due, (step) => {
        if (!taken?.has(step)) throw new Overtaken(step.path);
      });
    } catch (error) {
      await this.#back(plan, steps);
      throw error;
    }
    for (const { path, to } of steps) if (!to) removeEmptyFolders(this.root, path);
    this.#end(steps);
  }

  async #back(plan: Plan, steps: readonly Step[]): Promise<void> {
    const due = steps.filter(takenIn(this.root)).reverse();
    plan.goesBack = true;
    // With nothing to take back, nothing is written, so a full disk cannot leave the plan behind.
    if (due.length) this.#save(plan);
    const back = due.map(({ path, from, to }) => ({ path, from: to, to: from }));
    await replaceAll(this.root, plan.id, back);
    for (const { path, from } of steps) if (!from) removeEmptyFolders(this.root, path);
    this.#end(steps);
  }
}
