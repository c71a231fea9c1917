import { STOP_WORDS } from "./stop_words.ts";
import { humps, isUnspaced, searchable, SPELLED_OUT } from "./words.ts";

/** Words that count when they stand together, in order. They hold no punctuation. */
export interface Term {
  words: string[];
  weight: number;
}

/** A query as it is ranked. */
export interface KeywordQuery {
  terms: Term[];
  /** The quoted phrases of a short query. If any chunk has them all, only such chunks count. */
  required: string[][];
}

/** How much of a pasted text is read, in pieces between spaces. */
const MAX_PIECES = 4000;
/** With more words than this around them, quotes are part of a story and ask for no exact match. */
const MAX_WORDS_BESIDE_QUOTES = 6;
const QUOTATION = /["“]([^"“”]*)["”]/g;
const MAX_PHRASE_WORDS = 64;
/** What two neighbouring words of the query add when they are neighbours in the text too. */
const PAIR_WEIGHT = 0.3;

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

/** Reads any text as a query. Nothing in it is syntax, except for a pair of double quotes. */
export function parseQuery(text: string): KeywordQuery {
  const quoted = [...text.matchAll(QUOTATION)]
    .map((match) => wordsOf(match[1]!).slice(0, MAX_PHRASE_WORDS))
    .filter((words) => words.length > 0).slice(0, 8);
  const typed = text.split(/[\s"“”,;!?()[\]{}，。？！、]+/, MAX_PIECES)
    .map((piece) => piece.replace(/[.:]$/, "")).filter((piece) => wordsOf(piece).length > 0);
  const meaningful = typed.filter((piece) => !isStopWord(piece));
  const kept = meaningful.length ? meaningful : typed;
  const isKept = new Set(kept);
  const pairs = typed.slice(1).flatMap((piece, i) => {
    if (!isKept.has(piece) || !isKept.has(typed[i]!)) return [];
    return [{ words: [wordsOf(typed[i]!).at(-1)!, wordsOf(piece)[0]!], weight: PAIR_WEIGHT }];
  });
  const phrases = quoted.map((words) => ({ words, weight: 1 }));
  // A repeated word counts again: it is what the question is about.
  const merged = new Map<string, Term>();
  for (const { words, weight } of [...phrases, ...kept.flatMap(termsOf), ...pairs]) {
    const key = words.join(" ").toLowerCase();
    merged.set(key, { words, weight: weight + (merged.get(key)?.weight ?? 0) });
  }
  const isShort = quoted.length > 0 &&
    wordsOf(text.replace(QUOTATION, " ")).length <= MAX_WORDS_BESIDE_QUOTES;
  return { terms: [...merged.values()], required: isShort ? quoted : [] };
}
