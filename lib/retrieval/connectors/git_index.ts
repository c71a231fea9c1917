// The names in git's index file, whose layout `man gitformat-index` gives.
import { utf8 } from "../../base/text.ts";

const SIGNATURE = 0x44495243; // "DIRC"
const HEADER_BYTES = 12;
/** The times, device, inode, mode, owner and size that start an entry. */
const STAT_BYTES = 40;
const EXTENDED = 0x4000;

/**
 * The tracked paths under `prefix`, less that prefix, each ending in a NUL. One text is much
 * quicker to make and to hand to a Worker than many. A file that cannot be understood gives fewer
 * paths, as does the shared half of a split index, and then more is left out, never less.
 */
export function trackedPaths(index: Uint8Array, hashBytes: number, prefix: string): string {
  const view = new DataView(index.buffer, index.byteOffset, index.length);
  if (index.length < HEADER_BYTES || view.getUint32(0) !== SIGNATURE) return "";
  const [version, wanted] = [view.getUint32(4), utf8(prefix)];
  const name = new Uint8Array(65_536);
  let [found, size, length] = [new Uint8Array(index.length), 0, 0];
  for (let at = HEADER_BYTES, left = view.getUint32(8); left > 0; left--) {
    const start = at;
    at += STAT_BYTES + hashBytes + 2;
    if (at >= index.length) break;
    if (view.getUint16(at - 2) & EXTENDED) at += 2;
    // In version 4, a name starts with how many bytes to drop from the end of the one before.
    let dropped = version < 4 ? length : index[at]! & 0x7f;
    while (version >= 4 && index[at++]! & 0x80) dropped = (dropped + 1) << 7 | index[at]! & 0x7f;
    length -= dropped;
    if (length < 0) break;
    while (index[at]) name[length++] = index[at++]!;
    at = version < 4 ? start + ((at - start + 8) & ~7) : at + 1;

    if (length <= wanted.length || wanted.some((byte, i) => byte !== name[i])) continue;
    if (size + length >= found.length) {
      found = new Uint8Array(found.buffer.transfer(2 * (size + length)));
    }
    for (let i = wanted.length; i < length; i++) found[size++] = name[i]!;
    size++;
  }
  return new TextDecoder().decode(found.subarray(0, size));
}
