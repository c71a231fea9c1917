// The private copies of a staged batch. Hundreds would fill a disk, and an ended run's changes are
// in the journal, so only one stays: with its base, a later check can make any other again.
import { join } from "node:path";
import { copiedRuns, copyFolder, removeCopy } from "../changes/copies.ts";
import { inheritCopy } from "../changes/copy.ts";
import type { Workspace } from "../config/workspace.ts";
import type { Journal } from "../journal/journal.ts";
import { takeOver } from "../runtime/take_over.ts";
import { removeTree } from "../sandbox/os/tree.ts";
import type { Job } from "./jobs.ts";

export class Copies {
  #kept: string | undefined;

  constructor(readonly workspace: Workspace, readonly journal: Journal, jobs: readonly Job[]) {
    const present = new Set(copiedRuns(workspace));
    this.#kept = jobs.find(({ earlier }) => earlier && present.has(earlier.id))?.earlier?.id;
  }

  /** Gives the run `id` the kept base, unless it has its own. The caller owns its tree. */
  restore(id: string): void {
    if (!this.#kept) return;
    inheritCopy(copyFolder(this.workspace, this.#kept), copyFolder(this.workspace, id), false);
  }

  /** Removes the copy of a run that has ended for good, but for the one base that stays. */
  async drop(id: string): Promise<void> {
    this.#kept ??= id;
    await using taken = await takeOver(this.journal, id);
    if (!taken?.root.final) return;
    if (id === this.#kept) removeTree(join(copyFolder(this.workspace, id), "tree"));
    else removeCopy(this.workspace, id);
  }
}
