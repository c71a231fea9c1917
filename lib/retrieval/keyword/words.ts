// What counts as a word. FTS5 splits at punctuation, folds case and accents, and stems; this file
// does what it cannot, in the same way for documents and for queries.

/** Thai, Lao, Myanmar, Khmer, kana, Han and Hangul: words are not set apart, or carry particles. */
const UNSPACED =
  "\\u0e00-\\u0eff\\u1000-\\u109f\\u1780-\\u17ff\\u3005-\\u3007\\u3041-\\u30fa\\u30fc-\\u30ff" +
  "\\u3400-\\u4dbf\\u4e00-\\u9fff\\uac00-\\ud7a3\\uf900-\\ufaff\\u{20000}-\\u{3ffff}";
const UNSPACED_CHARACTER = new RegExp(`[${UNSPACED}]`, "gu");
const HAS_UNSPACED = new RegExp(`[${UNSPACED}]`, "u");
const NOT_ASCII = /[^\0-\x7f]/;

/** Whether `text` has a character of a script that is written without spaces. */
export function isUnspaced(text: string): boolean {
  return HAS_UNSPACED.test(text);
}

/** `text` as FTS5 should see it: no ligatures or wide forms, and each unspaced character a word. */
export function searchable(text: string): string {
  if (!NOT_ASCII.test(text)) return text;
  return text.normalize("NFKC").replace(/\u00ad|\ufe0e|\ufe0f/g, "")
    .replace(UNSPACED_CHARACTER, " $& ");
}

const HUMP = /(?<=[a-z\d])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})/;

const NAME_WORD = /[A-Z]{2,}(?=[A-Z][a-z]{2})|[A-Z]*[a-z\d\u00c0-\uffff]+|[A-Z]+/g;

/** The parts of a camelCase word: `parseHTTPHeader` gives parse, HTTP and Header. */
export function humps(word: string): string[] {
  return /[a-z]/.test(word) ? word.split(HUMP) : [word];
}

/** The words of an identifier or a file's name, in either convention. */
export function nameWords(name: string): string[] {
  return name.match(NAME_WORD) ?? [];
}

function isAlphanumeric(code: number): boolean {
  const letter = code | 32;
  return (letter >= 97 && letter <= 122) || (code >= 48 && code <= 57);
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
  const hint = /[A-Z](?:(?<=[a-z]\d*.)|(?<=[A-Z].)[a-z]{2})/g;
  let parts = "";
  // This runs over every indexed character: starting at a capital is what keeps it quick.
  for (let match; (match = hint.exec(text));) {
    let [start, end] = [match.index, hint.lastIndex];
    while (isAlphanumeric(text.charCodeAt(start - 1))) start--;
    while (isAlphanumeric(text.charCodeAt(end))) end++;
    if (end - start <= LONGEST_NAME) parts += `${text.slice(start, end).split(HUMP).join(" ")} `;
    hint.lastIndex = end;
  }
  for (const version of text.match(/\bv\d+(?:\.\d+)+/g) ?? []) parts += `${version.slice(1)} `;
  for (const [name, word] of SPELLED_OUT) if (text.includes(name)) parts += `${word} `;
  return parts;
}
