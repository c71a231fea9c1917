// A staged run's base: the workspace's files when it began. The journal holds their names and hashes.
// Their bytes lie in a pack beside the copy, in the same order, and can be had again from any checkout.
import { hash } from "node:crypto";
import * as z from "zod/mini";
import { sleep } from "../base/async.ts";
import { CtxError } from "../base/errors.ts";
import { isMissing } from "../base/paths.ts";
import { utf8 } from "../base/text.ts";
import { SYMLINK } from "../core/changes.ts";
import { fileMode } from "../core/events.ts";
import { createContent, MAX_FILE_BYTES, modeOf, readContent } from "./content.ts";
import { type Snapshot, stampOf } from "./snapshot.ts";
import type { Listing } from "./walk.ts";

/** A file over {@link MAX_FILE_BYTES} is known by its size alone, and has an empty hash. */
const baseSchema = z.array(z.tuple([z.string(), fileMode, z.int().check(z.gte(0)), z.string()]));

export type Base = [path: string, mode: number, size: number, hash: string][];

/** After this much, timers and signals get their turn. */
const BATCH_BYTES = 8 << 20;

/** 128 bits tell any two files apart. Web Crypto would hand each small file to another thread. */
export function shortHash(bytes: Uint8Array): string {
  return hash("sha256", bytes).slice(0, 32);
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

/**
 * Copies the listed files of `root` into the snapshot's empty tree and its pack. Gives the base, and
 * the paths that could not be read. A hard link would be quicker, but a write to it reaches both.
 */
export async function copyBase(
  root: string,
  { files, folders, unreadable }: Listing,
  snapshot: Snapshot,
  signal?: AbortSignal,
): Promise<{ base: Base; unread: string[] }> {
  const { pack, entries, walker: { root: copy } } = snapshot;
  const base: Base = [];
  const unread = [...unreadable];
  let copied = 0;
  for (const folder of folders) Deno.mkdirSync(`${copy}/${folder}`);
  for (const path of files) {
    const [from, to] = [`${root}/${path}`, `${copy}/${path}`];
    let info, content;
    try {
      info = Deno.lstatSync(from);
      if (info.size <= MAX_FILE_BYTES) content = readContent(from, info);
      else Deno.copyFileSync(from, to);
    } catch (error) {
      if (!isMissing(error) && !(error instanceof Deno.errors.PermissionDenied)) throw error;
      // Deno lists a name that is not UTF-8, and has no way to open it.
      if (!isMissing(error) || path.includes("\ufffd")) unread.push(path);
      continue;
    }
    const mode = modeOf(info);
    if (content) createContent(to, content);
    // So that a build takes the outputs in ignored folders for as fresh as they are.
    if (mode !== SYMLINK) Deno.utimeSync(to, info.mtime!, info.mtime!);
    const slot = content && pack.add(content.bytes);
    entries.set(path, { mode, slot, stamp: stampOf(Deno.lstatSync(to)) });
    base.push([path, mode, slot?.size ?? info.size, content ? shortHash(content.bytes) : ""]);
    if ((copied += info.size + 4096) < BATCH_BYTES) continue;
    copied = 0;
    await sleep(0);
    signal?.throwIfAborted();
  }
  return { base, unread };
}
