// Reads single objects of a repository, loose or packed, as `man gitformat-pack` lays them out. Only
// a sparse checkout needs this, for the ignore files that it has left off the disk.
import { join, resolve } from "node:path";
import { bytesIfReadable, textIfReadable } from "../base/optional_file.ts";
import { viewOf } from "./index_file.ts";

/** Far more than a tree or an ignore file takes. */
const MAX_BYTES = 16_000_000;
const MAX_DELTAS = 4096;
const [OFFSET_DELTA, ID_DELTA] = [6, 7];
/** Where the sorted ids start in a pack's index, after a header and a count for each first byte. */
const IDS = 8 + 256 * 4;

/** What follows the compressed stream is passed over. Loading zlib is slow, so it waits till now. */
function inflate(bytes: Uint8Array): Uint8Array {
  return process.getBuiltinModule("node:zlib").inflateSync(bytes, { maxOutputLength: MAX_BYTES });
}

function readAt(file: Deno.FsFile, offset: number, size: number): Uint8Array {
  const bytes = new Uint8Array(Math.min(size, MAX_BYTES));
  file.seekSync(offset, Deno.SeekMode.Start);
  return bytes.subarray(0, file.readSync(bytes) ?? 0);
}

/** Where an object starts in the pack that `indexFile` describes. */
function offsetIn(indexFile: string, id: Uint8Array): number | undefined {
  using file = Deno.openSync(indexFile);
  const number = (at: number) => viewOf(readAt(file, at, 4)).getUint32(0);
  const [count, wanted] = [number(IDS - 4), id.toHex()];
  for (let low = 0, high = count; low < high;) {
    const middle = (low + high) >>> 1;
    const found = readAt(file, IDS + middle * id.length, id.length).toHex();
    if (found < wanted) low = middle + 1;
    else if (found > wanted) high = middle;
    else {
      const offsets = IDS + count * (id.length + 4);
      const offset = number(offsets + middle * 4);
      const large = offsets + count * 4 + (offset - 2 ** 31) * 8;
      return offset < 2 ** 31 ? offset : number(large) * 2 ** 32 + number(large + 4);
    }
  }
}

/** A delta is two sizes, then orders to copy a span of `base` or to add the bytes that follow. */
function patched(base: Uint8Array, delta: Uint8Array): Uint8Array {
  let at = 0;
  const size = (shift = 1): number =>
    (delta[at]! & 0x7f) * shift + (delta[at++]! & 0x80 ? size(shift * 128) : 0);
  const field = (present: number, bytes: number): number =>
    bytes && (present & 1 ? delta[at++]! : 0) + 256 * field(present >> 1, bytes - 1);
  size();
  const made = new Uint8Array(Math.min(size(), MAX_BYTES));
  for (let filled = 0; at < delta.length;) {
    const order = delta[at++]!;
    const from = order & 0x80 ? field(order, 4) : undefined;
    const part = from === undefined
      ? delta.subarray(at, at += order)
      : base.subarray(from, from + (field(order >> 4, 3) || 0x10000));
    made.set(part, filled);
    filled += part.length;
  }
  return made;
}

function unpacked(name: string, offset: number, hashBytes: number, depth = 0): Uint8Array {
  if (depth > MAX_DELTAS) throw new RangeError("the deltas form a loop");
  let [at, size, base] = [1, 0, offset];
  let bytes: Uint8Array;
  {
    using pack = Deno.openSync(`${name}.pack`);
    const head = readAt(pack, offset, 16);
    size = head[0]! & 15;
    for (let shift = 16; head[at - 1]! & 0x80; shift *= 128) size += (head[at++]! & 0x7f) * shift;
    bytes = readAt(pack, offset, size + (size >> 3) + 1024);
  }
  const type = bytes[0]! >> 4 & 7;
  if (type === OFFSET_DELTA) {
    let back = bytes[at]! & 0x7f;
    while (bytes[at++]! & 0x80) back = (back + 1) * 128 + (bytes[at]! & 0x7f);
    base -= back;
  } else if (type === ID_DELTA) {
    base = offsetIn(`${name}.idx`, bytes.subarray(at, at += hashBytes))!;
  } else return inflate(bytes.subarray(at));
  return patched(unpacked(name, base, hashBytes, depth + 1), inflate(bytes.subarray(at)));
}

/** An object's content; undefined if it cannot be read, as in a partial clone that lacks it. */
export function readObject(objects: string, id: Uint8Array): Uint8Array | undefined {
  const borrowed = textIfReadable(join(objects, "info", "alternates")).split("\n").filter(Boolean);
  for (const folder of [objects, ...borrowed.map((path) => resolve(objects, path))]) {
    try {
      const loose = bytesIfReadable(join(folder, id.toHex().replace(/^../, "$&/")));
      const whole = loose && inflate(loose);
      if (whole) return whole.subarray(whole.indexOf(0) + 1);
      for (const { name } of Deno.readDirSync(join(folder, "pack"))) {
        const path = join(folder, "pack", name);
        const offset = name.endsWith(".idx") && offsetIn(path, id);
        if (offset) return unpacked(path.slice(0, -4), offset, id.length);
      }
    } catch {
      // The next folder may have it.
    }
  }
}
