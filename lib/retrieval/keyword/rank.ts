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
const SHORTLIST = 1000;
/** What a term's frequency is taken to be until it is counted: one mention in a long chunk. */
const ONE_MENTION = 0.5;
/**
 * What is in this many chunks costs the most and adds the least. A pair of such words is not counted.
 * In a pasted page it is left out, and such a word is not counted.
 */
const [COMMON_PAIR, COMMON_IN_PAGE] = [20_000, 5000];
/** The frequency of a term that is not counted. */
const USUAL_FREQUENCY = 0.9;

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

/** A match, how many chunks have its term before any filter, and whether to count it in them. */
type Listed = Match & { everywhere: number; isCounted: boolean };

function listMatches(postings: Postings, query: KeywordQuery, wanted?: ReadonlySet<number>) {
  const matches: Listed[] = [];
  const chunksByWord = new Map<string, number>();
  for (const term of query.terms) {
    const words = indexedWords(term);
    const isCommonPair = term.isPair &&
      words.reduce((sum, word) => sum + (chunksByWord.get(word) ?? 0), 0) > COMMON_PAIR;
    if (isCommonPair && query.isLong) continue;
    const all = postings.chunksWith(words);
    const everywhere = all.length;
    if (words.length === 1) chunksByWord.set(words[0]!, everywhere);
    const chunks = wanted ? all.filter((chunk) => wanted.has(chunk)) : all;
    if (chunks.length === 0) continue;
    const isCounted = !isCommonPair &&
      !(query.isLong && everywhere > COMMON_IN_PAGE);
    const worth = term.weight * postings.rarity(everywhere);
    const scores = new Float64Array(chunks.length)
      .fill(worth * (isCounted ? ONE_MENTION : USUAL_FREQUENCY));
    if (matches.push({ term, worth, chunks, scores, everywhere, isCounted }) === MAX_TERMS) break;
  }
  return matches;
}

/** Each chunk's total, and the chunks that have one. */
function sum(matches: readonly Match[]): { total: Float64Array; found: Int32Array } {
  const total = new Float64Array(Math.max(0, ...matches.map(({ chunks }) => chunks.at(-1)!)) + 1);
  const found = new Int32Array(total.length);
  let count = 0;
  for (const { chunks, scores } of matches) {
    for (let i = 0; i < chunks.length; i++) {
      const chunk = chunks[i]!;
      if (total[chunk] === 0) found[count++] = chunk;
      total[chunk]! += scores[i]!;
    }
  }
  return { total, found: found.subarray(0, count) };
}

function* byTotal(chunks: Int32Array, total: Float64Array): Generator<number> {
  const totals = new Float64Array(chunks.length);
  for (let i = 0; i < chunks.length; i++) totals[i] = total[chunks[i]!]!;
  for (const at of bestFirst(totals)) yield chunks[at]!;
}

/** Flags the `size` best chunks, and all that tie with the last. */
function shortlist(found: Int32Array, total: Float64Array, size: number): Uint8Array {
  const isListed = new Uint8Array(total.length);
  let bar = 0;
  for (const chunk of found.length > size ? byTotal(found, total) : []) {
    bar = total[chunk]!;
    if (--size === 0) break;
  }
  for (let i = 0; i < found.length; i++) if (total[found[i]!]! >= bar) isListed[found[i]!] = 1;
  return isListed;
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
  const matches = listMatches(postings, query, wanted);
  const { total, found } = sum(matches);
  const isListed = shortlist(found, total, Math.max(SHORTLIST, limit * 20));
  for (const { term, worth, chunks, scores, everywhere, isCounted } of matches) {
    const listed = isCounted ? chunks.filter((chunk) => isListed[chunk]) : [];
    if (listed.length === 0) continue;
    const only = listed.length < everywhere ? listed : undefined;
    let at = 0;
    for (const row of postings.frequencies(indexedWords(term), everywhere, only)) {
      while (chunks[at]! < row[0]) at++;
      total[row[0]]! += worth * row[1] - scores[at]!;
      scores[at] = worth * row[1];
    }
  }
  return { matches, total, ranked: () => byTotal(found, total) };
}

/** What each term added to a chunk's total. */
export function termScores(matches: readonly Match[], chunk: number) {
  return matches.flatMap(({ term: { words, defined }, chunks, scores }) => {
    const at = firstFrom(chunks, chunk);
    if (chunks[at] !== chunk) return [];
    return [{ term: words.join(" "), score: scores[at]!, ...defined && { defined } }];
  });
}
