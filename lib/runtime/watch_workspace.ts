// Records what sandboxed programs change in the workspace itself, so that diff and undo cover them.
import { join } from "node:path";
import { secretForms } from "../base/secrets.ts";
import { count, oneLine } from "../base/text.ts";
import { type Difference, excessOf, type Snapshot } from "../changes/snapshot.ts";
import { lastWatched, Watched } from "../changes/watched.ts";
import { configuredSecrets } from "../config/configured_secrets.ts";
import { checkoutDir } from "../config/state_dir.ts";
import type { Workspace } from "../config/workspace.ts";
import type { FileChange } from "../core/events.ts";
import { type RunState, subtree } from "../core/state.ts";
import { withJournal } from "../journal/open.ts";
import { stateOf } from "../journal/rows.ts";
import { removeTree } from "../sandbox/os/tree.ts";
import { OwnedTree } from "./owned_tree.ts";
import { keepEdits, type Keeper } from "./results.ts";
import { toolNamed } from "./run_plan.ts";
import type { Session } from "./session.ts";
import type { Workplace } from "./workplace.ts";

function folderOf(workspace: Workspace, rootId: string): string {
  return join(checkoutDir(workspace, "watching")!, rootId);
}

async function recorded(
  keeper: Keeper,
  snapshot: Snapshot,
  differences: readonly Difference[],
): Promise<{ touched?: FileChange[]; unrecorded?: string }> {
  const unrecorded = excessOf(differences);
  if (unrecorded) return { unrecorded };
  const touched = keepEdits(keeper, await snapshot.edits(differences));
  const why = snapshot.whyLeftOut();
  return { touched, ...why && { unrecorded: why } };
}

/** If the tree's last owner died inside a program, records what that changed. */
async function recordLast(workspace: Workspace, tree: OwnedTree, root: RunState): Promise<void> {
  const folder = folderOf(workspace, root.id);
  const last = lastWatched(folder);
  const state = subtree(root).find(({ id }) => id === last?.runId);
  const latest = state?.events.slice(last!.sequence).findLast((it) =>
    "call_id" in it && it.call_id === last!.callId && it.type !== "tool_reconciled"
  );
  if (last && state && !state.final && latest?.type === "tool_started") {
    const secrets = secretForms(configuredSecrets(workspace));
    using watched = new Watched(folder, workspace, secrets, last.end);
    const { own, unclear } = watched.changesOfKilled(last);
    const found = await recorded({ tree, session: { secrets } }, watched.snapshot, own);
    if (unclear.length) {
      const [files, names] = [count(unclear.length, "file"), oneLine(unclear.join(", "), 300)];
      found.unrecorded ??=
        `ctx was killed in it, and cannot tell what it did to ${files}: ${names}`;
    }
    tree.record(state, { type: "files_changed", call_id: last.callId, touched: [], ...found });
    await tree.commit();
  }
  removeTree(folder);
}

/** Does that for each of the trees `ids` that has no owner. */
export async function recordKilled(workspace: Workspace, ids: readonly string[]): Promise<void> {
  await withJournal(workspace, () => {}, async (journal) => {
    for (const id of ids) {
      await using lease = await journal.own(id);
      if (!lease) continue;
      const root = await journal.find({ id }) && stateOf(await journal.read(id));
      if (root) await recordLast(workspace, new OwnedTree(lease, root), root);
      else removeTree(folderOf(workspace, id));
    }
  });
}

/** `root` is given for a tree that goes on. */
export async function watchedWorkspace(
  session: Session,
  tree: OwnedTree,
  rootId: string,
  root?: RunState,
): Promise<Workplace> {
  const { workspace } = session.site;
  if (root) await recordLast(workspace, tree, root);
  let watched: Watched | undefined;
  let beating: Disposable | undefined;

  const watch: Session["watch"] = (run, { id: call_id, tool: { spec, repeatable } }) => {
    const { state } = run;
    if (repeatable || !toolNamed(session.plan, state.start.agent, spec.name)?.sandbox) return;
    watched ??= new Watched(folderOf(workspace, rootId), workspace, session.secrets);
    const { snapshot } = watched;
    // What has changed since the last program is someone else's work, or is recorded already.
    snapshot.absorb(snapshot.compare());
    snapshot.whyLeftOut();
    beating?.[Symbol.dispose]();
    beating = watched.begin({ runId: state.id, callId: call_id, sequence: state.events.length });
    const changes = () => {
      beating?.[Symbol.dispose]();
      return recorded(run, snapshot, snapshot.compare());
    };
    return {
      finish: async (result) => ({ ...result, ...await changes() }),
      async cutShort() {
        tree.record(state, { type: "files_changed", call_id, touched: [], ...await changes() });
      },
    };
  };
  return {
    session: { ...session, watch },
    async [Symbol.asyncDispose]() {
      if (!watched) return;
      beating?.[Symbol.dispose]();
      watched[Symbol.dispose]();
      // What the journal cannot take now, as on a full disk, is found again later.
      await tree.commit().then(() => removeTree(folderOf(workspace, rootId)), () => {});
    },
  };
}
