// Data files spell characters as escapes, under which no search finds them. These functions write
// the characters out and leave every line where it is.
import { decodeHTMLStrict } from "entities/decode";
import type { Escaping } from "./content_type.ts";

/** Controls and line ends would move lines, and a quote or a backslash would end a string early. */
const KEPT = /["\\]/;
const BLANK = /[\p{Cc}\u2028\u2029]/gu;

const NUMBERED = /\\(?:u([\da-fA-F]{4})|U([\dA-Fa-f]{8})|x([\da-fA-F]{2})|[^])/g;
/** A string in double quotes. The closing quote is optional so that no text is scanned twice. */
const QUOTED = /"[^"\\\n]*(?:\\[^][^"\\\n]*)*"?/g;

function withCharacters(text: string): string {
  return text.replace(NUMBERED, (escape, unit, point, byte) => {
    const code = parseInt(unit ?? point ?? byte, 16);
    if (!(code <= 0x10ffff)) return escape;
    const char = String.fromCodePoint(code);
    return KEPT.test(char) ? `${escape} ` : char.replace(BLANK, " ");
  });
}

/** `one\ntwo` would be indexed as "one" and "ntwo". */
function withSpaces(text: string): string {
  return text.replace(
    /\\[^]/g,
    (escape) => /[nrtf]/.test(escape) ? " " : escape === "\\/" ? "/" : escape,
  );
}

function withoutEntities(xml: string): string {
  return xml.replace(/&#?\w{1,32};/g, (entity) => decodeHTMLStrict(entity).replace(BLANK, " "));
}

/** `text` with its escapes written as the characters that they stand for. */
export function unescape(text: string, escaping: Escaping): string {
  if (escaping === "entities") return withoutEntities(text);
  if (!text.includes("\\")) return text;
  const plain = (text: string) => withCharacters(withSpaces(text));
  return escaping === "quoted" ? text.replace(QUOTED, plain) : plain(text);
}
