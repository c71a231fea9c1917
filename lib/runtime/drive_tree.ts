import { poll } from "../base/poll.ts";
import { isStaged, type RunState } from "../core/state.ts";
import { Stopped } from "./active_run.ts";
import { drive } from "./driver.ts";
import type { DriveOptions } from "./options.ts";
import type { OwnedTree } from "./owned_tree.ts";
import { rootPlan } from "./run_plan.ts";
import type { Session } from "./session.ts";

const CANCEL_POLL_MS = 200;

/** Drives a tree until its root stops, watching for an interrupt and for a cancel. */
export async function driveTree(
  session: Session,
  tree: OwnedTree,
  state: RunState,
  options: DriveOptions,
): Promise<void> {
  const stop = new AbortController();
  const interrupt = () => stop.abort(new Stopped());
  const pollCancel = async () => {
    try {
      const by = await tree.lease.cancelledBy();
      if (by !== undefined) stop.abort(new Stopped(by));
    } catch (error) {
      // A journal that cannot be read could be hiding a cancel.
      stop.abort(error);
    }
  };
  if (options.signal?.aborted) interrupt();
  options.signal?.addEventListener("abort", interrupt);
  using _polling = poll(() => (pollCancel(), CANCEL_POLL_MS));
  try {
    tree.clock.start();
    const plan = rootPlan(session.plan, options.approve ?? [], isStaged(state));
    await drive({ session, tree, options, signal: stop.signal, pollCancel, drive, plan, state });
  } finally {
    options.signal?.removeEventListener("abort", interrupt);
  }
}
