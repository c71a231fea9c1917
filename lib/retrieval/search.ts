import type { DatabaseSync } from "node:sqlite";
import { allowedChunks, takeCandidates } from "./candidates.ts";
import type { ChunkRow, DocumentRow } from "./documents.ts";
import { fuse } from "./fuse.ts";
import { parseQuery } from "./keyword/query.ts";
import { scoreKeywords } from "./keyword/rank.ts";
import { snippetMaker } from "./keyword/snippet.ts";
import { isoTime } from "./time.ts";
import type { PreparedQuery, SearchResult } from "./types.ts";
import { nearestChunks } from "./vectors/nearest.ts";

/** Runs a query on an open index. */
export function searchIndex(
  db: DatabaseSync,
  indexPath: string,
  query: PreparedQuery,
): SearchResult[] {
  const { mode } = query;
  const allowed = allowedChunks(db, query);
  const parsed = parseQuery(query.query);
  const scores = mode === "semantic" ? undefined : scoreKeywords(db, parsed, allowed);
  const ranked = [...scores?.total ?? []].sort((a, b) => b[1] - a[1]);
  const keyword = takeCandidates(db, ranked, query.keywordCandidates, query);
  const nearest = query.embedding ? nearestChunks(db, indexPath, query.embedding, allowed) : [];
  const vector = takeCandidates(db, nearest, query.vectorCandidates, query);
  const alpha = { keyword: 0, semantic: 1, hybrid: query.alpha }[mode];

  const documentRow = db.prepare("SELECT * FROM documents WHERE doc = ?");
  const chunkRow = db.prepare("SELECT * FROM chunks WHERE chunk = ?");
  const snippetOf = snippetMaker(parsed);
  return fuse(keyword, vector, alpha)
    .map((best) => ({ best, row: documentRow.get(best.doc) as unknown as DocumentRow }))
    .sort((a, b) =>
      b.best.score - a.best.score || b.row.updated_at - a.row.updated_at ||
      (a.row.id < b.row.id ? -1 : 1)
    )
    .slice(0, query.limit)
    .map(({ best, row: { id, title, source, source_id, source_url, updated_at } }) => {
      const { text, start_line, end_line } = chunkRow.get(best.chunk) as unknown as ChunkRow;
      const { score, keyword_score, vector_score, bm25, cosine } = best;
      const result: SearchResult = {
        ...{ id, score, title, source, source_id, updated_at: isoTime(updated_at) },
        ...snippetOf(text),
        ...{ source_url, start_line, end_line, stale: false },
      };
      if (!query.explain) return result;
      const explain = {
        ...{ mode, alpha, keyword_score, vector_score, bm25, cosine },
        terms: bm25 === null ? [] : scores!.termsOf(best.chunk),
        keyword_candidates: keyword.length,
        vector_candidates: vector.length,
      };
      return { ...result, explain };
    });
}
