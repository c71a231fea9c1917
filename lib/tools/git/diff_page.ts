// Cuts a long diff into pages at line ends, and says which lines of which files a page shows.
import { count, utf8 } from "../../base/text.ts";
import type { Passage } from "../../core/events.ts";
import type { ToolResult } from "../backend.ts";
import { fits, pageSpan } from "../output.ts";
import { digestOf } from "../passages.ts";

/** Room for the note that ends a page, and how many further pages it names. */
const [NOTE_BYTES, MAX_NAMED] = [220, 8];
/** How much of the diffs the first of several pages shows. */
const OPENING_BYTES = 2000;

/** Git puts a name with odd characters in quotes, and a tab after one with a space. */
function pathIn(header: string): string | undefined {
  const name = header.slice(4).replace(/\t$/, "");
  const plain = name.replace(/^"(.*)"$/, (_, quoted) => quoted.replace(/\\(["\\])/g, "$1"));
  return plain === "/dev/null" ? undefined : plain.slice(2);
}

/** For each hunk between two offsets of `diff`, the lines of the new file that it shows. */
function passagesIn(diff: string, from: number, to: number): Passage[] {
  const hunks: { path: string; first: number; last: number; text: string }[] = [];
  let path: string | undefined;
  /** The number of the next line, inside a hunk. */
  let line: number | undefined;
  let hunk: (typeof hunks)[number] | undefined;
  let at = diff.lastIndexOf("\ndiff --git ", from) + 1;
  for (const text of diff.slice(at, to).replace(/\n$/, "").split("\n")) {
    const start = /^@@ -\S+ \+(\d+)/.exec(text)?.[1];
    if (start || text.startsWith("diff --")) {
      [line, hunk] = [start ? Number(start) : undefined, undefined];
    } else if (line === undefined) path = /^(---|\+\+\+) /.test(text) && pathIn(text) || path;
    else {
      const isNew = /^[ +]/.test(text);
      if (path && at + text.length > from) {
        if (!hunk) hunks.push(hunk = { path, first: line, last: line - 1, text: "" });
        hunk.text += `${text}\n`;
        if (isNew) hunk.last = line;
      }
      if (isNew) line++;
    }
    at += text.length + 1;
  }
  return hunks.map(({ path, first, last, text }) => (
    { path, ...last >= first && { start_line: first, end_line: last }, digest: digestOf(text) }
  ));
}

/**
 * Where a page that starts at the byte `start` ends: before a file or a hunk if one starts near its
 * end, else after a line, unless that alone is too long.
 */
function pageEnd(bytes: Uint8Array, start: number, size: number): number {
  if (start + size >= bytes.length) return bytes.length;
  const near = start + size - (size >> 3);
  // A character for each byte, so that places in the one are places in the other.
  const tail = new TextDecoder("latin1").decode(bytes.subarray(near, start + size));
  const opening = tail.lastIndexOf("\ndiff --git ") + 1 || tail.lastIndexOf("\n@@ ") + 1;
  const end = opening ? near + opening : bytes.lastIndexOf(10, start + size - 1) + 1;
  return end > start ? end : start + size;
}

/**
 * The page of `diff` at the byte `offset`. Its note names the next pages, which one turn can then read.
 * The first of several holds little but the `listBytes` that name the files, since it is sent again
 * with each later turn.
 */
export function diffPage(
  diff: string,
  { offset, maxBytes, listBytes }: Record<"offset" | "maxBytes" | "listBytes", number>,
): Required<Pick<ToolResult, "shown">> & { content: string } {
  if (offset === 0 && fits(diff, maxBytes)) {
    return { content: diff, shown: passagesIn(diff, 0, diff.length) };
  }
  const bytes = utf8(diff);
  const size = Math.max(maxBytes - NOTE_BYTES, maxBytes >> 1, 1);
  const own = offset ? size : Math.min(size, listBytes + OPENING_BYTES);
  const { text, start, end } = pageSpan(diff, offset, pageEnd(bytes, offset, own) - offset);
  if (!text) {
    return { content: `[nothing at that offset: there are ${bytes.length} bytes]`, shown: [] };
  }
  const next: number[] = [];
  for (let at = end; at < bytes.length && next.length < MAX_NAMED; at = pageEnd(bytes, at, size)) {
    next.push(at);
  }
  const note = `[cut: ${count(bytes.length - end, "more byte")}; go on with ${
    next.map((at) => `offset=${at}`).join(", ")
  }${next.length > 1 ? "; one turn can ask for them all" : ""}]`;
  const from = new TextDecoder().decode(bytes.subarray(0, start)).length;
  return {
    content: next.length ? `${text.replace(/\n$/, "")}\n${note}` : text,
    shown: passagesIn(diff, from, from + text.length),
  };
}
