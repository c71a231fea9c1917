import { stemmer } from "stemmer";
import { namesIn, symbolOf } from "../code/symbols.ts";
import { STOP_WORDS } from "./stop_words.ts";
import { humps, isUnspaced, searchable, SPELLED_OUT } from "./words.ts";

/** Words that count when they stand together, in order. They hold no punctuation. */
export interface Term {
  words: string[];
  weight: number;
  /** Set when the one word has to be a name that the chunk defines, or a word of such a name. */
  defined?: "name" | "word";
  /** Whether it is only two neighbouring words of the query, each of which is a term too. */
  isPair?: boolean;
}

/** A query as it is ranked. */
export interface KeywordQuery {
  terms: Term[];
  /** The quoted phrases of a short query. If any chunk has them all, only such chunks count. */
  required: string[][];
  /** What the query is about: all of a short one, and the first line of a pasted report. */
  headline: string;
  /** The stems of the headline's words. */
  stems: Set<string>;
  /** Whether it is a pasted text, which mentions much that it is not about. */
  isLong: boolean;
  /** The name whose definition it asks for. */
  symbol?: string;
}

/** How much of a pasted text is read, in pieces between spaces. */
const MAX_PIECES = 4000;
/** With more words than this around them, quotes are part of a story and ask for no exact match. */
const MAX_WORDS_BESIDE_QUOTES = 6;
const QUOTATION = /["“]([^"“”]*)["”]/g;
const MAX_PHRASE_WORDS = 64;
/** What two neighbouring words of the query add when they are neighbours in the text too. */
const PAIR_WEIGHT = 0.3;
/** What a word adds when it is part of a name that the chunk defines. */
const DEFINED_WORD_WEIGHT = 0.3;
/** A report's first line is its title, and what follows is mostly logs and code. */
const HEADLINE_WEIGHT = 3;
const MAX_SHORT_PIECES = 32;
/** What an issue's template tells its writer. */
const HTML_COMMENT = /<!--[^]{0,2000}?-->/g;

function wordsOf(text: string): string[] {
  return searchable(text).match(/[\p{L}\p{N}\p{Co}][\p{L}\p{N}\p{M}\p{Co}]*|\p{M}/gu) ?? [];
}

function isStopWord(word: string): boolean {
  // In capitals it is more likely a name: IT, WHO, US.
  return STOP_WORDS.has(word.toLowerCase()) && !/^[A-Z]{2,}$/.test(word);
}

/** Each run of unspaced characters counts by its pairs, which most words are, and as a whole. */
function unspacedTerms(words: string[]): Term[] {
  const terms = words.map((word) => ({ words: [word], weight: isUnspaced(word) ? 0.2 : 1 }));
  const pairs = words.slice(1).map((word, i) => ({ words: [words[i]!, word], weight: 1 }));
  const short = words.length === 2 && words.every(isUnspaced);
  return [...short ? [] : terms, ...pairs, ...words.length > 2 ? [{ words, weight: 1 }] : []];
}

/** The terms of what was typed without a space: a word, an identifier, a path or a version. */
function termsOf(typed: string): Term[] {
  const words = wordsOf(typed.replace(/\bv(?=\d+\.\d)/i, "")).slice(0, MAX_PHRASE_WORDS);
  if (words.some(isUnspaced)) return unspacedTerms(words);
  const spelled = SPELLED_OUT.get(typed.toUpperCase());
  if (spelled) return [{ words: [spelled], weight: 1 }, { words, weight: 0.2 }];
  const parts = words.flatMap(humps);
  if (parts.length <= 1) return parts.map((word) => ({ words: [word], weight: 1 }));
  const whole = { words, weight: 1 };
  // The digits of 1.2.3 mean nothing apart.
  if (words.every((word) => /^\d+$/.test(word))) return [whole];
  const single = parts.filter((part) => !isStopWord(part) && !/^\d{1,2}$/.test(part))
    .map((part) => ({ words: [part], weight: 1 }));
  if (/^[\p{L}\p{N}'’-]+$/u.test(typed) && parts.length === words.length) {
    return [...single, { words, weight: single.length ? PAIR_WEIGHT : 1 }];
  }
  // The same name in the other convention: user_name for userName, and the reverse.
  const respelled = { words: parts.length > words.length ? parts : [parts.join("")], weight: 0.5 };
  return [whole, respelled, ...single.map((term) => ({ ...term, weight: 0.5 }))];
}

function piecesOf(text: string): string[] {
  return text.split(/[\s"“”,;!?()[\]{}，。？！、]+/, MAX_PIECES)
    .map((piece) => piece.replace(/[.:]$/, "")).filter((piece) => wordsOf(piece).length > 0);
}

function quotedIn(text: string): string[][] {
  return [...text.matchAll(QUOTATION)]
    .map((match) => wordsOf(match[1]!).slice(0, MAX_PHRASE_WORDS))
    .filter((words) => words.length > 0).slice(0, 8);
}

/** One term for each that is the same. A repeated word counts again: the question is about it. */
function merged(terms: readonly Term[]): Term[] {
  const byKey = new Map<string, Term>();
  for (const term of terms) {
    const key = `${term.defined} ${term.words.join(" ").toLowerCase()}`;
    const same = byKey.get(key);
    byKey.set(key, { ...same ?? term, weight: term.weight + (same?.weight ?? 0) });
  }
  return [...byKey.values()];
}

/** All terms of a text, those that matter most first. */
function termsIn(text: string): Term[] {
  const typed = piecesOf(text);
  const meaningful = typed.filter((piece) => !isStopWord(piece));
  const kept = meaningful.length ? meaningful : typed;
  const isKept = new Set(kept);
  const plain = kept.flatMap(termsOf);
  // Two neighbours may be one word in code: "thread pool" finds threadpool.c.
  const pairs = typed.slice(1).flatMap((piece, i) => {
    if (!isKept.has(piece) || !isKept.has(typed[i]!)) return [];
    const words = [wordsOf(typed[i]!).at(-1)!, wordsOf(piece)[0]!];
    const weight = PAIR_WEIGHT;
    return [{ words, weight, isPair: true }, { words: [words.join("")], weight }];
  });
  return merged([
    ...quotedIn(text).map((words) => ({ words, weight: 1 })),
    ...namesIn(text).map((name): Term => ({ words: [name], weight: 1, defined: "name" })),
    ...plain.flatMap((term): Term[] =>
      term.words.length > 1
        ? [term]
        : [term, { ...term, weight: term.weight * DEFINED_WORD_WEIGHT, defined: "word" }]
    ),
    ...pairs,
  ]);
}

/** Reads any text as a query. Nothing in it is syntax, except for a pair of double quotes. */
export function parseQuery(typed: string): KeywordQuery {
  const whole = typed.slice(0, MAX_PIECES * 50).trim();
  const text = whole.includes("\n") && whole.replace(HTML_COMMENT, " ").trim() || whole;
  const isLong = piecesOf(text).length > MAX_SHORT_PIECES;
  const headline = isLong ? text.split("\n", 1)[0]! : text;
  const [head, rest] = [termsIn(headline), termsIn(text.slice(headline.length))];
  const terms = rest.length === 0 ? head : merged([
    ...head.map((term) => ({ ...term, weight: term.weight * HEADLINE_WEIGHT })),
    // A traceback repeats a path on every line, which says little more than once would.
    ...rest.map((term) => ({ ...term, weight: Math.min(term.weight, Math.sqrt(term.weight)) })),
  ]);
  const isExact = wordsOf(text.replace(QUOTATION, " ")).length <= MAX_WORDS_BESIDE_QUOTES;
  const single = head.filter(({ words, defined }) => words.length === 1 && !defined);
  return {
    ...{ terms, headline, isLong },
    required: isExact ? quotedIn(text) : [],
    stems: new Set(single.map(({ words }) => stemmer(words[0]!.toLowerCase()))),
    symbol: symbolOf(text),
  };
}
