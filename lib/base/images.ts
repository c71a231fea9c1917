import { MIB } from "./files.ts";

/** The most that every provider takes: 5 MiB once it is in base64. */
export const MAX_IMAGE_BYTES = 3.75 * MIB;

const STARTS = { png: /^\x89PNG/, jpeg: /^\xff\xd8\xff/, gif: /^GIF8/, webp: /^RIFF.{4}WEBP/s };

/**
 * The media type of a picture that models take, by its first bytes. A declared type will not do: a
 * provider refuses the whole request if it is wrong.
 */
export function imageType(bytes: Uint8Array): string | undefined {
  const head = String.fromCharCode(...bytes.subarray(0, 12));
  const [kind] = Object.entries(STARTS).find(([, start]) => start.test(head)) ?? [];
  return kind && `image/${kind}`;
}
