// What FTS5 is asked. Listing the chunks that have a phrase costs a fifteenth of scoring them.
import type { DatabaseSync } from "node:sqlite";
import { arrayQuery, rows, scalar } from "../open_index.ts";

/**
 * The weights of the columns title, path, text and parts. FTS5 fixes k1 at 1.2, but it multiplies a
 * term's frequency by these, so 0.6 for the text gives a k1 of 2.
 */
const COLUMN_WEIGHTS = "0.9, 0.9, 0.6, 0.6";

/**
 * The row count behind FTS5's IDF, which a contentless table does not lower on a delete. It is the
 * first varint of the "averages record", whose format SQLite's FTS5 manual gives.
 */
function ftsRowCount(db: DatabaseSync): number {
  const [record] = rows<{ block: Uint8Array }>(
    db,
    "SELECT block FROM chunk_words_data WHERE id = 1",
  );
  let count = 0;
  for (const byte of record?.block ?? []) {
    count = count * 128 + (byte & 0x7f);
    if (byte < 0x80) break;
  }
  return count;
}

/** The full-text index, for the span of one query. */
export interface Postings {
  /** The chunks that have all of these phrases, in rising order. */
  chunksWith(...phrases: (readonly string[])[]): number[];
  /** The IDF of a phrase that so many chunks have. */
  rarity(matches: number): number;
  /** BM25's share for how often a phrase occurs, from 0 to 2.2, in `only` or in all of its chunks. */
  frequencies(
    words: readonly string[],
    matches: number,
    only?: readonly number[],
  ): [chunk: number, frequency: number][];
}

export function openPostings(db: DatabaseSync): Postings {
  const [chunks, ftsRows] = [scalar(db, "SELECT count(*) FROM chunks"), ftsRowCount(db)];
  const odds = (matches: number, rows: number) => (rows - matches + 0.5) / (matches + 0.5);
  const phrase = (words: readonly string[]) => `"${words.join(" ")}"`;
  const list = arrayQuery<[string]>(db, "SELECT json_group_array(rowid) FROM chunk_words(?)");
  // The plus keeps the list from FTS5, which would start the query anew for each of its chunks.
  const score = arrayQuery<[number, number]>(
    db,
    `SELECT rowid, -bm25(chunk_words, ${COLUMN_WEIGHTS}) / ?2 FROM chunk_words(?1)
      WHERE ?3 IS NULL OR +rowid IN (SELECT value FROM json_each(?3))`,
  );
  return {
    chunksWith: (...phrases) => JSON.parse(list(phrases.map(phrase).join(" AND "))[0]![0]),
    // Lucene's inverse document frequency. FTS5's own is next to nothing for a term that half of
    // the chunks have, which in a small project is most terms, so `frequencies` divides it out.
    rarity: (matches) => Math.log(1 + odds(matches, chunks)),
    frequencies(words, matches, only) {
      const ftsRarity = odds(matches, ftsRows) > 1 ? Math.log(odds(matches, ftsRows)) : 1e-6;
      return score(phrase(words), ftsRarity, only ? JSON.stringify(only) : null);
    },
  };
}
