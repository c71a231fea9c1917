// Not node:crypto, whose import alone costs about as much as starting Deno.
import { sha256 } from "@noble/hashes/sha2.js";
import { canonicalJson } from "./json.ts";
import { decodeText, utf8, withLf } from "./text.ts";

/** SHA-256 in hex. */
export function sha256Hex(data: string | Uint8Array): string {
  return sha256(typeof data === "string" ? utf8(data) : data).toHex();
}

/** SHA-256 in hex of a text that comes in pieces, and is never held whole. */
export function sha256OfPieces(pieces: Iterable<string>): string {
  const hash = sha256.create();
  for (const piece of pieces) hash.update(utf8(piece));
  return hash.digest().toHex();
}

/** SHA-256 of a text file that ignores its byte order mark and line ends, and no other change. */
export function textFileHash(bytes: Uint8Array): string {
  const { text, fault } = decodeText(bytes);
  // All invalid bytes decode alike, so such a file is hashed with a character for each byte.
  return sha256Hex(withLf(fault ? new TextDecoder("latin1").decode(bytes) : text));
}

/** A 128-bit fingerprint of a JSON value that ignores key order. */
export function fingerprint(value: unknown): string {
  return sha256Hex(canonicalJson(value)).slice(0, 32);
}

/** SHA-256 in hex, for bulk data. */
export async function digest(bytes: Uint8Array): Promise<string> {
  return new Uint8Array(await crypto.subtle.digest("SHA-256", bytes as BufferSource)).toHex();
}
