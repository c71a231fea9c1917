import { stemmer } from "stemmer";
import type { Passage } from "../types.ts";
import type { KeywordQuery } from "./query.ts";
import { humps, isUnspaced } from "./words.ts";

const WIDTH = 280;
/** How much text comes before the first match. */
const LEAD = 70;

interface Hit {
  start: number;
  end: number;
  key: string;
}

function fold(word: string): string {
  const plain = /^\w*$/.test(word) ? word : word.normalize("NFKD").replace(/[\u0300-\u036f]/g, "");
  return plain.toLowerCase();
}

const OTHER_LETTER = "\\u00c0-\\u1fff\\u3041-\\ufdff\\uff10-\\uff5a";
const LETTER = `[\\w${OTHER_LETTER}]`;

/** Matches each word that may hold one of `stems`, which spares most words the slow stemmer. */
function likelyWords(stems: ReadonlySet<string>): RegExp {
  // A stem's last letter may be one that its word lacks: "happi" for "happy".
  const starts = [...stems].map((stem) => stem.slice(0, Math.min(4, stem.length - 1) || 1))
    .filter((start) => /^\w+$/.test(start));
  const sign = [...new Set(starts), `[${OTHER_LETTER}]`].join("|");
  return new RegExp(`(?<!${LETTER})${LETTER}*?(?:${sign})${LETTER}*`, "gi");
}

function hitsIn(
  text: string,
  stems: ReadonlySet<string>,
  likely: RegExp,
  stemOf: (word: string) => string,
): Hit[] {
  const hits: Hit[] = [];
  const check = (word: string, start: number) => {
    const key = stemOf(word);
    return stems.has(key) && hits.push({ start, end: start + word.length, key });
  };
  for (const { 0: word, index } of text.matchAll(likely)) {
    if (check(word, index) || /^.[a-z]*$/.test(word)) continue;
    const parts = isUnspaced(word)
      ? word.match(/[a-z\d]+|./giu)!
      : word.split(/(_|^v(?=\d))/).flatMap(humps);
    parts.reduce((at, part) => (check(part, at), at + part.length), index);
  }
  return hits;
}

/** The first hit of the stretch that has the most different words of the query. */
function bestHit(hits: readonly Hit[]): Hit | undefined {
  let [best, most] = [hits[0], 0];
  // Each word of the stretch, with the position of its last hit there.
  const near = new Map<string, number>();
  let next = 0;
  for (const [i, hit] of hits.entries()) {
    for (; next <= i || (hits[next]?.end ?? Infinity) <= hit.start + WIDTH - LEAD; next++) {
      near.set(hits[next]!.key, next);
    }
    const worth = near.size + (next - i) / 100;
    if (worth > most) [best, most] = [hit, worth];
    if (near.get(hit.key) === i) near.delete(hit.key);
  }
  return best;
}

/** The offset in `chunk` of the word that follows `count` others. */
function offsetOfWord(chunk: string, count: number): number {
  const word = /\S+/g;
  for (let match; (match = word.exec(chunk));) if (count-- === 0) return match.index;
  return 0;
}

/**
 * Gives a function that picks, from a chunk, the line of text that best shows why it matched, or that
 * starts at the offset `from`. `at` is the offset of what it shows.
 */
export function snippetMaker(
  query: KeywordQuery,
): (chunk: string, from?: number) => Pick<Passage, "snippet" | "highlights"> & { at: number } {
  const stems = new Set(query.terms.flatMap(({ words }) => words.map((w) => stemmer(fold(w)))));
  const likely = likelyWords(stems);
  const known = new Map<string, string>();
  const stemOf = (word: string) => known.getOrInsertComputed(word, () => stemmer(fold(word)));
  return (chunk, from) => {
    const text = chunk.slice(from).replace(/\s{2,}|[^\S ]/g, " ").trim();
    const hits = hitsIn(text, stems, likely, stemOf);
    const focus = from === undefined ? bestHit(hits)?.start ?? 0 : 0;
    const at = from ?? offsetOfWord(chunk, text.slice(0, focus).split(" ").length - 1);
    let start = Math.max(0, Math.min(focus - LEAD, text.length - WIDTH));
    if (start > 0) start += text.slice(start, Math.min(focus, start + 20)).indexOf(" ") + 1;
    let end = Math.min(text.length, start + WIDTH);
    const space = text.lastIndexOf(" ", end);
    if (end < text.length && space > end - 20) end = space;
    const lead = start > 0 ? "…" : "";
    const highlights: [number, number][] = [];
    for (const hit of hits.filter((hit) => hit.start >= start && hit.end <= end)) {
      const [from, to] = [hit.start - start + lead.length, hit.end - start + lead.length];
      const last = highlights.at(-1);
      if (last?.[1] === from) last[1] = to;
      else highlights.push([from, to]);
    }
    const snippet = lead + text.slice(start, end).toWellFormed() + (end < text.length ? "…" : "");
    return { snippet, highlights, at };
  };
}
