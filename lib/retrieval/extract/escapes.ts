// Data files spell characters as escapes, under which no search finds them. These functions write
// the characters out and leave every line where it is.
import { decodeHTMLStrict } from "entities/decode";
import type { Escaping } from "./content_type.ts";

/** Controls and line ends, which would move lines. */
const BLANK = /[\p{Cc}\u2028\u2029]/gu;
/** A run of `\uXXXX`, or any one other escape, so that the second half of `\\` starts none. */
const ESCAPE = /(?:\\u[\da-fA-F]{4}){1,999}|\\(?:U[\da-fA-F]{8}|x[\da-fA-F]{2}|[^])/g;
/** An escape, or what starts or ends a string. */
const TOKEN = new RegExp(`${ESCAPE.source}|"""|["\\n]`, "g");

function characters(escape: string): string {
  if (escape.length === 2) {
    // `one\ntwo` would be indexed as "one" and "ntwo".
    return "nrtf".includes(escape[1]!) ? " " : escape === "\\/" ? "/" : escape;
  }
  const code = parseInt(escape.slice(2), 16);
  if (code > 0x10ffff) return escape;
  const text: string = escape[1] === "u" ? JSON.parse(`"${escape}"`) : String.fromCodePoint(code);
  // A bare quote or backslash would seem to end the string.
  return text.replace(BLANK, " ").replace(/["\\]/g, "\\$&");
}

/** `text` with its escapes written as the characters that they stand for. */
export function unescape(text: string, escaping: Escaping): string {
  if (escaping === "entities") {
    return text.replace(/&#?\w{1,32};/g, (entity) => decodeHTMLStrict(entity).replace(BLANK, " "));
  }
  if (escaping === "backslashes") return text.replace(ESCAPE, characters);
  let quote = "";
  return text.replace(TOKEN, (token) => {
    if (token[0] === "\\") return quote ? characters(token) : token;
    // A quote in a comment has no partner, so only a tripled one outlasts its line.
    if (token === quote || (token === "\n" && quote === '"')) quote = "";
    else if (token !== "\n") quote ||= token;
    return token;
  });
}
