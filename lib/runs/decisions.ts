// What an operator does to a run from outside it: approve, deny, reconcile and cancel.
import { sleep } from "../base/async.ts";
import { CtxError, InputError } from "../base/errors.ts";
import { workspaceRedactor } from "../config/configured_secrets.ts";
import type { Workspace } from "../config/workspace.ts";
import { requireEnded } from "../sandbox/running.ts";
import type { Decision } from "../tools/call_events.ts";
import { recordCancelled } from "./ending.ts";
import type { EventBody } from "./events.ts";
import { operatorName } from "./operator.ts";
import { type PendingCall, recordOf, type RunRecord } from "./record.ts";
import { isOwned, tryOwn } from "./run_lock.ts";
import { RunTree } from "./run_tree.ts";
import { journalWith, readRecord } from "./views.ts";

/** The call that was settled, and its tree's root afterwards. */
export interface Settled {
  call: PendingCall;
  run: RunRecord;
  /** Whether a living process drives the run, and so goes on by itself. */
  live: boolean;
}

/** Which pending call is meant: the one with this id, the one that passes this test, or any. */
export type CallChoice = string | ((call: PendingCall) => boolean) | undefined;

/** Finds a pending call and appends the event that settles it, with other writers kept out. */
function settle(
  workspace: Workspace,
  id: string,
  which: CallChoice,
  reason: PendingCall["reason"],
  eventFor: (call_id: string) => EventBody,
): Settled {
  using journal = journalWith(workspace, id);
  return journal.transaction(() => {
    const row = journal.find(id);
    const tree = RunTree.load(journal, row);
    const live = isOwned(journal, tree.root.row.id);
    const { pending, status } = recordOf(tree.runs, tree.find(row.id)!, live);
    const isMeant = (call: PendingCall) =>
      typeof which === "function" ? which(call) : (which ?? call.call_id) === call.call_id;
    const call = pending.find((call) => call.reason === reason && isMeant(call));
    if (!call && typeof which === "function") {
      throw new InputError("not_pending", "this call was settled or changed since it was shown", {
        hint: "nothing was recorded; look at the run again",
      });
    }
    if (!call) {
      const kind = reason === "approval" ? "call that waits for approval" : "uncertain call";
      const what = which ? `${kind} with the id "${which}"` : kind;
      const waiting = pending.map((call) => `${call.call_id} (${call.reason})`).join(", ");
      throw new InputError("not_pending", `the run ${row.id} has no ${what}`, {
        hint: waiting
          ? `it waits on ${waiting}`
          : `its status is ${status}; see \`ctx agent inspect ${row.id}\``,
      });
    }
    requireEnded({ folder: journal.folder, runId: call.run_id, callId: call.call_id });
    tree.record(tree.find(call.run_id)!, eventFor(call.call_id));
    tree.commit();
    return { call, run: recordOf(tree.runs, tree.root, live), live };
  });
}

/** Approves or denies the call that a run, or a child of it, waits on. It runs nothing. */
export function decideCall(
  workspace: Workspace,
  id: string,
  which: CallChoice,
  { approved, by = operatorName(), via = "command", reason }:
    & Pick<Decision, "approved">
    & Partial<Decision>,
): Settled {
  const said = reason && workspaceRedactor(workspace)(reason);
  return settle(
    workspace,
    id,
    which,
    "approval",
    (call_id) => ({ type: "approval_decided", call_id, approved, by, via, reason: said }),
  );
}

/** What the operator found out about an uncertain call. */
export interface Reconciliation {
  /** `done`: the model is told so. `not-done`: the call runs again, under its approval. */
  outcome: "done" | "not-done";
  note?: string;
  by?: string;
}

/** Settles an uncertain call. It runs nothing. */
export function reconcileCall(
  workspace: Workspace,
  id: string,
  which: CallChoice,
  { outcome, note, by = operatorName() }: Reconciliation,
): Settled {
  const said = note && workspaceRedactor(workspace)(note);
  return settle(
    workspace,
    id,
    which,
    "uncertain",
    (call_id) => ({ type: "tool_reconciled", call_id, outcome, by, note: said }),
  );
}

const CANCEL_WAIT_MS = 15_000;

/** Ends a run's whole tree for good, waiting for its owner to stop. An ended run stays as it is. */
export async function cancelRun(
  workspace: Workspace,
  id: string,
  { by = operatorName(), signal }: { by?: string; signal?: AbortSignal } = {},
): Promise<RunRecord> {
  using journal = journalWith(workspace, id);
  const root = journal.tree(journal.find(id).root)[0]!;
  if (root.record) return readRecord(journal, root);
  journal.requestCancel(root.key, by);
  for (
    const deadline = Date.now() + CANCEL_WAIT_MS;
    Date.now() < deadline;
    await sleep(50, signal)
  ) {
    using lock = tryOwn(journal, root.id);
    if (!lock) continue;
    const tree = RunTree.load(journal, root);
    recordCancelled(tree, tree.root, by);
    tree.commit();
    lock.discard();
    return recordOf(tree.runs, tree.root, false);
  }
  throw new CtxError("owner_stuck", `the process that runs ${root.id} has not stopped yet`, {
    hint:
      "the cancel is recorded and final; end that process, then cancel again to close the record",
  });
}
