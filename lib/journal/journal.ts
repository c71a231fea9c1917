// What a store of runs has to do. It keeps events, and does not know what they mean. Each method is
// one atomic step, so a remote store needs no transaction that spans two calls.
import type { Awaitable } from "../base/async.ts";
import { InputError } from "../base/errors.ts";
import type { RunHistory } from "../core/fold.ts";
import type { RunRecord } from "../core/record.ts";
import type { RunStatus, Usage } from "../core/state.ts";
import type { Identity } from "../resolve/identity.ts";

/** An event as it is stored. `data` is the JSON of its other fields. */
export interface EventRow {
  sequence: number;
  type: string;
  /** Unix milliseconds. */
  at: number;
  active_ms: number;
  data: string;
}

/** What a run is found by. Only `text` ever changes. */
export interface Listing {
  model: string;
  /** Unix milliseconds. */
  started: number;
  /** The id of the batch that it is a case of. */
  batch?: string;
  /** Its input and answer, in the form that a filter's `search` has. */
  text: string;
}

/** What a run spent by itself from `at`, for up to a minute. `runs` is 1 at its start, else 0. */
export interface Spent {
  at: number;
  runs: number;
  usage: Usage;
}

/** The sum of what was `Spent` by one agent on one model, on a day counted from 1970 in UTC. */
export interface Spending extends Omit<Spent, "at"> {
  agent: string;
  model: string;
  day: number;
}

/** Whether a batch's case met its expectations, whose hash is `of`. A store keeps it whole. */
export interface Verdict {
  passed: boolean;
  failures: string[];
  of: string;
  /** That of the run's record then. The verdict is void once the run goes on. */
  updated_at: string;
  duration_ms: number;
}

/** A batch at a glance. Runs that have no verdict are neither `passed` nor `failed`. */
export interface BatchLine {
  id: string;
  agent: string;
  started: number;
  runs: number;
  passed: number;
  failed: number;
}

/** What is kept beside a run's events, to find and list it without reading them. */
export interface RunSummary {
  agent: string;
  runKey?: string;
  /** The run that it goes on from, whose tree is kept for as long as this one is. */
  continues?: string;
  status: RunStatus;
  /** Absent while the run is running, since it would change with every event. */
  record?: RunRecord;
  listing: Listing;
  /** Absent when `record` is. It replaces what was stored, also when absent. */
  spending?: Spent[];
  /** When the run ended for good, in Unix milliseconds. */
  ended?: number;
}

/** Files and images by hash, in the form of blobs.ts. They need not all be in memory. */
export interface Blobs {
  keys(): Iterable<string>;
  /** The next call may overwrite what this one gave. */
  get(hash: string): Uint8Array | undefined;
}

/** Changes to one tree of runs, stored all or none. A store takes its rows and blobs one by one. */
export interface Batch {
  /** Parents first. A run whose first row has the sequence 1 is new, and needs a summary. */
  runs: { id: string; rows: EventRow[]; summary?: RunSummary }[];
  /** Each is stored once, and kept while a tree that brought it is. */
  blobs?: Blobs;
  /** Comes with a new root. */
  plan?: { hash: string; identity: Identity };
}

/** A root run and its descendants, as of one moment. */
export interface StoredTree {
  /** The run that was asked for. */
  id: string;
  /** The root first, and each parent before its children. */
  runs: RunHistory[];
  plan: Identity;
  /** Whether a living process drives it. */
  owned: boolean;
}

/** Gives what to keep in place of a tool's output. Outputs are most of a large run. */
export type KeepOutput = (output: string) => string;

/** For a reader that needs no tool's output, as a run's record does not. */
export const NO_OUTPUT: KeepOutput = () => "";

/** Which usage to sum. Times are in Unix milliseconds: `since` is included, and `until` is not. */
export interface UsageFilter {
  agent?: string;
  model?: string;
  since?: number;
  until?: number;
}

/** Which runs to list. The times bound their start. */
export interface RunFilter extends UsageFilter {
  batch?: string;
  /** Each must be a part of the listing's text, exactly: no character is special. */
  search?: string | readonly string[];
  /** Only the follow-ups and forks of the run with this whole id. */
  continues?: string;
  /** Only the runs that are listed after this one, whatever has been added since. */
  after?: string;
  /** Running runs pass any status, and are extra to the limit: only their events tell theirs. */
  status?: RunStatus;
  /** Only runs that have not ended for good. */
  unfinished?: boolean;
  /** Only roots that have not ended for good. */
  unfinishedRoots?: boolean;
  limit?: number;
}

/** Counts of root runs; a child goes or stays with its root. */
export interface Pruned {
  pruned: number;
  /** Runs that could still resume, which are kept at any age. */
  unfinished: number;
  freed_bytes: number;
}

/**
 * The right to drive one tree. It ends when it is disposed of, and with its process. In a shared
 * journal it can also be lost; from then on it stores nothing, and its methods throw.
 */
export interface Lease extends AsyncDisposable {
  /** In a journal that machines share, the name of this one. */
  readonly machine?: string;
  /** Gives false, and stores nothing, if a sequence or the run key is taken. */
  append(batch: Batch): Awaitable<boolean>;
  /** What has been stored of a run after the event `sequence`, such as someone's decision. */
  rowsAfter(id: string, sequence: number): Awaitable<EventRow[]>;
  /** Who asked to cancel the tree, if anyone did. */
  cancelledBy(): Awaitable<string | undefined>;
  blob(hash: string): Awaitable<Uint8Array | undefined>;
}

/** One workspace's runs. Wherever an `id` is taken, a start of it that no other has will do. */
export interface Journal extends AsyncDisposable {
  /** Takes the tree of this root, which may not exist yet; undefined if it has an owner. */
  own(rootId: string): Awaitable<Lease | undefined>;
  /** The whole ids of a run and of its root; undefined if there is no such run. */
  find(
    by: { id: string } | { runKey: string },
  ): Awaitable<{ id: string; root: string } | undefined>;
  read(id: string, keep?: KeepOutput): Awaitable<StoredTree>;
  /** The bytes that the tree of this root takes, found without reading it. */
  size(rootId: string): Awaitable<{ events: number; blobs: number }>;
  /** Newest trees first, each root before its children. A running run comes as its tree, with no outputs. */
  list(filter: RunFilter): Awaitable<(RunRecord | StoredTree)[]>;
  /** As of one moment. A running run has no sums yet, so it comes as its tree, whatever the filter. */
  usage(filter: UsageFilter): Awaitable<(Spending | StoredTree)[]>;
  /** Keeps a run's verdict, in place of any that it had. */
  judge(id: string, verdict: Verdict): Awaitable<void>;
  /** By the ids of a batch's runs. */
  verdicts(batch: string): Awaitable<Map<string, Verdict>>;
  /** The one with the newest run first. */
  batches(limit: number): Awaitable<BatchLine[]>;
  /**
   * Stores the batch that `change` makes of the tree, with every other writer kept out, its owner
   * too. The batch's rows replace any that have their sequence or a later one. After a lost
   * connection, `change` may be called again. By default its tree has no outputs.
   */
  amend<T>(id: string, change: (tree: StoredTree) => [Batch, T], keep?: KeepOutput): Awaitable<T>;
  /** Notes a request that the tree's owner, or its next one, carries out. The first one stands. */
  requestCancel(rootId: string, by: string): Awaitable<void>;
  blob(hash: string): Awaitable<Uint8Array | undefined>;
  /** A tag that changes whenever any run does, or its owner. With `id`, only for that run's tree. */
  revision(id?: string): Awaitable<string>;
  /** Deletes the trees that had ended by `cutoff`, in Unix milliseconds, and that none goes on from. */
  prune(cutoff: number, options?: { dryRun?: boolean }): Awaitable<Pruned>;
}

/** The error for an id that names no run. */
export function unknownRun(id: string): InputError {
  return new InputError("not_found", `this workspace has no run "${id}"`, {
    hint:
      "`ctx agent history` lists its runs; a run belongs to the workspace and state folder that made it",
  });
}

/** The error for a start of an id that several runs share. */
export function ambiguousRun(id: string): InputError {
  return new InputError("ambiguous", `more than one run's id starts with "${id}"`, {
    hint: "give more of the id",
  });
}
