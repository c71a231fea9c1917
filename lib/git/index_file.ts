// The entries of git's index file, whose layout `man gitformat-index` gives.
import { join } from "node:path";
import { bytesIfReadable } from "../base/optional_file.ts";

const SIGNATURE = 0x44495243; // "DIRC"
const LINK = 0x6c696e6b; // "link"
const HEADER_BYTES = 12;
/** The times, device, inode, mode, owner and size that start an entry. */
const STAT_BYTES = 40;
const EXTENDED = 0x4000;

/**
 * Hears of an entry. Its path is the first `length` bytes of `name`, which the next entry reuses, and
 * the id of its object starts at `idAt` in `bytes`.
 */
export type Visit = (name: Uint8Array, length: number, bytes: Uint8Array, idAt: number) => void;

export const viewOf = (bytes: Uint8Array) =>
  new DataView(bytes.buffer, bytes.byteOffset, bytes.length);

/** Visits the entries of one file, and gives where they end. */
function visitFile(index: Uint8Array, hashBytes: number, visit: Visit): number {
  const view = viewOf(index);
  if (index.length < HEADER_BYTES || view.getUint32(0) !== SIGNATURE) return index.length;
  const version = view.getUint32(4);
  const name = new Uint8Array(65_536);
  let [at, length] = [HEADER_BYTES, 0];
  for (let left = view.getUint32(8); left > 0; left--) {
    const start = at;
    at += STAT_BYTES + hashBytes + 2;
    if (at >= index.length) return index.length;
    if (view.getUint16(at - 2) & EXTENDED) at += 2;
    // In version 4, a name starts with how many bytes to drop from the end of the one before.
    let dropped = version < 4 ? length : index[at]! & 0x7f;
    while (version >= 4 && index[at++]! & 0x80) dropped = (dropped + 1) << 7 | index[at]! & 0x7f;
    length -= dropped;
    if (length < 0) return index.length;
    while (index[at]) name[length++] = index[at++]!;
    at = version < 4 ? start + ((at - start + 8) & ~7) : at + 1;
    visit(name, length, index, start + STAT_BYTES);
  }
  return at;
}

/** Whether each bit of an EWAH bitmap is set, in turn. Past its end none is. */
function* bitsOf(bitmap: Uint8Array): Generator<boolean, void> {
  const view = viewOf(bitmap);
  const end = bitmap.length < 8 ? 0 : Math.min(8 + 8 * view.getUint32(4), bitmap.length - 7);
  for (let at = 8, literals = 0; at < end; at += 8) {
    const word = view.getBigUint64(at);
    if (literals-- > 0) {
      for (let bit = 0n; bit < 64n; bit++) yield Boolean(word >> bit & 1n);
      continue;
    }
    // This word has a bit, how many words of only that bit it stands for, and how many words follow.
    for (let run = 64 * Number(word >> 1n & 0xffffffffn); run > 0; run--) yield Boolean(word & 1n);
    literals = Number(word >> 33n);
  }
}

/**
 * Visits each tracked path. A sparse index has a folder, ending in a slash, for all that lies outside
 * the checkout. A file that cannot be understood gives fewer paths, and then more is left out.
 */
export function visitIndex(file: string, gitDir: string, hashBytes: number, visit: Visit): void {
  const index = bytesIfReadable(file) ?? new Uint8Array();
  const view = viewOf(index);
  let at = visitFile(index, hashBytes, visit);
  const hasExtension = () => at + 8 + hashBytes <= index.length;
  while (hasExtension() && view.getUint32(at) !== LINK) at += 8 + view.getUint32(at + 4);
  if (!hasExtension()) return;

  // A split index names the file that has most of its entries, and says which of those are gone.
  const link = index.subarray(at + 8, at + 8 + view.getUint32(at + 4));
  const shared = join(gitDir, `sharedindex.${link.subarray(0, hashBytes).toHex()}`);
  const gone = bitsOf(link.subarray(hashBytes));
  visitFile(bytesIfReadable(shared) ?? new Uint8Array(), hashBytes, (...entry) => {
    if (!gone.next().value) visit(...entry);
  });
}
