import { dirname, join } from "node:path";
import { InputError, messageOf } from "./errors.ts";
import { isMissing, realPath } from "./paths.ts";
import { decodeText, utf8, withLf } from "./text.ts";

/** One mebibyte, in bytes. */
export const MIB = 1024 * 1024;

/** What `work` gives, or undefined when the path that it uses does not exist. */
export function unlessMissing<T>(work: () => T): T | undefined {
  try {
    return work();
  } catch (error) {
    if (!isMissing(error)) throw error;
  }
}

/** `Deno.stat`, or undefined when nothing is there. */
export function statIfPresent(path: string): Deno.FileInfo | undefined {
  return unlessMissing(() => Deno.statSync(path));
}

/** `Deno.lstat`, or undefined when nothing is there. */
export function lstatIfPresent(path: string): Deno.FileInfo | undefined {
  return unlessMissing(() => Deno.lstatSync(path));
}

/** Throws unless `path` is a regular file of at most `maxBytes`. `shown` names it in the error. */
export function checkFile(path: string, maxBytes: number, shown: string): Deno.FileInfo {
  const info = statIfPresent(path);
  if (!info) {
    throw new InputError("not_found", `${shown} does not exist`, { hint: "check the path" });
  }
  if (!info.isFile) {
    throw new InputError("not_a_file", `${shown} is not a regular file`, { hint: "name a file" });
  }
  if (info.size > maxBytes) {
    const limit = maxBytes % MIB ? `${maxBytes} bytes` : `${maxBytes / MIB} MiB`;
    throw new InputError("too_large", `${shown} is ${info.size} bytes; the limit is ${limit}`, {
      hint: "make the file smaller, or split it",
    });
  }
  return info;
}

/**
 * Reads a regular file of at most `maxBytes`. A FIFO or a device is refused before it can block.
 * `allocate` makes the array that it is read into.
 */
export function readBytes(
  path: string,
  maxBytes: number = MIB,
  shown: string = path,
  allocate?: (size: number) => Uint8Array,
): Uint8Array {
  const info = checkFile(path, maxBytes, shown);
  if (!allocate) return Deno.readFileSync(path);
  // One byte more, to tell a file whose size has changed meanwhile.
  const bytes = allocate(info.size + 1);
  using file = Deno.openSync(path);
  const read = readInto(file, bytes);
  return read.length === info.size ? read : readBytes(path, maxBytes, shown);
}

/** Reads until a regular file ends or `buffer` is full, and gives the part that was filled. */
export function readInto(file: Deno.FsFile, buffer: Uint8Array): Uint8Array {
  let size = 0;
  // A regular file gives less than was asked for only at its end or, over a network, in whole blocks.
  for (let read; size < buffer.length && size % 512 === 0; size += read) {
    if (!(read = file.readSync(size ? buffer.subarray(size) : buffer))) break;
  }
  return buffer.subarray(0, size);
}

/** Reads UTF-8, or what a byte order mark names, giving LF line ends. Bad bytes become U+FFFD. */
export function readText(path: string, maxBytes: number = MIB, shown: string = path): string {
  return withLf(decodeText(readBytes(path, maxBytes, shown)).text);
}

/** As {@link readText}, for a script or a schema, whose meaning a replaced byte would change. */
export function readValidText(path: string, maxBytes: number = MIB, shown: string = path): string {
  const { text, fault } = decodeText(readBytes(path, maxBytes, shown));
  if (!fault) return withLf(text);
  throw new InputError("bad_encoding", `${shown}: ${fault}`, { hint: "save the file as UTF-8" });
}

/** Closes a file or folder to all but its owner, if it is there and ours. It follows no symlink. */
export function makePrivate(path: string): void {
  try {
    const { mode, isSymlink } = Deno.lstatSync(path);
    if (mode && mode & 0o077 && !isSymlink) Deno.chmodSync(path, mode & 0o700);
  } catch {
    // Some file systems have no modes, and only an owner may change one.
  }
}

/** Gives `path` the mode of `like`, and its owner: root in a container would take over the file. */
function makeLike(path: string, like: Deno.FileInfo): void {
  if (Deno.build.os === "windows") return;
  try {
    Deno.chownSync(path, like.uid, like.gid);
  } catch {
    // Few accounts may give a file away.
  }
  // The mode given to open() is masked by the umask, and chown clears the set-id bits.
  Deno.chmodSync(path, like.mode! & 0o7777);
}

/** Writes all of `data` at the file's position. */
export function writeAll(file: Deno.FsFile, data: string | Uint8Array): void {
  const bytes = typeof data === "string" ? utf8(data) : data;
  for (let at = 0; at < bytes.length;) at += file.writeSync(bytes.subarray(at));
}

/** Writes a new file to the disk, with the mode and owner of `target` if that exists. */
export function fillLike(
  target: string,
  { path, file }: { path: string; file: Deno.FsFile },
  parts: readonly Uint8Array[],
): void {
  for (const bytes of parts) writeAll(file, bytes);
  file.syncSync();
  const kept = statIfPresent(target);
  if (kept) makeLike(path, kept);
}

/** Makes the renames in a folder outlast a crash. Windows has no way to ask for that. */
export function syncFolder(path: string): void {
  if (Deno.build.os === "windows") return;
  using folder = Deno.openSync(path);
  folder.syncSync();
}

/** A file that is being written, and takes its target's place only when it is finished. */
export interface Draft extends Disposable {
  write(data: string | Uint8Array): void;
  finish(): void;
}

/** Removes the drafts that killed processes left in a folder. One with content and no lock is such. */
function removeAbandonedDrafts(folder: string): void {
  try {
    for (const { name, isFile } of [...Deno.readDirSync(folder)]) {
      if (!isFile || !/^\.ctx-[-0-9a-f]{36}\.tmp$/.test(name)) continue;
      using file = Deno.openSync(join(folder, name));
      if (file.statSync().size && file.tryLockSync(true)) Deno.removeSync(join(folder, name));
    }
  } catch {
    // A folder may be open to writing alone, and a draft may be another account's.
  }
}

/** Has a fault of the disk in `work` name `path`. It would name a temporary file, or none at all. */
function writing<T>(path: string, work: () => T): T {
  try {
    return work();
  } catch (error) {
    const [cause] = /^[^:]*\(os error \d+\)/.exec(messageOf(error)) ?? [];
    if (cause && error instanceof Error) error.message = `cannot write ${path}: ${cause}`;
    throw error;
  }
}

/**
 * Starts to replace a file so that a crash leaves the old content or the new, never a mix. A symlink
 * is followed and kept, and so are a file's mode and owner; `mode` applies to a new file.
 */
export function draftOf(path: string, mode?: number): Draft {
  const target = realPath(path);
  writing(path, () => Deno.mkdirSync(dirname(target), { recursive: true }));
  removeAbandonedDrafts(dirname(target));
  const temporary = join(dirname(target), `.ctx-${crypto.randomUUID()}.tmp`);
  mode = statIfPresent(target)?.mode ?? mode;
  const file = writing(
    path,
    () => Deno.openSync(temporary, { write: true, createNew: true, mode }),
  );
  file.lockSync(true);
  return {
    write: (data) => writing(path, () => writeAll(file, data)),
    finish: () =>
      writing(path, () => {
        fillLike(target, { path: temporary, file }, []);
        Deno.renameSync(temporary, target);
        syncFolder(dirname(target));
      }),
    [Symbol.dispose]() {
      file.close();
      if (statIfPresent(temporary)) Deno.removeSync(temporary);
    },
  };
}

/** Replaces a file in one go, as {@link draftOf} describes. */
export function writeAtomic(path: string, data: string | Uint8Array, mode?: number): void {
  using draft = draftOf(path, mode);
  draft.write(data);
  draft.finish();
}

/** Throws what a write to `path` would, and leaves it as it is. A full disk still takes an empty file. */
export function tryWriting(path: string): void {
  using draft = draftOf(path);
  draft.write(new Uint8Array(4096));
}
