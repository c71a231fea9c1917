// Makes text that has left the index leave its bytes too. `secure_delete` overwrites a deleted row,
// but SQLite keeps more: the word lists of FTS5, which only marks a row as deleted; stale copies of
// rows that it once moved between pages; and the write-ahead log. VACUUM would see to the copies,
// but Deno allows it only to a process with every permission.
import type { DatabaseSync } from "node:sqlite";
import { transaction } from "../base/sqlite.ts";
import { scalar } from "./open_index.ts";

/** Rewriting takes about 10 ms for each MB of index. Up to these sizes, all of it is rewritten. */
const REWRITE_BYTES = { edit: 2_000_000, removal: 32_000_000 };
/** Several pages, since a row that is moved leaves its copy a page or two away. */
const NEARBY_BYTES = 100_000;

const WITH_TEXT = ["chunks", "documents", "chunk_words_data", "chunk_words_idx"];

/** Deletes and inserts rows again, so that the pages that held them are freed and overwritten. */
function rewrite(db: DatabaseSync, table: string, where = ""): void {
  db.exec(`CREATE TEMP TABLE kept AS SELECT * FROM ${table} ${where}; DELETE FROM ${table} ${where};
    INSERT INTO ${table} SELECT * FROM kept; DROP TABLE kept`);
}

function mergeWordLists(db: DatabaseSync): void {
  db.exec("INSERT INTO chunk_words (chunk_words) VALUES ('optimize')");
}

function rewriteAll(db: DatabaseSync): void {
  mergeWordLists(db);
  // FTS5 guards its own tables against changes, and these leave every row as it was.
  // Deno has this method, and its type definitions do not.
  const guard = db as unknown as { enableDefensive(on: boolean): void };
  guard.enableDefensive(false);
  try {
    for (const table of WITH_TEXT) rewrite(db, table);
  } finally {
    guard.enableDefensive(true);
  }
}

/** Rewrites the chunks on either side of the deleted ones. */
function rewriteAround(db: DatabaseSync, deleted: readonly number[]): void {
  const [below, above] = ["< ? ORDER BY 1 DESC", "> ? ORDER BY 1"].map((side) => {
    const rows = db.prepare(
      `SELECT chunk, octet_length(text) AS size FROM chunks WHERE chunk ${side}`,
    );
    return (from: number) => {
      let [edge, bytes] = [from, 0];
      for (const { chunk, size } of rows.iterate(from)) {
        edge = Number(chunk);
        if ((bytes += Number(size) + 20) > NEARBY_BYTES) break;
      }
      return edge;
    };
  });
  const ids = deleted.toSorted((a, b) => a - b);
  for (let at = 0; at < ids.length;) {
    const from = below!(ids[at]!);
    let to = ids[at]!;
    while (ids[at]! <= to) {
      while (ids[at]! <= to) at++;
      to = above!(ids[at - 1]!);
    }
    rewrite(db, "chunks", `WHERE chunk BETWEEN ${from} AND ${to}`);
  }
}

/**
 * Erases what is left of the `deleted` chunks. Call it in the transaction that deleted them, so
 * that no crash comes between. In all but a small index, an edit's old words wait for a removal.
 */
export function erase(
  db: DatabaseSync,
  deleted: readonly number[],
  cause: "edit" | "removal",
): void {
  if (deleted.length === 0) return;
  const bytes = scalar(
    db,
    "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size",
  );
  if (bytes <= REWRITE_BYTES[cause]) return rewriteAll(db);
  if (cause === "edit") return;
  mergeWordLists(db);
  rewriteAround(db, deleted);
}

/** Empties the log, unless a reader still needs it. Then the last connection to close does. */
export function eraseLog(db: DatabaseSync): void {
  const patience = scalar(db, "PRAGMA busy_timeout");
  db.exec(`PRAGMA busy_timeout = 200; PRAGMA wal_checkpoint(TRUNCATE);
    PRAGMA busy_timeout = ${patience}`);
}

/** Format 1 erased nothing, not even free pages. This does, once its upgrade (upgrade.ts) is through. */
export function eraseFormat1Leftovers(db: DatabaseSync): void {
  if (!scalar(db, "SELECT count(*) FROM unmarked WHERE up_to = 0")) return;
  transaction(db, () => {
    rewriteAll(db);
    db.exec("CREATE TABLE filler (zeros)");
    const fill = db.prepare("INSERT INTO filler VALUES (zeroblob(200000))");
    while (scalar(db, "PRAGMA freelist_count") > 0) fill.run();
    db.exec("DROP TABLE filler; DELETE FROM unmarked");
  });
  eraseLog(db);
}
