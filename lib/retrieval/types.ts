import type { JsonObject } from "../base/json.ts";
import type { Role } from "./code/roles.ts";

/** How a query is matched: by its words, by its meaning, or by a mix of both. */
export type SearchMode = "keyword" | "semantic" | "hybrid";

/** A search as a user, a model or a script asks for it. */
export interface SearchRequest {
  query: string;
  /** `keyword` by default. */
  mode?: SearchMode;
  /** `[retrieval] final_limit` by default. */
  limit?: number;
  /** Each is `TYPE:NAME` or `TYPE`. Absent means every source; an empty list matches nothing. */
  sources?: readonly string[];
  /** Only documents updated on or after this ISO 8601 date or time. */
  since?: string;
  explain?: boolean;
}

/** A checked request with all that it takes to run it, as plain data that can go to a Worker. */
export interface PreparedQuery {
  query: string;
  mode: SearchMode;
  limit: number;
  sources?: readonly string[];
  /** Unix seconds. */
  since?: number;
  explain: boolean;
  alpha: number;
  keywordCandidates: number;
  vectorCandidates: number;
  chunksPerDocument: number;
  /** The query's unit vector and the model that made it, unless the mode is `keyword`. */
  embedding?: { model: string; vector: Float32Array };
}

/**
 * How a score came about: `((match + support) * role_factor * name_factor + definition) / scale`,
 * where `match` is the passage's `(1 - alpha) * keyword_score + alpha * vector_score`.
 */
export interface Explanation {
  mode: SearchMode;
  /** The weight of the vector score: 0 in keyword mode, 1 in semantic mode. */
  alpha: number;
  keyword_score: number;
  vector_score: number;
  /** The scores before scaling; null when the chunk was no candidate on that side. */
  bm25: number | null;
  cosine: number | null;
  /**
   * The words and phrases that the chunk matched, with what each added to `bm25`. With `defined`, the
   * chunk defines that name, or a name with that word in it.
   */
  terms: { term: string; score: number; defined?: "name" | "word" }[];
  /** What matches in the rest of the file added. */
  support: number;
  /** What the file is for, and what that made of its score. */
  role: Role;
  role_factor: number;
  /** Above 1 when the query has words of the file's name or folders. */
  name_factor: number;
  /** Above 0 when the query is a symbol that this passage defines. */
  definition: number;
  /** Keeps the best result's score within 1. */
  scale: number;
  keyword_candidates: number;
  vector_candidates: number;
}

/** A chunk of a document, shown by its best stretch. */
export interface Passage {
  snippet: string;
  /** Where the query's words stand in `snippet`: `[start, end)` in UTF-16 units. */
  highlights: [number, number][];
  /** The lines of the document's body that the chunk spans, counted from 1. */
  start_line: number;
  end_line: number;
  /** The line that `snippet` is about: the definition of a name in the query, or the best match. */
  line: number;
}

/** One document that matches, shown by its best passage. */
export interface SearchResult extends Passage {
  /** A UUID that is stable across syncs. */
  id: string;
  /** From 0 to 1, relative to the other results of this query. */
  score: number;
  title: string;
  source: string;
  /** The path under the connector's root. */
  source_id: string;
  updated_at: string;
  source_url: string | null;
  /** Further passages that match nearly as well, best first. Absent when there are none. */
  other_passages?: Passage[];
  /** Whether the file has changed or vanished since it was indexed. */
  stale: boolean;
  explain?: Explanation;
}

/** An indexed document. */
export interface Document {
  id: string;
  source: string;
  source_id: string;
  source_url: string | null;
  title: string;
  author: string | null;
  created_at: string;
  updated_at: string;
  content_type: string;
  body: string;
  metadata: JsonObject;
  chunks: { index: number; text: string; start_line: number; end_line: number }[];
}
