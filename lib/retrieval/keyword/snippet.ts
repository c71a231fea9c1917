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

function hitsIn(text: string, stems: ReadonlySet<string>, initials: ReadonlySet<string>): Hit[] {
  const hits: Hit[] = [];
  const check = (word: string, start: number) => {
    const folded = fold(word);
    const key = initials.has(folded.slice(0, 2)) || initials.has(folded[0]!) ? stemmer(folded) : "";
    return stems.has(key) && hits.push({ start, end: start + word.length, key });
  };
  for (const { 0: word, index } of text.matchAll(/[\w\u00c0-\u1fff\u3041-\ufdff\uff10-\uff5a]+/g)) {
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
  hits.forEach((hit, i) => {
    const near = hits.slice(i, i + 40).filter(({ end }) => end <= hit.start + WIDTH - LEAD);
    const worth = new Set(near.map(({ key }) => key)).size + near.length / 100;
    if (worth > most) [best, most] = [hit, worth];
  });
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
  // Stemming is slow, and keeps the first two letters of all but the shortest words.
  const initials = new Set([...stems].map((stem) => stem.slice(0, stem.length > 2 ? 2 : 1)));
  return (chunk, from) => {
    const text = chunk.slice(from).replace(/\s+/g, " ").trim();
    const hits = hitsIn(text, stems, initials);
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
