// Where one tree of runs works: in the workspace itself, or on a private copy of it. The code for
// copies and snapshots is loaded only by a run that needs them.
import type { PrivateCopy } from "../changes/copy.ts";
import type { Continues, EventOf } from "../core/events.ts";
import { isStaged, type RunState } from "../core/state.ts";
import type { Journal } from "../journal/journal.ts";
import { stateOf } from "../journal/rows.ts";
import { allTools } from "../resolve/plan.ts";
import type { DriveOptions } from "./options.ts";
import type { OwnedTree } from "./owned_tree.ts";
import type { Session } from "./session.ts";

export interface Workplace extends AsyncDisposable {
  /** The session that the tree is driven with. Its `site` sees the copy. Never dispose of it. */
  session: Session;
  copy?: PrivateCopy;
  /** What a new staged run's first event says of its copy. */
  staged?: EventOf<"run_started">["staged"];
  /** Hears how the tree stopped, so that a copy which nobody will need can go with the rest. */
  stoppedAs?(root: RunState): void;
}

async function inPlace(
  { session, tree, id }: Omit<NewTree, "journal">,
  root?: RunState,
): Promise<Workplace> {
  if (allTools(session.plan).some(({ sandbox }) => sandbox)) {
    return await (await import("./watch_workspace.ts")).watchedWorkspace(session, tree, id, root);
  }
  return { session, [Symbol.asyncDispose]: () => Promise.resolve() };
}

/** The tree `id`, which has yet to start. */
export interface NewTree {
  journal: Journal;
  session: Session;
  tree: OwnedTree;
  id: string;
}

/** A follow-up of a staged run is staged too, and starts from that run's files. */
export async function workplaceForNew(
  starting: NewTree,
  { staged, continues }: { staged?: boolean; continues?: Continues },
  options: DriveOptions,
): Promise<Workplace> {
  const state = continues && stateOf(await starting.journal.read(continues.run));
  const earlier = state && isStaged(state) ? { state, sequence: continues.sequence } : undefined;
  if (!staged && !earlier) return await inPlace(starting);
  return await (await import("./stage.ts")).stageNew(starting, earlier, options);
}

/** For a tree that goes on. Throws `base_changed` if its copy is gone and cannot be made again. */
export async function workplaceOf(
  session: Session,
  tree: OwnedTree,
  root: RunState,
): Promise<Workplace> {
  if (!root.start.staged) return await inPlace({ session, tree, id: root.id }, root);
  return await (await import("./stage.ts")).stageAgain(session, tree, root);
}
