// Reads a JSON file that is mostly long strings. Only the strings' ends are found here, and
// `JSON.parse` still judges every character, which also makes it several times as fast as a
// streaming parser in JavaScript.
import { decodeText, gathered, joinBytes, utf8 } from "../base/text.ts";
import { LONG_TEXT } from "./spool.ts";

/** A file's text in parts: UTF-8, or what its byte order mark names. */
function* partsOf(path: string): Generator<string> {
  using file = Deno.openSync(path);
  const buffer = new Uint8Array(65_536);
  let decoder: TextDecoder | undefined;
  for (let size; (size = file.readSync(buffer));) {
    decoder ??= new TextDecoder(decodeText(buffer.subarray(0, 3)).encoding);
    yield decoder.decode(buffer.subarray(0, size), { stream: true });
  }
  if (decoder) yield decoder.decode();
}

/** A JSON text with what `stow` gives in place of each long stretch of a string that has a key. */
function* shortened(parts: Iterable<string>, stow: (text: string) => string): Generator<string> {
  const upToQuote = /[^"\\]*(?:\\(?:u[^]{4}|[^u])[^"\\]*)*/y;
  let isString = false;
  let followsKey = false;
  /** An escape that the end of a part has cut in two. */
  let carried = "";
  for (const part of parts) {
    const text = carried + part;
    for (upToQuote.lastIndex = 0;; upToQuote.lastIndex++) {
      const [piece] = upToQuote.exec(text)!;
      if (!isString && piece.trim()) followsKey = piece.trimEnd().endsWith(":");
      const isLong = isString && followsKey && piece.length >= LONG_TEXT;
      yield isLong ? JSON.stringify(stow(JSON.parse(`"${piece}"`))).slice(1, -1) : piece;
      if (text[upToQuote.lastIndex] !== '"') break;
      yield '"';
      isString = !isString;
    }
    carried = text.slice(upToQuote.lastIndex);
  }
  yield carried;
}

/** The value in a JSON file, whose long strings hold what `stow` gives for their parts. */
export function readLongJson(path: string, stow: (text: string) => string): unknown {
  // Kept as bytes, since a piece of a string would keep all of that string in memory.
  const parts = [...gathered(shortened(partsOf(path), stow)).map(utf8)];
  return JSON.parse(new TextDecoder("utf-8", { ignoreBOM: true }).decode(joinBytes(parts)));
}
