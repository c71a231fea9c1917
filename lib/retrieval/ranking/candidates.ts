import type { DatabaseSync } from "node:sqlite";
import { rows } from "../open_index.ts";
import { selects } from "../source_filter.ts";
import type { PreparedQuery } from "../types.ts";

/** A document in the running. Its chunks have the ids from `first` to `last`. */
export interface Candidate {
  doc: number;
  id: string;
  source_id: string;
  updated_at: number;
  first: number;
  last: number;
  /** Its best chunks on each side, best first, with their unscaled scores. */
  bm25: Map<number, number>;
  cosine: Map<number, number>;
  /** Those of its chunks that define the symbol that was asked for. */
  defining: number[];
  /** Whether one of them spells it exactly as it was typed. */
  isExact: boolean;
}

/** The chunks that the query's filters let through; undefined when that is all of them. */
export function allowedChunks(db: DatabaseSync, query: PreparedQuery): Set<number> | undefined {
  const all = rows<{ name: string }>(db, "SELECT name FROM sources").map(({ name }) => name);
  const wanted = all.filter((name) => selects(query.sources, name));
  if (wanted.length === all.length && query.since === undefined) return;
  // One JSON text crosses from SQLite much faster than a row for each chunk.
  const [found] = rows<{ chunks: string }>(
    db,
    `SELECT json_group_array(chunk) AS chunks FROM documents JOIN chunks USING (doc)
      WHERE source IN (SELECT value FROM json_each(?)) AND updated_at >= ?`,
    JSON.stringify(wanted),
    query.since ?? Number.MIN_SAFE_INTEGER,
  );
  return new Set(JSON.parse(found!.chunks));
}

/** The documents that either side of a search has put forward. */
export class Candidates {
  readonly all: Candidate[] = [];
  readonly #byDoc = new Map<number, Candidate>();
  readonly #owner;
  readonly #describe;
  readonly #query: PreparedQuery;

  constructor(db: DatabaseSync, query: PreparedQuery) {
    this.#query = query;
    this.#owner = db.prepare("SELECT doc FROM chunks WHERE chunk = ?");
    this.#describe = db.prepare(`SELECT doc, id, source_id, updated_at,
      (SELECT min(chunk) FROM chunks WHERE doc = ?1) AS first,
      (SELECT max(chunk) FROM chunks WHERE doc = ?1) AS last FROM documents WHERE doc = ?1`);
  }

  /** The document of a chunk, which is in the running from now on. */
  of(chunk: number): Candidate {
    const doc = this.#owner.get(chunk)!.doc as number;
    if (!this.#byDoc.has(doc)) {
      const blank = { bm25: new Map(), cosine: new Map(), defining: [], isExact: false };
      const candidate = { ...this.#describe.get(doc), ...blank } as unknown as Candidate;
      this.#byDoc.set(doc, candidate);
      this.all.push(candidate);
    }
    return this.#byDoc.get(doc)!;
  }

  /** Takes the documents of the best chunks by keyword, and gives every candidate its best chunks. */
  takeByKeyword(ranked: Iterable<number>, total: Float64Array): void {
    const { keywordCandidates, limit, chunksPerDocument } = this.#query;
    const isTaken = new Uint8Array(total.length);
    let left = Math.max(keywordCandidates, limit);
    for (const chunk of ranked) {
      if (isTaken[chunk]) continue;
      const { first, last } = this.of(chunk);
      isTaken.fill(1, first, last + 1);
      if (--left === 0) break;
    }
    for (const { first, last, bm25, defining } of this.all) {
      const found: number[] = [];
      for (let chunk = first; chunk <= last; chunk++) if (total[chunk]) found.push(chunk);
      found.sort((a, b) => total[b]! - total[a]!);
      for (const chunk of [...found.slice(0, chunksPerDocument), ...defining]) {
        bm25.set(chunk, total[chunk]!);
      }
    }
  }

  /**
   * Takes from `nearest` (chunk and cosine, best first) until there are enough chunks, and enough
   * documents to fill the results. One long document gets only its share, so it crowds out no other.
   */
  takeByVector(nearest: Iterable<readonly [number, number]>): void {
    const { vectorCandidates, limit, chunksPerDocument } = this.#query;
    let [chunks, documents] = [0, 0];
    for (const [chunk, score] of nearest) {
      const { cosine } = this.of(chunk);
      if (cosine.size >= chunksPerDocument) continue;
      if (cosine.set(chunk, score).size === 1) documents++;
      if (++chunks >= vectorCandidates && documents >= limit) break;
    }
  }
}
