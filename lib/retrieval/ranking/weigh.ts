// From the scores of chunks to the order of documents.
import { pathMatch } from "../code/file_names.ts";
import { asksFor, type Role, roleOf } from "../code/roles.ts";
import type { KeywordQuery } from "../keyword/query.ts";
import { firstFrom, type Match } from "../keyword/rank.ts";
import type { Explanation } from "../types.ts";
import type { Candidate } from "./candidates.ts";
import type { Fused, Fusion } from "./fuse.ts";

/** A document with its score, the parts of that score, and its chunks in the order to show them. */
export interface Weighed {
  candidate: Candidate;
  chunks: Fused[];
  score: number;
  parts: Pick<Explanation, "support" | "role" | "role_factor" | "name_factor" | "definition">;
}

/** What a search knows of its keywords. */
export interface KeywordEvidence {
  query: KeywordQuery;
  matches: readonly Match[];
  /** The first chunks of the files that say that they are generated. */
  generated: ReadonlySet<number>;
}

/** Tests, examples and changelogs repeat the words of the code that a question is about. */
const ROLE_FACTORS: Record<Role, number> = {
  source: 1,
  declaration: 0.75,
  doc: 0.75,
  config: 0.5,
  test: 0.5,
  example: 0.5,
  data: 0.5,
  changelog: 0.3,
  vendored: 0.3,
  generated: 0.3,
};
const ASKED_FOR_FACTOR = 1.25;
/** For a file whose whole name is in the query, and for one in a folder that the query names. */
const [NAME_GAIN, FOLDER_GAIN] = [0.5, 0.2];
/** The shares of a file's second and third chunk, and of the terms that it has anywhere. */
const [SECOND, THIRD, SPREAD] = [0.3, 0.2, 0.2];

/** What the rest of a file adds, in BM25. Code spreads one topic over many functions. */
function supportOf({ bm25, first, last }: Candidate, { query, matches }: KeywordEvidence): number {
  const [best = 0, second = 0, third = 0] = bm25.values();
  // Any large file has most words of a pasted page somewhere.
  if (query.isLong) return SECOND * second + THIRD * third;
  let spread = -best;
  for (const { term, worth, chunks, scores } of matches) {
    let most = 0;
    for (let at = firstFrom(chunks, first); chunks[at]! <= last; at++) {
      most = Math.max(most, scores[at]!);
    }
    if (most > 0) spread += most + (term.defined || term.words.length > 1 ? 0 : worth);
  }
  return SECOND * second + THIRD * third + SPREAD * Math.max(0, spread);
}

function roleFactor(role: Role, { isLong, headline }: KeywordQuery): number {
  return !isLong && asksFor(headline, role) ? ASKED_FOR_FACTOR : ROLE_FACTORS[role];
}

function nameFactor(path: string, { stems }: KeywordQuery): number {
  const { nameShare, inFolder } = pathMatch(path, stems);
  return (1 + NAME_GAIN * nameShare ** 2) * (inFolder ? 1 + FOLDER_GAIN : 1);
}

/**
 * Scores each candidate as `(match + support) * role_factor * name_factor + definition`. Roles and
 * support count only where source code is among the candidates, and nothing but the match counts
 * without `evidence`, in a search by meaning alone.
 */
export function weigh(
  candidates: readonly Candidate[],
  fusion: Fusion,
  evidence?: KeywordEvidence,
): Weighed[] {
  const roles = candidates.map(({ source_id, first }) =>
    evidence?.generated.has(first) ? "generated" : roleOf(source_id)
  );
  const amongCode = roles.includes("source") ? evidence : undefined;
  const weighed = candidates.map((candidate, i): Weighed => {
    const chunks = fusion.chunksOf(candidate);
    const role = roles[i]!;
    const support = amongCode ? supportOf(candidate, amongCode) * fusion.perBm25 : 0;
    const role_factor = amongCode ? roleFactor(role, amongCode.query) : 1;
    const name_factor = evidence ? nameFactor(candidate.source_id, evidence.query) : 1;
    const defines = ({ chunk }: Fused) => Number(candidate.defining.includes(chunk));
    chunks.sort((a, b) => defines(b) - defines(a));
    const score = (chunks[0]!.match + support) * role_factor * name_factor;
    const parts = { support, role, role_factor, name_factor, definition: 0 };
    return { candidate, chunks, score, parts };
  });
  // A definition goes above every mention, and the exact spelling above another.
  const step = weighed.reduce((most, { score }) => Math.max(most, score), 0);
  for (const entry of weighed) {
    const { candidate: { defining, isExact }, parts } = entry;
    const steps = isExact ? 2 : Number(defining.length > 0 && parts.role === "source");
    entry.score += parts.definition = steps * step;
  }
  return weighed.sort((a, b) =>
    b.score - a.score || b.candidate.updated_at - a.candidate.updated_at ||
    (a.candidate.id < b.candidate.id ? -1 : 1)
  );
}
