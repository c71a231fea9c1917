// What differs between SQLite and PostgreSQL. Every query in this folder runs on both, so it is
// written in what they share, with `?1`, `?2`... for its values, of which it must use each.
import type { Awaitable } from "../../base/async.ts";
import type { Lease } from "../journal.ts";

export type Value = string | number | Uint8Array | null;
export type Statement = [sql: string, ...values: Value[]];

/** The pieces of SQL that the two have no common spelling for. */
export interface Dialect {
  /** The key for a new run, above all others. */
  nextKey: string;
  /** The function that gives where in a text another one starts, or 0. */
  position: string;
  /** The hash of the plan that a first event's `data` names. */
  planHash: string;
  /** Whether a listing's `verdict` says that it passed. */
  passed: string;
  /** A query for a `tag` that changes with every event. */
  lastChange: string;
}

export interface Queries {
  readonly dialect: Dialect;
  query<Row>(sql: string, ...values: Value[]): Awaitable<Row[]>;
}

/** A database with one workspace's tables. A transaction's `body` may run more than once. */
export interface Store extends Queries, AsyncDisposable {
  /** Runs `body` on the database as it is now, holding up no writer. */
  snapshot<T>(body: (db: Queries) => Awaitable<T>): Awaitable<T>;
  /** Runs `body` as one durable commit, with the other writers of a tree, or of all, kept out. */
  write<T>(rootId: string | undefined, body: (db: Queries) => Awaitable<T>): Awaitable<T>;
  /** Runs a statement that changes rows, in a commit that it may share with the leases' writes. */
  update?(...statement: Statement): Awaitable<unknown>;
  own(rootId: string): Awaitable<Lease | undefined>;
  /** Those of these trees that have an owner. In a transaction, pass its `db`. */
  owned(rootIds: readonly string[], db?: Queries): Awaitable<string[]>;
  /** How many bytes it takes up. */
  size(): Awaitable<number>;
  /** Frees the space of deleted rows: what is quick to free, or with `fully` all that it can. */
  reclaim(fully: boolean): Awaitable<void>;
}

/** The key of the run whose id is the statement's first value. */
export const KEY = "(SELECT key FROM runs WHERE id = ?1)";
