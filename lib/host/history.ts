// Reading runs. With a local journal, each answer comes at once rather than as a promise.
import { andThen, type Awaitable } from "../base/async.ts";
import type { Workspace } from "../config/workspace.ts";
import { type PendingCall, recordOf, type RunRecord, standsAt } from "../core/record.ts";
import type { RunState, RunStatus } from "../core/state.ts";
import { redactedBytes } from "../journal/blobs.ts";
import { foldTree } from "../core/fold.ts";
import type { RunFilter, StoredTree } from "../journal/journal.ts";
import { searchable } from "../journal/listing.ts";
import { withJournal, withJournalOf } from "../journal/open.ts";
import { stateOf } from "../journal/rows.ts";
import type { Identity } from "../resolve/identity.ts";
import { momentOf, type When } from "./when.ts";

/** A run with its tree. `live` is whether a living process drives that. */
export interface LoadedRun {
  state: RunState;
  live: boolean;
  plan: Identity;
}

export function loadRun(workspace: Workspace, id: string): Awaitable<LoadedRun> {
  return withJournalOf(
    workspace,
    id,
    (journal) =>
      andThen(
        journal.read(id),
        (tree) => ({ state: stateOf(tree), live: tree.owned, plan: tree.plan }),
      ),
  );
}

/** Which runs to list. */
export interface HistoryOptions {
  /** 20 by default. */
  limit?: number;
  agent?: string;
  status?: RunStatus;
  model?: string;
  /** The id of a batch. */
  batch?: string;
  /** Text that the input or the answer has, in any case. Of several texts it must have all. */
  search?: string | readonly string[];
  /** The whole id of a run, for its follow-ups and forks. */
  continues?: string;
  /** Runs that started then or later. */
  since?: When;
  /** Runs that started before then. */
  until?: When;
  /** For the next page: the id of the last run on this one. */
  after?: string;
}

function records(workspace: Workspace, filter: RunFilter): Awaitable<RunRecord[]> {
  const folded = new Map<StoredTree["runs"], Map<string, RunState>>();
  const recordIn = (tree: StoredTree) => {
    const states = folded.getOrInsertComputed(tree.runs, () => foldTree(tree.runs));
    return recordOf(states.get(tree.id)!, tree.owned);
  };
  return withJournal(
    workspace,
    () => [],
    (journal) =>
      andThen(journal.list(filter), (found) => found.map((it) => "runs" in it ? recordIn(it) : it)),
  );
}

/** The latest runs, newest first, each followed by its children. */
export function listRuns(
  workspace: Workspace,
  options: HistoryOptions = {},
): Awaitable<RunRecord[]> {
  const { limit = 20, agent, status, model, batch, after, continues, since, until } = options;
  const times = { since: momentOf(since), until: momentOf(until) };
  const search = [options.search ?? []].flat().map(searchable).filter(Boolean);
  // Only a run's pending calls tell whether it needs reconciliation.
  const stage = status === "needs_reconciliation" ? { unfinished: true } : { status, limit };
  return andThen(
    records(workspace, { agent, model, batch, after, continues, search, ...stage, ...times }),
    (found) => found.filter((record) => !status || standsAt(record, status)).slice(0, limit),
  );
}

/** Every call in the workspace that waits for an approval or a reconciliation, newest first. */
export function listPending(workspace: Workspace): Awaitable<PendingCall[]> {
  const roots = records(workspace, { unfinishedRoots: true });
  return andThen(roots, (found) => found.flatMap(({ pending }) => pending));
}

/** A tag that changes whenever any run does, or with `id` that run's tree. It costs no fold. */
export function revisionOf(workspace: Workspace, id?: string): Awaitable<string> {
  return id === undefined
    ? withJournal(workspace, () => "none", (journal) => journal.revision())
    : withJournalOf(workspace, id, (journal) => journal.revision(id));
}

/** A file or an image that an event names, with a mark in each secret's place. */
export async function readBlob(
  workspace: Workspace,
  hash: string,
): Promise<Uint8Array | undefined> {
  const sealed = await withJournal(workspace, () => undefined, (journal) => journal.blob(hash));
  return sealed && redactedBytes(sealed);
}
