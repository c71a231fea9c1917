import type { RunPlan } from "../core/plan.ts";
import type { RunState } from "../core/state.ts";
import type { DriveOptions } from "./options.ts";
import type { OwnedTree } from "./owned_tree.ts";
import type { Session } from "./session.ts";

/** What the runs of one tree share while a process drives it. */
export interface Surroundings {
  session: Session;
  tree: OwnedTree;
  options: DriveOptions;
  /** Aborts on an interrupt, a cancel, a deadline or a fault, here or in an ancestor. */
  signal: AbortSignal;
  /** Aborts the tree's signals now if someone has asked to cancel it. */
  pollCancel(): Promise<void>;
  /** The driver, for a call that starts a child. */
  drive(run: ActiveRun): Promise<void>;
}

/** One run while it is being driven. */
export interface ActiveRun extends Surroundings {
  plan: RunPlan;
  state: RunState;
}

/** The reason that a tree's signal aborts with when it is interrupted, or cancelled by someone. */
export class Stopped extends Error {
  constructor(readonly by?: string) {
    super(by === undefined ? "interrupted" : `cancelled by ${by}`);
  }
}

/** Throws if the run was stopped. Asked last before anything that cannot be repeated. */
export async function checkStopped({ pollCancel, signal }: ActiveRun): Promise<void> {
  await pollCancel();
  signal.throwIfAborted();
}
