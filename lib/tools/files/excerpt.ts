// The part of a large file that its patches can touch, so that the rest is never held as text.
import { lineCount } from "../../base/line_range.ts";
import { decodeText, withLf } from "../../base/text.ts";
import type { Patch } from "./patch_text.ts";

/** A block is at least this long, and ends before an LF. */
const BLOCK_BYTES = 65_536;

/** Some of a file's bytes, and the line that they start on. */
export interface Excerpt {
  from: number;
  to: number;
  line: number;
}

/** The longest line of a patch, which each of its matches holds whatever the line ends are. */
function anchorOf({ old_text }: Patch): string {
  return old_text.split(/[\r\n]/).reduce((a, b) => b.length > a.length ? b : a);
}

/**
 * From the block before the first that could hold a match to the one after the last. It is the whole
 * file where that is small, is not UTF-8, or has invalid bytes, which decide what may be written.
 */
export function excerptFor(bytes: Uint8Array, patches: readonly Patch[], label?: string): Excerpt {
  const whole = { from: 0, to: bytes.length, line: 1 };
  // A match must not reach through a block: a character takes up to three bytes.
  const reach = patches.reduce((sum, { old_text }) => sum + 3 * old_text.length, 0);
  const isUtf8 = () => decodeText(bytes.subarray(0, 4), label).encoding === "utf-8";
  if (bytes.length < 4 * BLOCK_BYTES || reach > BLOCK_BYTES / 2 || !isUtf8()) return whole;

  const anchors = [...new Set(patches.map(anchorOf))];
  const blocks: (Excerpt & { mayMatch: boolean })[] = [];
  for (let [from, line] = [0, 1]; from < bytes.length;) {
    const end = bytes.indexOf(10, from + BLOCK_BYTES);
    const to = end < 0 ? bytes.length : end;
    // Each block but the first starts with an LF, so none is taken to have a byte order mark.
    const { text, fault } = decodeText(bytes.subarray(from, to));
    if (fault) return whole;
    blocks.push({ from, to, line, mayMatch: anchors.some((anchor) => text.includes(anchor)) });
    line += lineCount(withLf(`${text}\n`)) - 1;
    from = to;
  }
  const first = blocks.findIndex(({ mayMatch }) => mayMatch);
  if (first < 0) return whole;
  const last = blocks.findLastIndex(({ mayMatch }) => mayMatch);
  return { ...blocks[Math.max(0, first - 1)]!, to: (blocks[last + 1] ?? blocks[last]!).to };
}
