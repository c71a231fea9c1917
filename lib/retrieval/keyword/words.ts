// What counts as a word. FTS5 splits at punctuation, folds case and accents, and stems; this file
// does what it cannot, in the same way for documents and for queries.
import { Buffer } from "node:buffer";

/** Thai, Lao, Myanmar, Khmer, kana, Han and Hangul: words are not set apart, or carry particles. */
const UNSPACED =
  "\\u0e00-\\u0eff\\u1000-\\u109f\\u1780-\\u17ff\\u3005-\\u3007\\u3041-\\u30fa\\u30fc-\\u30ff" +
  "\\u3400-\\u4dbf\\u4e00-\\u9fff\\uac00-\\ud7a3\\uf900-\\ufaff\\u{20000}-\\u{3ffff}";
const UNSPACED_CHARACTER = new RegExp(`[${UNSPACED}]`, "gu");
const HAS_UNSPACED = new RegExp(`[${UNSPACED}]`, "u");

/** Whether `text` has a character of a script that is written without spaces. */
export function isUnspaced(text: string): boolean {
  return HAS_UNSPACED.test(text);
}

/** `text` as FTS5 should see it: no ligatures or wide forms, and each unspaced character a word. */
export function searchable(text: string): string {
  // Only ASCII has a byte for each character. This is twice as fast as a pattern.
  if (Buffer.byteLength(text) === text.length) return text;
  return text.normalize("NFKC").replace(/\u00ad|\ufe0e|\ufe0f/g, "")
    .replace(UNSPACED_CHARACTER, " $& ");
}

const isUpper = (code: number) => code >= 65 && code <= 90;
const isLower = (code: number) => code >= 97 && code <= 122;
const isDigit = (code: number) => code >= 48 && code <= 57;

function isAlphanumeric(code: number): boolean {
  return isLower(code | 32) || isDigit(code);
}

/** A stretch of `text` with a space before each hump. A loop, since a pattern is five times slower. */
function spacedAtHumps(text: string, start: number, end: number): string {
  let spaced = "";
  for (let at = start + 1; at < end; at++) {
    if (!isUpper(text.charCodeAt(at))) continue;
    const before = text.charCodeAt(at - 1);
    const isHump = isUpper(before)
      ? isLower(text.charCodeAt(at + 1)) && isLower(text.charCodeAt(at + 2))
      : isLower(before) || isDigit(before);
    if (!isHump) continue;
    spaced += `${text.slice(start, at)} `;
    start = at;
  }
  return spaced + text.slice(start, end);
}

/** The parts of a camelCase word: `parseHTTPHeader` gives parse, HTTP and Header. */
export function humps(word: string): string[] {
  return /[a-z]/.test(word) ? spacedAtHumps(word, 0, word.length).split(" ") : [word];
}

/** The words of an identifier or a file's name, in either convention. */
export function nameWords(name: string): string[] {
  return spacedAtHumps(name, 0, name.length).match(/[\dA-Za-z\u00c0-\uffff]+/g) ?? [];
}

/** Longer runs of letters are encoded data, not names. */
const LONGEST_NAME = 64;

/** Names that are a single letter once their punctuation is gone, and the word that stands for each. */
export const SPELLED_OUT: ReadonlyMap<string, string> = new Map([
  ["C++", "cplusplus"],
  ["C#", "csharp"],
  ["F#", "fsharp"],
]);

/** The parts of each camelCase word in `text`, each version without its `v`, and what is spelled out. */
export function wordParts(text: string): string {
  const hint = /[a-z\d][A-Z](?<=[a-z]\d*.)|[A-Z][A-Z][a-z][a-z]/g;
  let parts = "";
  // These patterns run over every indexed character, so each looks behind only once it has a start.
  while (hint.test(text)) {
    let end = hint.lastIndex;
    let start = end - 1;
    while (isAlphanumeric(text.charCodeAt(start - 1))) start--;
    while (isAlphanumeric(text.charCodeAt(end))) end++;
    if (end - start <= LONGEST_NAME) parts += `${spacedAtHumps(text, start, end)} `;
    hint.lastIndex = end;
  }
  for (const version of text.match(/v\d(?<=\bv\d)\d*(?:\.\d+)+/g) ?? []) {
    parts += `${version.slice(1)} `;
  }
  for (const [name, word] of SPELLED_OUT) if (text.includes(name)) parts += `${word} `;
  return parts;
}
