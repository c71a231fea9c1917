// An apply, an undo or an ordinary run's program that was killed is dealt with by the next command that
// may write. Looking for one costs two system calls, and loads none of the code for it.
import { join } from "node:path";
import type { Recovered } from "../changes/transaction.ts";
import type { Workspace } from "../config/workspace.ts";
import { checkoutDir } from "../config/state_dir.ts";

export function transactionFolder(workspace: Workspace): string | undefined {
  return checkoutDir(workspace, "applying");
}

/** The trees that have run a program in this workspace, and are live or were killed. */
function watchedRuns(workspace: Workspace): string[] {
  try {
    return [...Deno.readDirSync(checkoutDir(workspace, "watching")!)].map(({ name }) => name);
  } catch {
    return [];
  }
}

/** Gives the journal what programs had changed when their runs were killed. */
export async function recordKilledPrograms(workspace: Workspace): Promise<void> {
  const ids = watchedRuns(workspace);
  if (ids.length) {
    await (await import("../runtime/watch_workspace.ts")).recordKilled(workspace, ids);
  }
}

/** Whether an apply or an undo has begun in this workspace, and has not ended. */
function isHalfApplied(workspace: Workspace): boolean {
  try {
    return Deno.statSync(join(transactionFolder(workspace)!, "plan.json")).isFile;
  } catch {
    return false;
  }
}

/** Waits for a live one. A killed one it finishes or rolls back, and says which. */
export async function recoverChanges(workspace: Workspace): Promise<string | undefined> {
  // The sooner, the fewer of its files were edited since. A diff, an undo or a resume reports a fault.
  await recordKilledPrograms(workspace).catch(() => {});
  if (!isHalfApplied(workspace)) return;
  const { Transactions } = await import("../changes/transaction.ts");
  using transactions = await Transactions.open(transactionFolder(workspace)!, workspace.root);
  const recovered: Recovered | undefined = await transactions.recover();
  return recovered && `the ${recovered.label} had been cut short, and is now ${recovered.outcome}`;
}
