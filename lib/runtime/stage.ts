// Giving a tree of runs its private copy: a new one, or the one that its journal describes.
import { join } from "node:path";
import { lstatIfPresent } from "../base/files.ts";
import { digest } from "../base/hash.ts";
import { count, oneLine } from "../base/text.ts";
import { decodeBase, encodeBase } from "../changes/base.ts";
import { appliedIn, catchUp, noteApplied } from "../changes/catch_up.ts";
import { blobReader, copyFolder, removeCopy, sealedBlob } from "../changes/copies.ts";
import { type CopySite, inheritCopy, PrivateCopy, renewBase } from "../changes/copy.ts";
import { wholeFence } from "../changes/rules.ts";
import { excessOf } from "../changes/snapshot.ts";
import { offerTree, PACK_FILE } from "../changes/spare.ts";
import { runsDir } from "../config/state_dir.ts";
import { joined, touchedBy, touchedUntil } from "../core/changes.ts";
import type { FileChange } from "../core/events.ts";
import { rootOf, type RunState, subtree } from "../core/state.ts";
import { requireGrants } from "../sandbox/grants.ts";
import { requireEnded } from "../sandbox/running.ts";
import { protectedPaths } from "../tools/files/protected_paths.ts";
import type { DriveOptions } from "./options.ts";
import type { OwnedTree } from "./owned_tree.ts";
import { keep, keepEdits } from "./results.ts";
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

/**
 * The changes that a staged run had made by its event `sequence`, on today's workspace. A fork has
 * them on the files that the run began with, as long as this machine has those.
 */
async function stageFollowUp(
  { session, tree, id }: NewTree,
  { state, sequence, steps }: { state: RunState; sequence: number; steps: FileChange[] },
  { onProgress }: DriveOptions,
): Promise<Workplace> {
  const earlier = rootOf(state);
  const [site, from] = [siteOf(session, id), copyFolder(session.site.workspace, earlier.id)];
  const stored = blobReader(tree.lease, session.secrets);
  const isFork = state !== earlier || sequence < earlier.events.length - 1;
  // A fork must not find what the later calls wrote to ignored folders, or what was applied of them.
  inheritCopy(from, site.folder, earlier.final && !isFork);
  const staysBehind = isFork && lstatIfPresent(join(site.folder, PACK_FILE));
  const { kept, edits, clashes, applied } = staysBehind
    ? { kept: steps, edits: [], clashes: [], applied: new Map() }
    : await catchUp(site.fence, steps, appliedIn(from), stored);
  if (clashes.length) {
    const message = "your edits conflict with the staged changes, so the private copy lacks them";
    onProgress?.({ type: "warning", message: `${message}: ${oneLine(clashes.join(", "), 300)}` });
  }
  for (const hash of kept.flatMap(({ before, after }) => [before, after])) {
    const sealed = hash && await sealedBlob(tree.lease, hash);
    if (sealed) tree.keep(hash, () => sealed);
  }
  const carried = [...kept, ...keepEdits({ tree, session }, edits)];
  noteApplied(site.folder, applied);
  const old = decodeBase(await stored(earlier.start.staged!.base));
  const base = staysBehind ? old : renewBase(site, old, carried);
  // The merged files reach the journal only with the run's first event.
  const merged = new Map(edits.map(({ after }) => [after?.hash, after?.bytes]));
  const read = async (hash: string) => merged.get(hash) ?? await stored(hash);
  const bytes = encodeBase(base);
  const hash = keep({ tree, session }, { bytes, hash: await digest(bytes) });
  const copy = await PrivateCopy.open(site, { base, steps: carried, read });
  const place = await workplaceOn(session, copy, () => copy.rollBack());
  return { ...place, staged: { base: hash, carried } };
}

/** A copy for a new tree. It has the changes of the staged run that it goes on `from`, if any. */
export async function stageNew(
  starting: NewTree,
  from: { state: RunState; sequence: number } | undefined,
  options: DriveOptions,
): Promise<Workplace> {
  const [{ session, tree, id }, { signal, onProgress }] = [starting, options];
  const { workspace } = session.site;
  const steps = from
    ? [
      ...rootOf(from.state).start.staged!.carried ?? [],
      ...joined(touchedUntil(from.state, from.sequence)),
    ]
    : [];
  try {
    if (from && steps.length) return await stageFollowUp(starting, { ...from, steps }, options);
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
  const read = blobReader(tree.lease, session.secrets);
  const base = decodeBase(await read(root.start.staged!.base));
  const copy = await PrivateCopy.open(siteOf(session, root.id), { base, steps, read });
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
