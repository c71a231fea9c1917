import type { DatabaseSync } from "node:sqlite";
import { arrayQuery, rows, scalar } from "../open_index.ts";
import type { KeywordQuery } from "./query.ts";

/** The BM25 scores of a query, by chunk. */
export interface KeywordScores {
  total: Map<number, number>;
  /** What each term added to a chunk's total. */
  termsOf(chunk: number): { term: string; score: number }[];
}

/**
 * The weights of the columns title, path, text and parts. FTS5 fixes k1 at 1.2, but it multiplies a
 * term's frequency by these, so 0.6 for the text gives a k1 of 2.
 */
const COLUMN_WEIGHTS = "0.9, 0.9, 0.6, 0.6";

/** Past this many terms that match, a pasted page would cost seconds and rank no better. */
const MAX_TERMS = 96;

function phrase(words: readonly string[]): string {
  return `"${words.join(" ")}"`;
}

/**
 * Swaps FTS5's IDF for Lucene's. FTS5 gives next to nothing for a term that half of the chunks have,
 * which in a small project is most terms.
 */
function idfCorrection(matches: number, chunks: number, ftsRows: number): number {
  const odds = (rows: number) => (rows - matches + 0.5) / (matches + 0.5);
  return Math.log(1 + odds(chunks)) / (odds(ftsRows) > 1 ? Math.log(odds(ftsRows)) : 1e-6);
}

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

/** Scores every `allowed` chunk that matches. Terms are scored one by one, so each has a weight. */
export function scoreKeywords(
  db: DatabaseSync,
  query: KeywordQuery,
  allowed?: ReadonlySet<number>,
): KeywordScores {
  const chunks = scalar(db, "SELECT count(*) FROM chunks");
  const ftsRows = ftsRowCount(db);
  const run = arrayQuery<[chunk: number, score: number]>(
    db,
    `SELECT rowid, -bm25(chunk_words, ${COLUMN_WEIGHTS}) FROM chunk_words(?)`,
  );
  const exact = (query.required.length ? run(query.required.map(phrase).join(" AND ")) : [])
    .map(([chunk]) => chunk).filter((chunk) => allowed?.has(chunk) ?? true);
  const wanted = exact.length ? new Set(exact) : allowed;
  const total = new Map<number, number>();
  const scored: { term: string; found: [number, number][]; factor: number }[] = [];
  for (const { words, weight } of query.terms) {
    const matches = run(phrase(words));
    const found = wanted ? matches.filter(([chunk]) => wanted.has(chunk)) : matches;
    if (found.length === 0) continue;
    const factor = weight * idfCorrection(matches.length, chunks, ftsRows);
    for (const [chunk, score] of found) total.set(chunk, (total.get(chunk) ?? 0) + score * factor);
    if (scored.push({ term: words.join(" "), found, factor }) === MAX_TERMS) break;
  }
  const termsOf = (chunk: number) =>
    scored.flatMap(({ term, found, factor }) => {
      const match = found.find(([id]) => id === chunk);
      return match ? [{ term, score: match[1] * factor }] : [];
    });
  return { total, termsOf };
}
