import { statIfPresent } from "../../base/files.ts";
import type { Pruned } from "../journal.ts";
import type { Connection } from "./connection.ts";

/** Trees for each commit, so that a live run never waits long for the journal. */
const BATCH = 100;

const ENDED = "FROM runs WHERE key = root AND ended <= ?";

function diskUse({ path }: Connection): number {
  return (statIfPresent(path)?.size ?? 0) + (statIfPresent(`${path}-wal`)?.size ?? 0);
}

/** Deletes the next trees after the key `after`, and gives their keys. */
function deleteBatch(db: Connection, cutoff: number, after: number): number[] {
  const next = `SELECT key ${ENDED} AND key > ? ORDER BY key LIMIT ${BATCH}`;
  return db.query<{ key: number }>(next, cutoff, after).map(({ key }) => {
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
  for (let after: number | undefined = 0; after !== undefined;) {
    const roots: number[] = db.write(() => deleteBatch(db, cutoff, after!));
    db.query("PRAGMA incremental_vacuum");
    pruned += roots.length;
    after = roots.at(-1);
  }
  db.query("DELETE FROM blobs WHERE hash NOT IN (SELECT hash FROM blob_uses)");
  db.query(`DELETE FROM plans WHERE hash NOT IN
    (SELECT data ->> 'plan' FROM runs JOIN events ON run = key AND sequence = 1 WHERE key = root)`);
  db.query("PRAGMA incremental_vacuum");
  db.query("PRAGMA wal_checkpoint(TRUNCATE)");
  return { pruned, unfinished, freed_bytes: Math.max(0, before - diskUse(db)) };
}
