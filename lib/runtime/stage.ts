// Giving a tree of runs its private copy: a new one, or the one that its journal describes.
import { count, oneLine } from "../base/text.ts";
import { decodeBase } from "../changes/base.ts";
import { blobReader, copyFolder, removeCopy, sealedBlob } from "../changes/copies.ts";
import { type CopySite, inheritCopy, PrivateCopy } from "../changes/copy.ts";
import { wholeFence } from "../changes/rules.ts";
import { excessOf } from "../changes/snapshot.ts";
import { offerTree } from "../changes/spare.ts";
import { runsDir } from "../config/state_dir.ts";
import { joined, touchedBy, touchedUntil } from "../core/changes.ts";
import type { FileChange } from "../core/events.ts";
import { rootOf, type RunState, subtree } from "../core/state.ts";
import type { Lease } from "../journal/journal.ts";
import { requireGrants } from "../sandbox/grants.ts";
import { requireEnded } from "../sandbox/running.ts";
import { protectedPaths } from "../tools/files/protected_paths.ts";
import type { DriveOptions } from "./options.ts";
import type { OwnedTree } from "./owned_tree.ts";
import { keep } from "./results.ts";
import type { Session } from "./session.ts";
import { stagedTools } from "./staged_tools.ts";
import { copyWatch, keepChanges } from "./watch_copy.ts";
import type { NewTree, Workplace } from "./workplace.ts";

function siteOf({ site, secrets }: Session, id: string, signal?: AbortSignal): CopySite {
  const { workspace } = site;
  requireGrants([{ kind: "read", target: workspace.root, why: "copies the workspace" }]);
  const fence = wholeFence(workspace, protectedPaths(site));
  return { folder: copyFolder(workspace, id), workspace, fence, secrets, signal };
}

/** The copy of the tree `id` as `base` after `steps`. The caller owns the tree, and rolls it back. */
async function openCopy(
  session: Session,
  lease: Lease,
  id: string,
  { base, steps }: { base: string; steps: readonly FileChange[] },
): Promise<PrivateCopy> {
  const read = blobReader(lease, session.secrets);
  return await PrivateCopy.open(siteOf(session, id), {
    base: decodeBase(await read(base)),
    steps,
    read,
  });
}

/** Offers an ended run's copy to the next staged run, or deletes it if nobody will need it. */
function release({ site: { workspace } }: Session, root: RunState): void {
  const touched = touchedBy(root).map(({ path }) => path);
  const isNeeded = touched.length > 0;
  // A batch's checks still run in the copy.
  if (!root.start.batch && offerTree(copyFolder(workspace, root.id), { touched, isNeeded })) return;
  if (!isNeeded) removeCopy(workspace, root.id);
}

/** `ready` makes the copy's tree right. Takes `copy` over, and disposes of it if it throws. */
async function workplaceOn(
  session: Session,
  copy: PrivateCopy,
  ready: () => Promise<void> | void,
): Promise<Workplace> {
  await using held = new AsyncDisposableStack();
  let ended: RunState | undefined;
  held.defer(() => ended && release(session, ended));
  held.use(copy);
  await ready();
  const tools = held.use(await stagedTools(session, copy));
  const kept = held.move();
  return {
    session: {
      ...session,
      site: tools.site,
      backendOf: tools.backendOf,
      watch: copyWatch(session, copy),
    },
    copy,
    stoppedAs(root) {
      if (!root.final) return;
      ended = root;
      copy.retire();
    },
    [Symbol.asyncDispose]: () => kept.disposeAsync(),
  };
}

/** A copy for a new tree: of the workspace, or of the files as a staged run had them at an event. */
export async function stageNew(
  { session, tree, id }: NewTree,
  from: { state: RunState; sequence: number } | undefined,
  { signal, onProgress }: DriveOptions,
): Promise<Workplace> {
  const { workspace } = session.site;
  const earlier = from && rootOf(from.state);
  const carried = from
    ? [...earlier!.start.staged!.carried ?? [], ...joined(touchedUntil(from.state, from.sequence))]
    : [];
  try {
    if (earlier && carried.length) {
      const { base } = earlier.start.staged!;
      for (const hash of [base, ...carried.flatMap(({ before, after }) => [before, after])]) {
        const sealed = hash && await sealedBlob(tree.lease, hash);
        if (sealed) tree.keep(hash, () => sealed);
      }
      // A fork must not find what the later calls wrote to ignored folders.
      const isNext = earlier.final && from.state === earlier &&
        from.sequence >= earlier.events.length - 1;
      inheritCopy(copyFolder(workspace, earlier.id), copyFolder(workspace, id), isNext);
      const copy = await openCopy(session, tree.lease, id, { base, steps: carried });
      const place = await workplaceOn(session, copy, () => copy.rollBack());
      return { ...place, staged: { base, carried } };
    }
    const { copy, base, unread } = await PrivateCopy.create(siteOf(session, id, signal));
    const place = await workplaceOn(session, copy, () => {});
    if (unread.length) {
      const message = `the private copy lacks ${count(unread.length, "path")} that ctx cannot read`;
      onProgress?.({ type: "warning", message: `${message}: ${oneLine(unread.join(", "), 300)}` });
    }
    return { ...place, staged: { base: keep({ tree, session }, base) } };
  } catch (error) {
    removeCopy(workspace, id);
    throw error;
  }
}

/** The copy of a tree that goes on, as its journal has it. What a killed call wrote is dealt with. */
export async function stageAgain(
  session: Session,
  tree: OwnedTree,
  root: RunState,
): Promise<Workplace> {
  const steps = touchedBy(root);
  const { base } = root.start.staged!;
  const copy = await openCopy(session, tree.lease, root.id, { base, steps });
  return await workplaceOn(session, copy, async () => {
    const last = copy.lastCall();
    const state = subtree(root).find(({ id }) => id === last?.runId);
    const call = last && state?.calls.get(last.callId);
    // The journal knows what the last call did, or has gone on elsewhere.
    if (!last || !call || call.result?.touched || last.steps !== steps.length) {
      return copy.rollBack();
    }
    requireEnded({ folder: runsDir(session.site.workspace)!, ...last });
    const attempt = state!.events.findLast((it) =>
      it.type === "tool_started" && it.call_id === call.id
    );
    if (attempt?.type !== "tool_started" || attempt.contained) return copy.rollBack(last);
    // It could reach outside, so it is not run again unasked, and its work here stays with the rest.
    const differences = copy.snapshot.compare();
    if (state!.final || excessOf(differences)) return copy.rollBack();
    const touched = await keepChanges({ tree, session }, copy, differences);
    if (touched.length) tree.record(state!, { type: "files_changed", call_id: call.id, touched });
  });
}
