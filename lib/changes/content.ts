// What stands at one path of a tree, a file or a symlink, and how to read and place it.
import { dirname } from "node:path";
import { MIB, readInto, writeAll } from "../base/files.ts";
import { isMissing } from "../base/paths.ts";
import { utf8 } from "../base/text.ts";
import { SYMLINK } from "../core/changes.ts";

/** The most that one changed file may hold. */
export const MAX_FILE_BYTES = 64 * MIB;

/** The coarsest time stamps that a file system has. */
export const COARSE_MS = 2000;

/** A file's bytes and permissions, or a symlink's target with the mode {@link SYMLINK}. */
export interface Content {
  bytes: Uint8Array;
  mode: number;
}

export function modeOf(info: Deno.FileInfo): number {
  return info.isSymlink ? SYMLINK : Deno.build.os === "windows" ? 0o644 : info.mode! & 0o777;
}

/** Deno gives a ctime in whole seconds, so the other times have to say when in that second. */
export function changedAt({ ctime, mtime, birthtime }: Deno.FileInfo): number {
  const second = Number(ctime);
  return Math.max(second, ...[mtime, birthtime].map(Number).filter((at) => at < second + 1000));
}

/** Reads the file or symlink that `info` describes, following no link. */
export function readContent(path: string, info: Deno.FileInfo): Content {
  const bytes = info.isSymlink ? utf8(Deno.readLinkSync(path)) : Deno.readFileSync(path);
  return { bytes, mode: modeOf(info) };
}

let scratch: Uint8Array | undefined;

/** As {@link readContent} and quicker, but the next call writes over the bytes. */
export function peekContent(path: string, info: Deno.FileInfo): Content {
  scratch ??= new Uint8Array(MIB);
  if (info.isSymlink || info.size >= scratch.length) return readContent(path, info);
  using file = Deno.openSync(path);
  const bytes = readInto(file, scratch);
  return bytes.length === info.size ? { bytes, mode: modeOf(info) } : readContent(path, info);
}

/** Whether `error` came of a name or a link's target that is not UTF-8, which Deno cannot handle. */
export function isUnspellable(path: string, error: unknown): boolean {
  return error instanceof Deno.errors.InvalidData || (isMissing(error) && path.includes("\ufffd"));
}

export function isSameBytes(a: Uint8Array, b: Uint8Array): boolean {
  if (a.length !== b.length) return false;
  for (let at = 0; at < a.length; at++) if (a[at] !== b[at]) return false;
  return true;
}

/** The folders that a relative path leads through, the outermost first. */
export function foldersOf(path: string): string[] {
  const parent = dirname(path);
  return parent === "." ? [] : [...foldersOf(parent), parent];
}

/**
 * Makes a file or a symlink where there is none, and describes it. A file gets the time `mtime`. It is
 * not synced, so it is for a private copy.
 */
export function createContent(
  path: string,
  { bytes, mode }: Content,
  mtime?: Date | null,
): Deno.FileInfo {
  if (mode === SYMLINK) {
    Deno.symlinkSync(new TextDecoder().decode(bytes), path);
    return Deno.lstatSync(path);
  }
  using file = Deno.openSync(path, { write: true, createNew: true, mode });
  writeAll(file, bytes);
  if (mtime) file.utimeSync(mtime, mtime);
  const info = file.statSync();
  if (modeOf(info) === mode || Deno.build.os === "windows") return info;
  // The umask has taken some of it.
  Deno.chmodSync(path, mode);
  return file.statSync();
}
