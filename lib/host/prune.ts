import { andThen, type Awaitable } from "../base/async.ts";
import { InputError } from "../base/errors.ts";
import { copiedRuns, copySize, removeCopy } from "../changes/copies.ts";
import type { Workspace } from "../config/workspace.ts";
import type { Journal, Pruned } from "../journal/journal.ts";
import { withJournal } from "../journal/open.ts";
import { ageOf } from "./when.ts";

/** Which runs to delete. */
export interface PruneOptions {
  /** How long ago a run must have ended, such as `30d`; the units are s, m, h, d and w. */
  olderThan: string;
  /** Only count them. */
  dryRun?: boolean;
}

function millisecondsIn(age: string): number {
  const milliseconds = ageOf(age);
  if (milliseconds !== undefined) return milliseconds;
  throw new InputError("usage", `${JSON.stringify(age)} is not an age`, {
    hint: "give a number and one of s, m (minutes), h, d and w, such as 30d",
  });
}

/** Deletes the private copies of runs that are gone, or were killed before they began. */
function freeCopies(workspace: Workspace, journal: Journal): Awaitable<number> {
  const free = (id: string) =>
    andThen(journal.own(id), (lease) =>
      !lease ? 0 : andThen(journal.find({ id }), (found) => {
        const bytes = found ? 0 : copySize(workspace, id);
        try {
          if (!found) removeCopy(workspace, id);
        } finally {
          lease[Symbol.asyncDispose]();
        }
        return bytes;
      }));
  // Owning a run that is still there would make a resume of it fail at that moment.
  const freeIfGone = (id: string) => andThen(journal.find({ id }), (found) => found ? 0 : free(id));
  return copiedRuns(workspace).reduce<Awaitable<number>>(
    (sum, id) => andThen(sum, (before) => andThen(freeIfGone(id), (bytes) => before + bytes)),
    0,
  );
}

/** Deletes the trees that ended for good long enough ago, and gives their space back to the disk. */
export function pruneRuns(
  workspace: Workspace,
  { olderThan, dryRun }: PruneOptions,
): Awaitable<Pruned> {
  const cutoff = Date.now() - millisecondsIn(olderThan);
  const none = () => ({ pruned: 0, unfinished: 0, freed_bytes: 0 });
  return withJournal(
    workspace,
    none,
    (journal) =>
      andThen(journal.prune(cutoff, { dryRun }), (pruned) =>
        andThen(
          dryRun ? 0 : freeCopies(workspace, journal),
          (bytes) => ({ ...pruned, freed_bytes: pruned.freed_bytes + bytes }),
        )),
  );
}
