// Changes a file's text by replacing one run of its bytes. The rest is never encoded again, so it
// stays as it is even where it is not valid, or where its encoding has two ways to write a letter.
import { byteCount, type DecodedText, decodeText, utf8 } from "../../base/text.ts";
import type { Alphabet } from "./alphabet.ts";
import { SET_ENCODING } from "./read_file.ts";

/** A file's bytes, and what they decode to. */
export type SavedText = DecodedText & { bytes: Uint8Array };

function encode(text: string, encoding: string, alphabet?: Alphabet): Uint8Array | string {
  if (encoding === "utf-8") return utf8(text);
  if (encoding.startsWith("utf-16")) {
    const view = new DataView(new ArrayBuffer(text.length * 2));
    for (let at = 0; at < text.length; at++) {
      view.setUint16(at * 2, text.charCodeAt(at), encoding === "utf-16le");
    }
    return new Uint8Array(view.buffer);
  }
  const bytes: number[] = [];
  for (const character of text) {
    const spelled = alphabet?.get(character);
    if (!spelled) return `it is saved as ${encoding}, which lacks ${JSON.stringify(character)}`;
    bytes.push(...spelled);
  }
  return Uint8Array.from(bytes);
}

/** The byte at which the character `at` starts. */
function byteOffset({ bytes, text, encoding, bom, fault }: SavedText, at: number): number {
  if (encoding === "utf-8" && !fault) return (bom ? 3 : 0) + byteCount(text.slice(0, at));
  // The longest start of the file that decodes to no more than `at` characters.
  let [low, high] = [Math.min(at, bytes.length), bytes.length];
  if (bom) low = Math.max(low, encoding === "utf-8" ? 3 : 2);
  while (low < high) {
    const middle = Math.ceil((low + high) / 2);
    if (new TextDecoder(encoding).decode(bytes.subarray(0, middle)).length <= at) low = middle;
    else high = middle - 1;
  }
  return low;
}

/** How many UTF-16 units two texts share at their start and at their end, in whole characters. */
function sharedEnds(a: string, b: string): [head: number, tail: number] {
  const shorter = Math.min(a.length, b.length);
  let [head, tail] = [0, 0];
  while (head < shorter && a.charCodeAt(head) === b.charCodeAt(head)) head++;
  if (/[\ud800-\udbff]/.test(a[head - 1] ?? "")) head--;
  while (head + tail < shorter && a[a.length - 1 - tail] === b[b.length - 1 - tail]) tail++;
  if (/[\udc00-\udfff]/.test(a[a.length - tail] ?? "")) tail--;
  return [head, tail];
}

/** The bytes of `saved` once its text is `text`, or the reason why there are none. */
export function splice(saved: SavedText, text: string, alphabet?: Alphabet): Uint8Array | string {
  if (!text.isWellFormed()) return "the text holds half of a surrogate pair";
  const [head, tail] = sharedEnds(saved.text, text);
  const inserted = text.slice(head, text.length - tail);
  const encoded = encode(inserted, saved.encoding, alphabet);
  if (typeof encoded === "string") return encoded;
  const [from, to] = [byteOffset(saved, head), byteOffset(saved, saved.text.length - tail)];
  const bytes = new Uint8Array(from + encoded.length + saved.bytes.length - to);
  bytes.set(saved.bytes.subarray(0, from));
  bytes.set(encoded, from);
  bytes.set(saved.bytes.subarray(to), from + encoded.length);

  const result = decodeText(bytes, saved.encoding);
  if (saved.fault && inserted.includes("\ufffd")) {
    return `${saved.fault}, and \ufffd would take their place; patch beside them or, ${SET_ENCODING}`;
  }
  if (result.fault && !saved.bom && /\P{ASCII}/u.test(inserted)) {
    return `${result.fault}, so new text beyond ASCII could mix two encodings; ${SET_ENCODING}`;
  }
  // Stray bytes on both sides of the change could join into a character, for one.
  const readBack = result.bom && !saved.bom ? `\ufeff${result.text}` : result.text;
  return readBack === text ? bytes : `the change would not read back as ${saved.encoding}`;
}
