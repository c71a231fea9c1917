// A blob with no secret in it is stored as a fixed header and then its bytes (journal/blobs.ts). Bytes
// that already lie behind that header are stored with no copy, which for a large file halves the memory.
import { joinBytes, utf8 } from "./text.ts";

const HEADER = utf8("[]\n");

/** `size` zeros behind the header. */
export function blobBytes(size: number): Uint8Array {
  const whole = new Uint8Array(HEADER.length + size);
  whole.set(HEADER);
  return whole.subarray(HEADER.length);
}

/** The header, then `bytes`. */
export function withBlobHeader(bytes: Uint8Array): Uint8Array {
  const whole = bytes.byteOffset === HEADER.length &&
    new Uint8Array(bytes.buffer, 0, HEADER.length + bytes.length);
  return whole && HEADER.every((byte, at) => whole[at] === byte)
    ? whole
    : joinBytes([HEADER, bytes]);
}
