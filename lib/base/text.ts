import { getBOMEncoding } from "@exodus/bytes/encoding-lite.js";

const encoder = new TextEncoder();
const decoders = new Map<string, TextDecoder>();

/** The UTF-8 bytes of `text`. */
export function utf8(text: string): Uint8Array<ArrayBuffer> {
  return encoder.encode(text);
}

/** How many bytes `text` has in UTF-8. Most is ASCII, which needs no encoding to tell. */
export function byteCount(text: string): number {
  return /[^\0-\x7f]/.test(text) ? utf8(text).length : text.length;
}

/** One array with the bytes of all `parts`. */
export function joinBytes(
  parts: readonly Uint8Array[],
  allocate = (size: number): Uint8Array => new Uint8Array(size),
): Uint8Array {
  const whole = allocate(parts.reduce((sum, { length }) => sum + length, 0));
  parts.reduce((at, part) => (whole.set(part, at), at + part.length), 0);
  return whole;
}

/** A decoded file. */
export interface DecodedText {
  text: string;
  /** The WHATWG name of the encoding that was used, such as `utf-8` or `shift_jis`. */
  encoding: string;
  /** Whether the bytes start with a byte order mark, which `text` leaves out. */
  bom: boolean;
  /** Set when `text` has U+FFFD in place of some bytes: "line 3 has bytes that are not UTF-8". */
  fault?: string;
}

function faultIn(bytes: Uint8Array, text: string, encoding: string): string | undefined {
  const at = text.indexOf("\ufffd");
  if (at < 0) return;
  try {
    // A file may hold that character in its own right.
    new TextDecoder(encoding, { fatal: true }).decode(bytes);
  } catch {
    const line = withLf(text.slice(0, at)).split("\n").length;
    return `line ${line} has bytes that are not ${encoding.toUpperCase()}`;
  }
}

/**
 * The WHATWG decode: by the byte order mark, else as `label`. Nothing is guessed, and line ends are
 * kept. The platform's decoder does it, since a library's tables would add 3 ms to every start.
 */
export function decodeText(bytes: Uint8Array, label = "utf-8"): DecodedText {
  const marked = getBOMEncoding(bytes);
  const name = marked ?? label;
  // Not `getOrInsertComputed`: the harness runs this on Node 20 too.
  const decoder = decoders.get(name) ?? new TextDecoder(name);
  decoders.set(name, decoder);
  const [text, { encoding }] = [decoder.decode(bytes), decoder];
  return { text, encoding, bom: marked !== null, fault: faultIn(bytes, text, encoding) };
}

/** Whether {@link decodeText} knows an encoding by this name. */
export function isEncoding(label: string): boolean {
  try {
    return Boolean(new TextDecoder(label));
  } catch {
    return false;
  }
}

/** Git's rule, a NUL near the start, except that UTF-16 is text. */
export function looksBinary(bytes: Uint8Array, label = "utf-8"): boolean {
  return bytes.subarray(0, 8000).includes(0) &&
    !new TextDecoder(getBOMEncoding(bytes) ?? label).encoding.startsWith("utf-16");
}

/** Joins small pieces of a text into parts of at least `length`, and then the rest. */
export function* gathered(pieces: Iterable<string>, length = 65_536): Generator<string> {
  let part = "";
  for (const piece of pieces) {
    if ((part += piece).length < length) continue;
    yield part;
    part = "";
  }
  if (part) yield part;
}

/** Turns CRLF and lone CR into LF. */
export function withLf(text: string): string {
  return text.includes("\r") ? text.replace(/\r\n?/g, "\n") : text;
}

/** The longest start of `text` that fits in `maxBytes` of UTF-8 and ends on a character. */
export function headBytes(text: string, maxBytes: number): string {
  if (text.length * 3 <= maxBytes) return text;
  return text.slice(0, encoder.encodeInto(text, new Uint8Array(Math.max(0, maxBytes))).read);
}

/** `text` on one line of at most `width` characters. */
export function oneLine(text: string, width: number): string {
  const flat = text.slice(0, width * 8).replace(/\s+/g, " ").trim();
  return flat.length <= width ? flat : `${flat.slice(0, width - 1).toWellFormed()}…`;
}

/** "1 file", "2 files". */
export function count(n: number, noun: string): string {
  return `${n} ${noun}${n === 1 ? "" : "s"}`;
}
