// node:crypto only for much data, since its import alone costs about as much as starting Deno.
import { sha256 } from "@noble/hashes/sha2.js";
import { canonicalJson } from "./json.ts";
import { decodeText, gathered, utf8, withLf } from "./text.ts";

/** Hashing this much in JavaScript takes as long as loading the native code. */
const WORTH_LOADING_BYTES = 2_000_000;
let hashedBytes = 0;

/** A SHA-256 for about `size` bytes, which is native once this process has hashed enough. */
function hasher(size: number): { update(bytes: Uint8Array): unknown; digest(): Uint8Array } {
  return (hashedBytes += size) > WORTH_LOADING_BYTES && size >= FEW_BYTES
    ? process.getBuiltinModule("node:crypto").createHash("sha256")
    : sha256.create();
}

/** SHA-256 in hex. */
export function sha256Hex(data: string | Uint8Array): string {
  const bytes = typeof data === "string" ? utf8(data) : data;
  const hash = hasher(bytes.length);
  hash.update(bytes);
  return hash.digest().toHex();
}

/** SHA-256 in hex of a text that comes in pieces, and is never held whole. */
export function sha256OfPieces(pieces: Iterable<string>): string {
  let hash: ReturnType<typeof hasher> | undefined;
  for (const part of gathered(pieces, WORTH_LOADING_BYTES + 1)) {
    (hash ??= hasher(part.length)).update(utf8(part));
  }
  return (hash ?? hasher(0)).digest().toHex();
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
  if (bytes.length < FEW_BYTES || bytes.length > MANY_BYTES) return sha256Hex(bytes);
  return new Uint8Array(await crypto.subtle.digest("SHA-256", bytes as BufferSource)).toHex();
}
