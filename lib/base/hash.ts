// node:crypto only for much data, since its import alone costs about as much as starting Deno.
import { sha256 } from "@noble/hashes/sha2.js";
import { canonicalJson } from "./json.ts";
import { decodeText, gathered, utf8, withLf } from "./text.ts";

/** Hashing this much in JavaScript takes as long as loading the native code. */
const WORTH_LOADING_BYTES = 300_000;
const PIECE_BYTES = 2_000_000;
let hashedBytes = 0;
let native: typeof import("node:crypto") | undefined;

/** The native code, once `size` more bytes make it worth loading. */
function nativeFor(size: number): typeof native {
  if ((hashedBytes += size) <= WORTH_LOADING_BYTES) return;
  return native ??= process.getBuiltinModule("node:crypto");
}

/** SHA-256 in hex. */
export function sha256Hex(data: string | Uint8Array): string {
  const bytes = typeof data === "string" ? utf8(data) : data;
  return nativeFor(bytes.length)?.hash("sha256", bytes) ?? sha256(bytes).toHex();
}

/** SHA-256 in hex of a text that comes in pieces, and is never held whole. */
export function sha256OfPieces(pieces: Iterable<string>): string {
  let hash: { update(bytes: Uint8Array): unknown; digest(): Uint8Array } | undefined;
  for (const part of gathered(pieces, PIECE_BYTES)) {
    (hash ??= nativeFor(part.length)?.createHash("sha256") ?? sha256.create()).update(utf8(part));
  }
  return (hash ?? sha256.create()).digest().toHex();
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

/** Below this size, handing bytes to another thread costs more than hashing them. */
const FEW_BYTES = 4096;

/** SHA-256 in hex, for data of any size. Web Crypto needs no loading, but copies what it is given. */
export async function digest(bytes: Uint8Array): Promise<string> {
  if (bytes.length < FEW_BYTES || nativeFor(bytes.length)) return sha256Hex(bytes);
  return new Uint8Array(await crypto.subtle.digest("SHA-256", bytes as BufferSource)).toHex();
}
