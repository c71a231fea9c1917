// An apply or an undo that was killed is dealt with by the next command that may write. Looking for
// one costs a single stat, and loads none of the code for it.
import { join } from "node:path";
import { fingerprint } from "../base/hash.ts";
import type { Recovered } from "../changes/transaction.ts";
import type { Workspace } from "../config/workspace.ts";
import { runsDir } from "../config/state_dir.ts";

/** By the root, since checkouts that share a `[workspace] id` share the journal too. */
export function transactionFolder(workspace: Workspace): string | undefined {
  const runs = runsDir(workspace);
  return runs && join(runs, "applying", fingerprint(workspace.root));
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
  if (!isHalfApplied(workspace)) return;
  const { Transactions } = await import("../changes/transaction.ts");
  using transactions = await Transactions.open(transactionFolder(workspace)!, workspace.root);
  const recovered: Recovered | undefined = await transactions.recover();
  return recovered && `the ${recovered.label} had been cut short, and is now ${recovered.outcome}`;
}
