import type { Candidate } from "./candidates.ts";

/** A chunk, with both sides of its score. */
export interface Fused {
  chunk: number;
  /** `(1 - alpha) * keyword_score + alpha * vector_score`. */
  match: number;
  keyword_score: number;
  vector_score: number;
  bm25: number | null;
  cosine: number | null;
}

/** Both sides of a search on one scale. */
export interface Fusion {
  /** What a point of BM25 is worth in `match`. */
  perBm25: number;
  /** A candidate's chunks, best first. */
  chunksOf(candidate: Candidate): Fused[];
}

function extremes(scores: readonly Map<number, number>[]): [worst: number, best: number] {
  const all = scores.flatMap((byChunk) => [...byChunk.values()]).sort((a, b) => a - b);
  return [all[0] ?? 0, all.at(-1) ?? 0];
}

/**
 * Scales both sides to 0..1 and mixes them. BM25 is scaled from zero, which means no match. Cosines
 * have no such floor, since a model may put unrelated texts at 0.7, so they are scaled from the worst
 * candidate.
 */
export function fuse(candidates: readonly Candidate[], alpha: number): Fusion {
  const bestBm25 = extremes(candidates.map(({ bm25 }) => bm25))[1] || 1;
  const [worst, best] = extremes(candidates.map(({ cosine }) => cosine));
  const scaled = (cosine: number) => best > worst ? (cosine - worst) / (best - worst) : 1;
  const fused = (candidate: Candidate, chunk: number): Fused => {
    const [bm25 = null, cosine = null] = [candidate.bm25.get(chunk), candidate.cosine.get(chunk)];
    const keyword_score = (bm25 ?? 0) / bestBm25;
    const vector_score = cosine === null ? 0 : scaled(cosine);
    const match = (1 - alpha) * keyword_score + alpha * vector_score;
    return { chunk, match, keyword_score, vector_score, bm25, cosine };
  };
  return {
    perBm25: (1 - alpha) / bestBm25,
    chunksOf: (candidate) =>
      [...new Set([...candidate.bm25.keys(), ...candidate.cosine.keys()])]
        .map((chunk) => fused(candidate, chunk)).sort((a, b) => b.match - a.match),
  };
}
