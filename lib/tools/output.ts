import { byteCount, headBytes, utf8 } from "../base/text.ts";

/** A backend that cuts early keeps this much more, so that no secret is split before it is hidden. */
export const REDACTION_MARGIN = 8192;

/** Room for a note that says how to read on. */
export const NOTE_BYTES = 100;

/** The schema of the argument that such a note names. */
export const OFFSET = { type: "integer", minimum: 0 } as const;

export function fits(text: string, maxBytes: number): boolean {
  return headBytes(text, maxBytes).length === text.length;
}

/** A part of a text, by its place among the `total` bytes of that in UTF-8. */
export interface Span {
  text: string;
  start: number;
  end: number;
  total: number;
}

/** At most `size` bytes of `text` from the byte `offset`, in whole characters. */
export function pageSpan(text: string, offset: number, size: number): Span {
  const bytes = utf8(text);
  const isInsideCharacter = (at: number) => ((bytes[at] ?? 0) & 0xc0) === 0x80;
  let start = offset;
  while (isInsideCharacter(start)) start++;
  let end = Math.min(bytes.length, start + Math.max(1, size));
  while (isInsideCharacter(end)) end--;
  if (end === start) { while (isInsideCharacter(++end)); }
  const part = new TextDecoder("utf-8", { ignoreBOM: true }).decode(bytes.subarray(start, end));
  return { text: part, start, end, total: bytes.length };
}

/** What follows a page: how to go on, unless it is the last. */
export function pageNote({ start, end, total }: Span): string {
  if (start > 0 && start >= total) return `[nothing at that offset: there are ${total} bytes]`;
  return end < total ? `\n[cut: ${total - end} more bytes; go on with offset=${end}]` : "";
}

/** A page with its note. */
export function page(text: string, offset: number, size: number): string {
  const span = pageSpan(text, offset, size);
  return span.text + pageNote(span);
}

/** A path as one line of a result. */
export function shownPath(path: string): string {
  return /\p{Cc}/u.test(path) ? JSON.stringify(path) : path;
}

/** The first few of `names`, and how many more there are. */
export function someOf(names: readonly string[], most = 8): string {
  const more = names.length > most ? ` and ${names.length - most} more` : "";
  return names.slice(0, most).map(shownPath).join(", ") + more;
}

/** As many of `lines` as fit in `maxBytes` together with the notes on that many. */
export function fittingLines(
  lines: readonly string[],
  maxBytes: number,
  notesFor: (shown: number) => string[],
): { text: string; shown: number } {
  let [shown, size] = [0, 0];
  while (shown < lines.length && size <= maxBytes) size += byteCount(lines[shown++]!) + 1;
  while (true) {
    const text = [...lines.slice(0, shown), ...notesFor(shown)].join("\n");
    if (shown <= 1 || fits(text, maxBytes)) return { text, shown };
    shown -= Math.ceil(shown / 50);
  }
}
