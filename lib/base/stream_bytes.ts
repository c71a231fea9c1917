import { joinBytes } from "./text.ts";

/** All of a stream, or undefined as soon as it has given more than `maxBytes`. */
export async function bytesOf(
  stream: AsyncIterable<Uint8Array> | null,
  maxBytes: number,
): Promise<Uint8Array | undefined> {
  const parts: Uint8Array[] = [];
  let size = 0;
  for await (const part of stream ?? []) {
    if ((size += part.length) > maxBytes) return;
    parts.push(part);
  }
  return joinBytes(parts);
}
