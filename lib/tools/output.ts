import { utf8 } from "../base/text.ts";

/** A backend that cuts early keeps this much more, so that no secret is split before it is hidden. */
export const REDACTION_MARGIN = 8192;

/** Room for a note that says how to read on. */
export const NOTE_BYTES = 100;

/** At most `size` bytes of `text` from the byte `offset`, in whole characters, and how to go on. */
export function page(text: string, offset: number, size: number): string {
  const bytes = utf8(text);
  const isInsideCharacter = (at: number) => ((bytes[at] ?? 0) & 0xc0) === 0x80;
  if (offset >= bytes.length) {
    return offset === 0 ? "" : `[nothing at that offset: there are ${bytes.length} bytes]`;
  }
  let start = offset;
  while (isInsideCharacter(start)) start++;
  let end = Math.min(bytes.length, start + Math.max(1, size));
  while (isInsideCharacter(end)) end--;
  if (end === start) { while (isInsideCharacter(++end)); }
  const part = new TextDecoder("utf-8", { ignoreBOM: true }).decode(bytes.subarray(start, end));
  return end >= bytes.length
    ? part
    : `${part}\n[cut: ${bytes.length - end} more bytes; go on with offset=${end}]`;
}
