import type { DatabaseSync } from "node:sqlite";
import type { DocumentRow } from "./documents.ts";
import { GENERATED_MARK } from "./keyword/marks.ts";
import { openPostings } from "./keyword/postings.ts";
import { type KeywordQuery, parseQuery } from "./keyword/query.ts";
import { chunksToSearch, scoreKeywords, termScores } from "./keyword/rank.ts";
import { allowedChunks, Candidates } from "./ranking/candidates.ts";
import { takeDefinitions } from "./ranking/defining.ts";
import { fuse } from "./ranking/fuse.ts";
import { passageMaker } from "./ranking/passages.ts";
import { type KeywordEvidence, weigh } from "./ranking/weigh.ts";
import { isoTime } from "./time.ts";
import type { PreparedQuery, SearchResult } from "./types.ts";
import { nearestChunks } from "./vectors/nearest.ts";

/** Only the first results show further passages, so that the answer stays short. */
const RESULTS_IN_DETAIL = 3;

/** Adds the keyword side to `candidates`. */
function searchKeywords(
  db: DatabaseSync,
  query: KeywordQuery,
  limit: number,
  candidates: Candidates,
  allowed?: ReadonlySet<number>,
): KeywordEvidence {
  const postings = openPostings(db);
  const wanted = chunksToSearch(postings, query, allowed);
  const { matches, total, ranked } = scoreKeywords(postings, query, limit, wanted);
  if (query.symbol) takeDefinitions(db, postings, candidates, query.symbol, total);
  candidates.takeByKeyword(ranked(), total);
  return { query, matches, generated: new Set(postings.chunksWith([GENERATED_MARK])) };
}

/** Runs a query on an open index. */
export function searchIndex(
  db: DatabaseSync,
  indexPath: string,
  query: PreparedQuery,
): SearchResult[] {
  const { mode, limit, embedding } = query;
  const allowed = allowedChunks(db, query);
  const parsed = parseQuery(query.query);
  const candidates = new Candidates(db, query);
  if (embedding) candidates.takeByVector(nearestChunks(db, indexPath, embedding, allowed));
  const evidence = mode === "semantic"
    ? undefined
    : searchKeywords(db, parsed, limit, candidates, allowed);
  const alpha = { keyword: 0, semantic: 1, hybrid: query.alpha }[mode];
  const ranked = weigh(candidates.all, fuse(candidates.all, alpha), evidence).slice(0, limit);
  const scale = Math.max(1, ranked[0]?.score ?? 1);

  const documentRow = db.prepare("SELECT * FROM documents WHERE doc = ?");
  const passagesOf = passageMaker(db, parsed);
  const count = (side: "bm25" | "cosine") =>
    candidates.all.reduce((sum, candidate) => sum + candidate[side].size, 0);
  return ranked.map((document, rank) => {
    const { id, title, source, source_id, source_url, updated_at } = documentRow
      .get(document.candidate.doc) as unknown as DocumentRow;
    const most = rank < RESULTS_IN_DETAIL ? query.chunksPerDocument : 1;
    const [passage, ...other_passages] = passagesOf(document, most);
    const result: SearchResult = {
      ...{ id, score: document.score / scale, title, source, source_id },
      ...{ updated_at: isoTime(updated_at), source_url, ...passage },
      ...other_passages.length > 0 && { other_passages },
      stale: false,
    };
    if (!query.explain) return result;
    const { chunk, match: _match, ...sides } = document.chunks[0]!;
    const explain = {
      ...{ mode, alpha, ...sides, ...document.parts, scale },
      terms: termScores(evidence?.matches ?? [], chunk),
      keyword_candidates: count("bm25"),
      vector_candidates: count("cosine"),
    };
    return { ...result, explain };
  });
}
