import type { Awaitable } from "../base/async.ts";
import { InputError } from "../base/errors.ts";
import type { Workspace } from "../config/workspace.ts";
import type { Pruned } from "../journal/journal.ts";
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

/** Deletes the trees that ended for good long enough ago, and gives their space back to the disk. */
export function pruneRuns(
  workspace: Workspace,
  { olderThan, dryRun }: PruneOptions,
): Awaitable<Pruned> {
  const cutoff = Date.now() - millisecondsIn(olderThan);
  const none = () => ({ pruned: 0, unfinished: 0, freed_bytes: 0 });
  return withJournal(workspace, none, (journal) => journal.prune(cutoff, { dryRun }));
}
