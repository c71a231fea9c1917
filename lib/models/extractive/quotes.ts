// What to quote for each kind of question: about the whole project, about its code, or anything else.
import { asksFor, roleOf } from "../../retrieval/code/roles.ts";
import type { Hit } from "./evidence.ts";
import {
  bestPassages,
  IDENTIFIER,
  MAX_PASSAGES,
  paragraphs,
  type Passage,
  shortened,
} from "./passages.ts";
import { termsOf } from "./terms.ts";

const MAX_OPENED = 5;
const WHOLE_PROJECT = new Set(termsOf("project repo repository codebase"));
const OVERVIEW = new Set(termsOf("overview purpose summarize summary describe explain give"));
const README = /(^|\/)readme[^/]*$/i;
/** A README's tags, links and directives. */
const MARKUP = /<[^<>]*>|\[[^[\]]*\]|^\s*(\.\. |:\w+:).*/gm;
/** Whoever asks how to do something wants the manual. */
const HOW_TO = /\b(how to|(do|can|should) (I|we))\b/i;
const ASKS_FOR_CODE =
  /\b(implement(s|ed|ation)|defined|source code|which (function|class|method))\b/i;
/** A quotation of code starts up to so many lines above the match, and has up to so many. */
const [LEAD_LINES, CODE_LINES] = [5, 20];

function isAboutProject(question: string): boolean {
  const terms = termsOf(question).filter((term) => !OVERVIEW.has(term));
  return terms.length > 0 && terms.every((term) => WHOLE_PROJECT.has(term));
}

/** What to search for. "What does this project do?" shares no word with its answer. */
export function queryFor(question: string): string {
  return isAboutProject(question) ? `${question} README` : question;
}

function topmostReadme(hits: readonly Hit[]): Hit | undefined {
  return hits.filter(({ path }) => README.test(path))
    .sort((a, b) => a.path.split("/").length - b.path.split("/").length)[0];
}

/** The documents to open, each with the lines to read around. */
export function worthOpening(question: string, hits: readonly Hit[]): Hit[] {
  const readme = isAboutProject(question) && topmostReadme(hits);
  return readme ? [{ ...readme, lines: [1, 1] }] : hits.slice(0, MAX_OPENED);
}

/** The README's first paragraphs that are more than badges and links. */
function introduction(hits: readonly Hit[]): Passage[] {
  const readme = topmostReadme(hits);
  const hasSentence = ({ text }: Passage) => /\p{L}( \p{L}+){4}/u.test(text.replace(MARKUP, "|"));
  return readme ? paragraphs(readme).filter(hasSentence).slice(0, 2) : [];
}

/** The code around the best line of `range`: from the blank line above, to where its indent ends. */
function blockAt(hit: Hit, range: Hit["lines"], asked: Set<string>): Passage[] {
  const { body = "", firstLine = 1 } = hit;
  const lines = body.split(/\r?\n/);
  const [start = -1, end = -1] = range?.map((line) => line - firstLine) ?? [];
  if (!body || lines[start] === undefined) return [];
  const matches = lines.slice(start, end + 1)
    .map((line) => new Set(termsOf(line)).intersection(asked).size);
  const from = start + matches.indexOf(Math.max(...matches));
  let first = from;
  while (first > from - LEAD_LINES && lines[first - 1]?.trim()) first--;
  const indent = (at: number) => lines[at]!.search(/\S/);
  let last = first;
  for (let next = first + 1; next < Math.min(lines.length, first + CODE_LINES); next++) {
    if (indent(next) < 0) continue;
    if (next > last + 1 && indent(next) <= indent(first)) break;
    last = next;
  }
  const text = lines.slice(first, last + 1).join("\n");
  return [{ hit, text, lines: [firstLine + first, firstLine + last], heading: "" }];
}

function isAboutCode(question: string, best: Hit): boolean {
  if (HOW_TO.test(question) || asksFor(question, "doc")) return false;
  return ["source", "test", "example"].includes(roleOf(best.path)) ||
    ASKS_FOR_CODE.test(question) || IDENTIFIER.test(question);
}

/** The search points at definitions and weighs whole files, so its order and its lines are kept. */
function implementation(question: string, hits: readonly Hit[], asked: Set<string>): Passage[] {
  const wanted = asksFor(question, "test") ? ["source", "test"] : ["source"];
  const code = hits.filter(({ path }) => wanted.includes(roleOf(path)));
  const [top] = code;
  if (!top || !isAboutCode(question, hits[0]!)) return [];
  const best = blockAt(top, top.lines, asked);
  if (best.length === 0) return [];
  const isApart = ({ lines }: Passage) =>
    lines![0] > best[0]!.lines![1] || lines![1] < best[0]!.lines![0];
  const blocks = [
    ...best,
    ...blockAt(top, top.moreLines, asked).filter(isApart),
    ...code.slice(1).flatMap((hit) => blockAt(hit, hit.lines, asked)),
  ];
  const opened = hits.filter(({ path, body }) => body && roleOf(path) === "doc");
  const prose = bestPassages(question, opened).slice(0, 1);
  return [...blocks.slice(0, MAX_PASSAGES - prose.length), ...prose];
}

/** The passages that answer a question, best first. */
export function quotesFor(question: string, hits: readonly Hit[]): Passage[] {
  const asked = new Set(termsOf(question));
  const special = isAboutProject(question)
    ? introduction(hits)
    : implementation(question, hits, asked);
  return special.length
    ? special.map((passage) => shortened(passage, asked))
    : bestPassages(question, hits);
}
