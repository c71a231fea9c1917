// Chooses the few passages of the documents found that best match a question.
import type { Hit } from "./evidence.ts";
import { termsOf } from "./terms.ts";

const MAX_LINES = 14;
const MAX_CHARS = 900;
/** Below this, a paragraph says too little to stand alone and takes in the next. */
const MIN_CHARS = 160;
export const MAX_PASSAGES = 4;
const MAX_PER_DOCUMENT = 2;
const HEADING = /^#{1,6} /;
const PROSE_FILE = /\.(md|mdx|markdown|txt|rst|adoc|pdf|docx)$/i;
export const IDENTIFIER = /\p{Ll}\p{Lu}|\w[_.]\w|\(\)/u;

/** A quotation. Its `lines` count from 1. */
export interface Passage {
  hit: Hit;
  text: string;
  lines: Hit["lines"];
  /** The Markdown heading that it stands under. */
  heading: string;
}

/** Splits a body into paragraphs, joining short ones and dividing long ones. */
export function paragraphs(hit: Hit): Passage[] {
  const lines = hit.body?.split(/\r?\n/) ?? [];
  const { firstLine = 1 } = hit;
  const found: Passage[] = [];
  let heading = "";
  for (let first = 0; first < lines.length; first++) {
    if (!/[\p{L}\p{N}]|^\s*\/\*/u.test(lines[first]!)) continue;
    if (HEADING.test(lines[first]!)) heading = lines[first]!;
    let last = first;
    let size = lines[first]!.length;
    for (let next = first + 1; next < Math.min(lines.length, first + MAX_LINES); next++) {
      const line = lines[next]!;
      if (!line.trim()) continue;
      const onlyHeading = last === first && HEADING.test(lines[first]!);
      const leadsOn = size < MIN_CHARS || lines[last]!.endsWith(":");
      if (next > last + 1 && (!leadsOn || (HEADING.test(line) && !onlyHeading))) break;
      if (size + line.length > MAX_CHARS && !onlyHeading) break;
      size += line.length;
      last = next;
    }
    const text = lines.slice(first, last + 1).join("\n");
    found.push({ hit, text, lines: [firstLine + first, firstLine + last], heading });
    first = last;
  }
  return found;
}

/** A hit's paragraphs, and its snippet when the part that matched was not read. */
function candidates(hit: Hit): Passage[] {
  const found = paragraphs(hit);
  const read = found.at(-1)?.lines?.[1] ?? 0;
  if (hit.snippet && read < (hit.lines?.[0] ?? 1)) {
    found.push({ hit, text: hit.snippet, lines: hit.lines, heading: "" });
  }
  return found;
}

/** The stretch of an overlong passage (one huge line) that has the most of the question in it. */
export function shortened(passage: Passage, asked: Set<string>): Passage {
  const { text } = passage;
  if (text.length <= MAX_CHARS + MIN_CHARS) return passage;
  let best = { at: 0, matches: 0 };
  for (let at = 0; at < text.length; at += MAX_CHARS / 2) {
    const matches = new Set(termsOf(text.slice(at, at + MAX_CHARS))).intersection(asked).size;
    if (matches > best.matches) best = { at, matches };
  }
  const end = best.at + MAX_CHARS;
  const kept = text.slice(best.at, end).toWellFormed();
  return { ...passage, text: `${best.at ? "…" : ""}${kept}${end < text.length ? "…" : ""}` };
}

/**
 * Ranks by BM25 over the passages at hand. It leans toward passages with all of the question's
 * words, what the search ranked first, and prose, or the identifier that the question names.
 */
export function bestPassages(question: string, hits: readonly Hit[]): Passage[] {
  const asked = new Set(termsOf(question));
  const proseWeight = IDENTIFIER.test(question) ? 1 : 1.5;
  const names = question.match(/\w+/g)?.filter((word) => IDENTIFIER.test(word)) ?? [];
  const all = hits.flatMap(candidates).map((passage) => {
    const terms = termsOf(`${passage.heading}\n${passage.text}`);
    const matches = Map.groupBy(terms.filter((term) => asked.has(term)), (term) => term);
    return { passage, length: terms.length, matches };
  });
  const meanLength = all.reduce((sum, { length }) => sum + length, 1) / all.length;
  const holders = Map.groupBy(all.flatMap(({ matches }) => [...matches.keys()]), (term) => term);

  const ranked = all.map(({ passage, length, matches }) => {
    let score = 0;
    for (const [term, { length: times }] of matches) {
      const rarity = Math.log(1 + all.length / holders.get(term)!.length);
      score += rarity * times / (times + 0.3 + 0.3 * length / meanLength);
    }
    const { hit, lines } = passage;
    score *= (1 + matches.size / (asked.size || 1)) * (PROSE_FILE.test(hit.path) ? proseWeight : 1);
    if (names.some((name) => passage.text.includes(name))) score *= 2;
    const inBestChunk = lines && hit.lines && lines[0] <= hit.lines[1] && lines[1] >= hit.lines[0];
    // A semantic hit may share no word with the question; its best chunk still counts a little.
    if (inBestChunk) score = score * 1.2 + 0.01;
    return { passage, score: score / (1 + 0.08 * hit.rank) };
  }).sort((a, b) => b.score - a.score);

  const chosen: Passage[] = [];
  for (const { passage, score } of ranked) {
    if (chosen.length === MAX_PASSAGES || score < ranked[0]!.score / 2) break;
    const repeats = chosen.some(({ text }) => text === passage.text);
    const siblings = chosen.filter(({ hit }) => hit === passage.hit).length;
    if (!repeats && siblings < MAX_PER_DOCUMENT) chosen.push(passage);
  }
  return chosen.map((passage) => shortened(passage, asked));
}
