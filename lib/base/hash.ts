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

/** Below the one size, handing bytes to another thread costs more than hashing; above the other, copying. */
const [FEW_BYTES, MANY_BYTES] = [4096, 16_000_000];

/** SHA-256 in hex, for data of any size. */
export async function digest(bytes: Uint8Array): Promise<string> {
  if (bytes.length < FEW_BYTES) return sha256Hex(bytes);
  if (bytes.length > MANY_BYTES) {
    return (await import("node:crypto")).createHash("sha256").update(bytes).digest("hex");
  }
  return new Uint8Array(await crypto.subtle.digest("SHA-256", bytes as BufferSource)).toHex();
}
