// Becoming the owner of a stored tree.
import { CtxError } from "../base/errors.ts";
import { recordOf, type RunRecord } from "../core/record.ts";
import type { RunState } from "../core/state.ts";
import { type Journal, type KeepOutput, NO_OUTPUT, unknownRun } from "../journal/journal.ts";
import { stateOf } from "../journal/rows.ts";
import type { Identity } from "../resolve/identity.ts";
import type { DriveOptions } from "./options.ts";
import { OwnedTree } from "./owned_tree.ts";

/** A run cannot go on as things stand. `record` shows where it is; the CLI exits 4. */
export class RunRefused extends CtxError {
  override name = "RunRefused";

  constructor(code: string, message: string, hint: string, readonly record: RunRecord) {
    super(code, message, { hint });
  }
}

/** The whole id of the root of the tree that the run `id` belongs to. */
export async function rootIdOf(journal: Journal, id: string): Promise<string> {
  const found = await journal.find({ id });
  if (!found) throw unknownRun(id);
  return found.root;
}

/** The refusal for a tree that another process is driving. */
export async function ownedError(journal: Journal, rootId: string): Promise<RunRefused> {
  return new RunRefused(
    "run_owned",
    `another process is running ${rootId}`,
    `wait for it, or stop it with \`ctx agent cancel ${rootId}\``,
    recordOf(stateOf(await journal.read(rootId, NO_OUTPUT)), true),
  );
}

/** A stored tree, which this process owns until it disposes of this. */
export interface TakenOver extends AsyncDisposable {
  tree: OwnedTree;
  root: RunState;
  /** The plan that it started with. */
  identity: Identity;
}

/** Takes a tree and carries out a cancel that its last owner missed; undefined if it has an owner. */
export async function takeOver(
  journal: Journal,
  rootId: string,
  onEvent?: DriveOptions["onEvent"],
  keep?: KeepOutput,
): Promise<TakenOver | undefined> {
  const lease = await journal.own(rootId);
  if (!lease) return;
  const release = async () => await lease[Symbol.asyncDispose]();
  try {
    const stored = await journal.read(rootId, keep);
    const root = stateOf(stored);
    const tree = new OwnedTree(lease, root, onEvent);
    const by = await lease.cancelledBy();
    if (by !== undefined) tree.record(root, { type: "run_cancelled", by });
    await tree.commit();
    return { tree, root, identity: stored.plan, [Symbol.asyncDispose]: release };
  } catch (error) {
    await release();
    throw error;
  }
}
