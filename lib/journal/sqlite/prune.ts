import { statIfPresent } from "../../base/files.ts";
import type { Pruned } from "../journal.ts";
import type { Connection } from "./connection.ts";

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

function diskUse({ path }: Connection): number {
  return (statIfPresent(path)?.size ?? 0) + (statIfPresent(`${path}-wal`)?.size ?? 0);
}

/** Deletes the next trees before the key `before`: newest first, so that none loses its past. */
function deleteBatch(db: Connection, cutoff: number, before: number): number[] {
  const next = `SELECT key ${ENDED} AND key < ?2 ORDER BY key DESC LIMIT ${BATCH}`;
  return db.query<{ key: number }>(next, cutoff, before).map(({ key }) => {
    for (const table of ["events", "listings", "spending"]) {
      db.query(`DELETE FROM ${table} WHERE run IN (SELECT key FROM runs WHERE root = ?)`, key);
    }
    db.query("DELETE FROM blob_uses WHERE root = ?", key);
    db.query("DELETE FROM runs WHERE root = ?", key);
    return key;
  });
}

/** Deletes the trees that had ended by `cutoff`, and gives their space back to the disk. */
export function prune(db: Connection, cutoff: number, dryRun = false): Pruned {
  const unfinished = db.value<number>(
    "SELECT count(*) FROM runs WHERE key = root AND ended IS NULL",
  )!;
  if (dryRun) {
    return { pruned: db.value(`SELECT count(*) ${ENDED}`, cutoff)!, unfinished, freed_bytes: 0 };
  }

  const before = diskUse(db);
  let pruned = 0;
  for (let last: number | undefined = Number.MAX_SAFE_INTEGER; last !== undefined;) {
    const roots: number[] = db.write(() => deleteBatch(db, cutoff, last!));
    db.query("PRAGMA incremental_vacuum");
    pruned += roots.length;
    last = roots.at(-1);
  }
  db.query("DELETE FROM blobs WHERE hash NOT IN (SELECT hash FROM blob_uses)");
  db.query(`DELETE FROM plans WHERE hash NOT IN
    (SELECT data ->> 'plan' FROM runs JOIN events ON run = key AND sequence = 1 WHERE key = root)`);
  db.query("PRAGMA incremental_vacuum");
  db.query("PRAGMA wal_checkpoint(TRUNCATE)");
  return { pruned, unfinished, freed_bytes: Math.max(0, before - diskUse(db)) };
}
