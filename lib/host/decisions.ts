// What an operator does to a run from outside it: approve, deny, reconcile and cancel.
import { type Awaitable, sleep } from "../base/async.ts";
import { CtxError, InputError } from "../base/errors.ts";
import { secretForms } from "../base/secrets.ts";
import { retireCopy } from "../changes/copies.ts";
import { configuredSecrets, workspaceRedactor } from "../config/configured_secrets.ts";
import { journalServer } from "../config/journal_url.ts";
import { runsDir } from "../config/state_dir.ts";
import type { Workspace } from "../config/workspace.ts";
import type { Decision, EventBody } from "../core/events.ts";
import { apply } from "../core/fold.ts";
import { type PendingCall, recordOf, type RunRecord } from "../core/record.ts";
import { ancestry, rootOf, subtree } from "../core/state.ts";
import { withJournalOf } from "../journal/open.ts";
import { entryOf, stateOf } from "../journal/rows.ts";
import { operatorName } from "../config/operator.ts";
import { activeTime, stamp } from "../runtime/owned_tree.ts";
import { rootIdOf, takeOver } from "../runtime/take_over.ts";
import { requireEnded, stillRunning } from "../sandbox/running.ts";
import { recordKilledPrograms } from "./changes_recovery.ts";

/** The call that was settled, and its tree's root afterwards. */
export interface Settled {
  call: PendingCall;
  run: RunRecord;
  /** Whether a living process drives the run, and so goes on by itself. */
  live: boolean;
}

/** Which pending call is meant: the one with this id, the one that passes this test, or any. */
export type CallChoice = string | ((call: PendingCall) => boolean) | undefined;

function chosen(
  { id, pending, status }: RunRecord,
  which: CallChoice,
  reason: PendingCall["reason"],
) {
  const isMeant = (call: PendingCall) =>
    typeof which === "function" ? which(call) : (which ?? call.call_id) === call.call_id;
  const call = pending.find((call) => call.reason === reason && isMeant(call));
  if (call) return call;
  if (typeof which === "function") {
    throw new InputError("not_pending", "this call was settled or changed since it was shown", {
      hint: "nothing was recorded; look at the run again",
    });
  }
  const kind = reason === "approval" ? "call that waits for approval" : "uncertain call";
  const what = which ? `${kind} with the id "${which}"` : kind;
  const waiting = pending.map((call) => `${call.call_id} (${call.reason})`).join(", ");
  throw new InputError("not_pending", `the run ${id} has no ${what}`, {
    hint: waiting
      ? `it waits on ${waiting}`
      : `its status is ${status}; see \`ctx agent inspect ${id}\``,
  });
}

function programKey(workspace: Workspace, { run_id, call_id }: PendingCall) {
  return { folder: runsDir(workspace)!, runId: run_id, callId: call_id };
}

/** `record`, with the processes that each of its uncertain calls still has. */
export function withRunning<Run extends Pick<RunRecord, "pending">>(
  workspace: Workspace,
  record: Run,
): Run {
  const pending = record.pending.map((call) => {
    const running = call.reason === "uncertain" ? stillRunning(programKey(workspace, call)) : [];
    return running.length ? { ...call, running } : call;
  });
  return { ...record, pending };
}

/** Finds a pending call and appends the event that settles it, with other writers kept out. */
function settle(
  workspace: Workspace,
  id: string,
  which: CallChoice,
  reason: PendingCall["reason"],
  eventFor: (call_id: string) => EventBody,
): Awaitable<Settled> {
  return withJournalOf(workspace, id, (journal) =>
    journal.amend(id, (tree) => {
      const asked = stateOf(tree);
      const call = chosen(recordOf(asked, tree.owned), which, reason);
      if (reason === "uncertain") requireEnded(programKey(workspace, call));
      const root = rootOf(asked);
      const state = subtree(asked).find((run) => run.id === call.run_id)!;
      const event = stamp(eventFor(call.call_id), state.events, activeTime(root));
      apply(state, event);
      // The record of each run above it listed the call as pending too.
      const runs = ancestry(state).map((run) => entryOf(run, run === state ? [event] : []));
      return [{ runs }, { call, run: recordOf(root, tree.owned), live: tree.owned }];
    }));
}

/** Approves or denies the call that a run, or a child of it, waits on. It runs nothing. */
export function decideCall(
  workspace: Workspace,
  id: string,
  which: CallChoice,
  { approved, by = operatorName(), via = "command", reason, always }:
    & Pick<Decision, "approved">
    & Partial<Decision>,
): Awaitable<Settled> {
  const decision = {
    approved,
    by,
    via,
    reason: reason && workspaceRedactor(workspace)(reason),
    ...approved && always && { always },
  };
  return settle(
    workspace,
    id,
    which,
    "approval",
    (call_id) => ({ type: "approval_decided", call_id, ...decision }),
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
): Awaitable<Settled> {
  const finding = { outcome, by, note: note && workspaceRedactor(workspace)(note) };
  return settle(
    workspace,
    id,
    which,
    "uncertain",
    (call_id) => ({ type: "tool_reconciled", call_id, ...finding }),
  );
}

const CANCEL_WAIT_MS = 15_000;

/** Ends a run's whole tree for good, waiting for its owner to stop. An ended run stays as it is. */
export async function cancelRun(
  workspace: Workspace,
  id: string,
  { by = operatorName(), signal }: { by?: string; signal?: AbortSignal } = {},
): Promise<RunRecord> {
  // Nothing can be added to a run that has ended.
  await recordKilledPrograms(workspace);
  return await withJournalOf(workspace, id, async (journal) => {
    const rootId = await rootIdOf(journal, id);
    await journal.requestCancel(rootId, by);
    const { journalUrl } = workspace.locations;
    // An owner that died on another machine is gone only when its lease ends.
    const patience = CANCEL_WAIT_MS + (journalUrl ? journalServer(journalUrl).leaseMs : 0);
    for (const deadline = Date.now() + patience; Date.now() < deadline;) {
      // A living owner ends the tree itself, and then retires its copy.
      let endedHere = false;
      await using taken = await takeOver(journal, rootId, () => endedHere = true);
      if (endedHere && taken?.root.start.staged) {
        retireCopy(workspace, rootId, secretForms(configuredSecrets(workspace)));
      }
      if (taken) return recordOf(taken.root);
      await sleep(50, signal);
    }
    throw new CtxError("owner_stuck", `the process that runs ${rootId} has not stopped yet`, {
      hint:
        "the cancel is recorded and final; end that process, then cancel again to close the record",
    });
  });
}
