import { bestFirst } from "../best_first.ts";
import { nameMark, wordMark } from "./marks.ts";
import type { Postings } from "./postings.ts";
import type { KeywordQuery, Term } from "./query.ts";

/** A term of the query, and where it occurs. */
export interface Match {
  term: Term;
  /** Its weight times its rarity. */
  worth: number;
  /** In rising order. */
  chunks: number[];
  /** What it adds to each of `chunks`. */
  scores: Float64Array;
}

/** The BM25 scores of a query. */
export interface KeywordScores {
  matches: readonly Match[];
  /** By the chunk's id; 0 or absent where nothing matches. */
  total: Float64Array;
  /** The chunks that match, best first. */
  ranked(): Iterable<number>;
}

/** Past this many terms that match, a pasted page would cost seconds and rank no better. */
const MAX_TERMS = 400;
/** How many chunks, at least, have their words counted. */
const SHORTLIST = 1500;
/** What a term's frequency is taken to be until it is counted: one mention in a long chunk. */
const ONE_MENTION = 0.5;

/** The position of the first of `sorted` that is at least `value`. */
export function firstFrom(sorted: readonly number[], value: number): number {
  let [low, high] = [0, sorted.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (sorted[middle]! < value) low = middle + 1;
    else high = middle;
  }
  return low;
}

function indexedWords({ words, defined }: Term): string[] {
  return defined ? words.map(defined === "name" ? nameMark : wordMark) : words;
}

/** A match, and how many chunks have its term before any filter. */
type Listed = Match & { everywhere: number };

function listMatches(postings: Postings, terms: readonly Term[], wanted?: ReadonlySet<number>) {
  const matches: Listed[] = [];
  for (const term of terms) {
    const all = postings.chunksWith(indexedWords(term));
    const chunks = wanted ? all.filter((chunk) => wanted.has(chunk)) : all;
    if (chunks.length === 0) continue;
    const worth = term.weight * postings.rarity(all.length);
    const scores = new Float64Array(chunks.length).fill(worth * ONE_MENTION);
    if (matches.push({ term, worth, chunks, scores, everywhere: all.length }) === MAX_TERMS) break;
  }
  return matches;
}

function sum(matches: readonly Match[]): KeywordScores {
  const total = new Float64Array(Math.max(0, ...matches.map(({ chunks }) => chunks.at(-1)!)) + 1);
  const found: number[] = [];
  for (const { chunks, scores } of matches) {
    for (let i = 0; i < chunks.length; i++) {
      const chunk = chunks[i]!;
      if (total[chunk] === 0) found.push(chunk);
      total[chunk]! += scores[i]!;
    }
  }
  function* ranked() {
    const totals = new Float64Array(found.length);
    for (let i = 0; i < found.length; i++) totals[i] = total[found[i]!]!;
    for (const at of bestFirst(totals)) yield found[at]!;
  }
  return { matches, total, ranked };
}

/** The chunks that the query may find: those `allowed`, with its quoted phrases if any has them. */
export function chunksToSearch(
  postings: Postings,
  { required }: KeywordQuery,
  allowed?: ReadonlySet<number>,
): ReadonlySet<number> | undefined {
  const exact = (required.length ? postings.chunksWith(...required) : [])
    .filter((chunk) => allowed?.has(chunk) ?? true);
  return exact.length ? new Set(exact) : allowed;
}

/**
 * Scores the `wanted` chunks (all, when absent) in two steps. Each is first scored by which terms it
 * has. Only the best of them, with all that tie, then have their words counted.
 */
export function scoreKeywords(
  postings: Postings,
  query: KeywordQuery,
  limit: number,
  wanted?: ReadonlySet<number>,
): KeywordScores {
  const matches = listMatches(postings, query.terms, wanted);
  const rough = sum(matches);
  let [left, bar] = [Math.max(SHORTLIST, limit * 20), 0];
  for (const chunk of rough.ranked()) {
    if (--left > 0) continue;
    bar = rough.total[chunk]!;
    break;
  }
  for (const { term, worth, chunks, scores, everywhere } of matches) {
    const listed = chunks.filter((chunk) => rough.total[chunk]! >= bar);
    if (listed.length === 0) continue;
    const only = listed.length < everywhere ? listed : undefined;
    let at = 0;
    for (const row of postings.frequencies(indexedWords(term), everywhere, only)) {
      while (chunks[at]! < row[0]) at++;
      scores[at] = worth * row[1];
    }
  }
  return sum(matches);
}

/** What each term added to a chunk's total. */
export function termScores(matches: readonly Match[], chunk: number) {
  return matches.flatMap(({ term: { words, defined }, chunks, scores }) => {
    const at = firstFrom(chunks, chunk);
    if (chunks[at] !== chunk) return [];
    return [{ term: words.join(" "), score: scores[at]!, ...defined && { defined } }];
  });
}
