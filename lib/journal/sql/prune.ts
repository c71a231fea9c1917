import { got, type Steps, stepwise } from "../../base/async.ts";
import type { Pruned } from "../journal.ts";
import type { Queries, Store } from "./store.ts";

/** Trees for each commit, so that a live run never waits long for the journal. */
const BATCH = 100;

/** The roots that had ended by the cutoff, less those that a tree which stays goes on from. */
const ENDED = `FROM runs WHERE key = root AND ended <= ?1 AND key NOT IN (
  WITH RECURSIVE links AS (
    SELECT later.root AS later, earlier.root AS earlier, later.ended
    FROM runs AS later JOIN runs AS earlier ON earlier.id = later.continues
    WHERE later.continues IS NOT NULL
  ), needed (root) AS (
    SELECT earlier FROM links WHERE ended IS NULL OR ended > ?1
    UNION SELECT earlier FROM links JOIN needed ON later = root
  ) SELECT root FROM needed)`;

function* count(db: Queries, from: string, ...values: number[]): Steps<number> {
  const [row] = yield* got(db.query<{ n: number }>(`SELECT count(*) AS n ${from}`, ...values));
  return row!.n;
}

/** Deletes the next trees before the key `before`: newest first, so that none loses its past. */
function* deleteBatch(db: Queries, cutoff: number, before: number): Steps<number[]> {
  const next = `SELECT key ${ENDED} AND key < ?2 ORDER BY key DESC LIMIT ${BATCH}`;
  const keys = (yield* got(db.query<{ key: number }>(next, cutoff, before))).map(({ key }) => key);
  if (keys.length === 0) return keys;
  const theirs = `WHERE root IN (${keys.map((_, at) => `?${at + 1}`)})`;
  for (const table of ["events", "listings", "spending"]) {
    const rows = `DELETE FROM ${table} WHERE run IN (SELECT key FROM runs ${theirs})`;
    yield* got(db.query(rows, ...keys));
  }
  for (const table of ["blob_uses", "runs"]) {
    yield* got(db.query(`DELETE FROM ${table} ${theirs}`, ...keys));
  }
  return keys;
}

function* deleteUnused(db: Queries): Steps<void> {
  const used = {
    blobs: "SELECT hash FROM blob_uses",
    plans: `SELECT ${db.dialect.planHash} FROM runs JOIN events ON run = key AND sequence = 1
      WHERE key = root`,
  };
  for (const [table, hashes] of Object.entries(used)) {
    const unused = `SELECT hash FROM ${table} EXCEPT ${hashes}`;
    yield* got(db.query(`DELETE FROM ${table} WHERE hash IN (${unused})`));
  }
}

/** Deletes the trees that had ended by `cutoff`, and gives their space back. */
export function* prune(store: Store, cutoff: number, dryRun = false): Steps<Pruned> {
  const unfinished = yield* count(store, "FROM runs WHERE key = root AND ended IS NULL");
  if (dryRun) return { pruned: yield* count(store, ENDED, cutoff), unfinished, freed_bytes: 0 };

  const before = yield* got(store.size());
  let pruned = 0;
  for (let last: number | undefined = Number.MAX_SAFE_INTEGER; last !== undefined;) {
    const roots: number[] = yield* got(
      store.write(undefined, (db) => stepwise(deleteBatch(db, cutoff, last!))),
    );
    yield* got(store.reclaim(false));
    pruned += roots.length;
    last = roots.at(-1);
  }
  yield* got(store.write(undefined, (db) => stepwise(deleteUnused(db))));
  yield* got(store.reclaim(true));
  return { pruned, unfinished, freed_bytes: Math.max(0, before - (yield* got(store.size()))) };
}
