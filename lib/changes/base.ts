// A staged run's base: the workspace's files when it began. The journal holds their names and hashes.
// Their bytes lie in a pack beside the copy, in the same order, and can be had again from any checkout.
import * as z from "zod/mini";
import { sleep } from "../base/async.ts";
import { CtxError } from "../base/errors.ts";
import { writing } from "../base/file_writes.ts";
import { sha256Hex } from "../base/hash.ts";
import { isMissing } from "../base/paths.ts";
import { utf8 } from "../base/text.ts";
import { fileMode } from "../core/events.ts";
import { removeTree } from "../sandbox/os/tree.ts";
import {
  COARSE_MS,
  createContent,
  isUnspellable,
  MAX_FILE_BYTES,
  modeOf,
  peekContent,
} from "./content.ts";
import type { Pack, Slot } from "./pack.ts";
import { type Snapshot, stampOf } from "./snapshot.ts";
import type { Copied, Spare } from "./spare.ts";
import type { Listing } from "./walk.ts";

/** A file over {@link MAX_FILE_BYTES} is known by its size alone, and has an empty hash. */
const baseSchema = z.array(z.tuple([z.string(), fileMode, z.int().check(z.gte(0)), z.string()]));

export type Base = [path: string, mode: number, size: number, hash: string][];

/** A file that is in the copy. */
type Made = { stamp: string; hash: string; slot?: Slot };

/** After this much, timers and signals get their turn. */
const BATCH_BYTES = 8 << 20;

/** 128 bits tell any two files apart. */
export function shortHash(bytes: Uint8Array): string {
  return sha256Hex(bytes).slice(0, 32);
}

export function encodeBase(base: Base): Uint8Array {
  return utf8(JSON.stringify(base));
}

/** A base from the journal, which may have come with an import. */
export function decodeBase(bytes: Uint8Array): Base {
  try {
    return z.parse(baseSchema, JSON.parse(new TextDecoder().decode(bytes)));
  } catch (cause) {
    throw new CtxError("damaged_run", "the list of the run's base files is damaged", { cause });
  }
}

/** The base that these files of `root` would make. With `pack`, their bytes are added to it. */
export function readBase(root: string, files: readonly string[], pack?: Pack): Base {
  const base = files.flatMap((path): Base => {
    try {
      const info = Deno.lstatSync(`${root}/${path}`);
      if (info.size > MAX_FILE_BYTES) return [[path, modeOf(info), info.size, ""]];
      const { bytes, mode } = peekContent(`${root}/${path}`, info);
      pack?.add(bytes);
      return [[path, mode, bytes.length, shortHash(bytes)]];
    } catch (error) {
      const isClosed = error instanceof Deno.errors.PermissionDenied;
      if (isClosed || isUnspellable(path, error) || isMissing(error)) return [];
      throw error;
    }
  });
  pack?.flush();
  return base;
}

/**
 * Copies the listed files of `root` into the snapshot's tree and its pack, unless `spare` has them.
 * Gives the base, the paths that could not be read, and the stamps that a later copy can go by. A hard
 * link would be quicker, but a write to it reaches both.
 */
export async function copyBase(
  root: string,
  { files, folders, unreadable }: Listing,
  snapshot: Snapshot,
  { spare, signal }: { spare?: Spare; signal?: AbortSignal },
): Promise<{ base: Base; unread: string[]; stamps: Copied[] }> {
  const { pack, entries, walker: { root: copy } } = snapshot;
  const [base, stamps, unread]: [Base, Copied[], string[]] = [[], [], [...unreadable]];
  const settled = Date.now() - COARSE_MS;
  /** The part of the spare's pack that comes next in ours. Neighbours are copied in one go. */
  let due: Slot = { offset: 0, size: 0 };
  function flush(next = 0) {
    if (due.size) pack.append(spare!.pack, due);
    due = { offset: next, size: 0 };
  }

  function keep([, , stamp, offset, hash]: Copied, { size }: Deno.FileInfo): Made {
    if (!hash) return { stamp, hash };
    if (offset !== due.offset + due.size || due.size > BATCH_BYTES) flush(offset);
    const slot = { offset: pack.end + due.size, size };
    due.size += size;
    return { stamp, hash, slot };
  }

  function make(from: string, to: string, info: Deno.FileInfo): Made {
    // The times stay, so that a build takes the outputs in ignored folders for as fresh as they are.
    if (info.size > MAX_FILE_BYTES) {
      Deno.copyFileSync(from, to);
      Deno.utimeSync(to, info.mtime!, info.mtime!);
      return { stamp: stampOf(Deno.lstatSync(to)), hash: "" };
    }
    const content = peekContent(from, info);
    const stamp = stampOf(writing(to, () => createContent(to, content, info.mtime)));
    flush();
    return { stamp, hash: shortHash(content.bytes), slot: pack.add(content.bytes) };
  }

  let work = 0;
  for (const folder of folders) {
    if (!spare?.folders.has(folder)) Deno.mkdirSync(`${copy}/${folder}`);
  }
  for (const path of files) {
    const [from, to] = [`${root}/${path}`, `${copy}/${path}`];
    const old = spare?.files.get(path);
    try {
      const info = Deno.lstatSync(from);
      const [real, mode] = [stampOf(info), modeOf(info)];
      const isKept = old?.[1] === real;
      if (old && !isKept) Deno.removeSync(to);
      const { stamp, hash, slot } = isKept ? keep(old, info) : make(from, to, info);
      entries.set(path, { mode, slot, stamp });
      base.push([path, mode, slot?.size ?? info.size, hash]);
      const isTold = Number(info.ctime ?? NaN) < settled && (slot ?? info).size === info.size;
      if (isTold) stamps.push([path, real, stamp, slot?.offset ?? -1, hash]);
      work += info.size + 4096;
    } catch (error) {
      if (error instanceof Deno.errors.PermissionDenied || isUnspellable(path, error)) {
        unread.push(path);
      } else if (!isMissing(error)) throw error;
      if (old) removeTree(to);
    }
    if (work < BATCH_BYTES) continue;
    work = 0;
    await sleep(0);
    signal?.throwIfAborted();
  }
  flush();
  return { base, unread, stamps };
}
