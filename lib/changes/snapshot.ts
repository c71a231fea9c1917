// A tree as it was last seen, so that what a program did to it can be told, and taken back.
import { lstatIfPresent, MIB } from "../base/files.ts";
import { digest } from "../base/hash.ts";
import { isMissing } from "../base/paths.ts";
import { oneLine } from "../base/text.ts";
import { kindOf } from "../core/changes.ts";
import type { FileEdit } from "../tools/backend.ts";
import {
  COARSE_MS,
  type Content,
  foldersOf,
  isSameBytes,
  isUnspellable,
  MAX_FILE_BYTES,
  modeOf,
  peekContent,
  readContent,
} from "./content.ts";
import type { Pack, Slot } from "./pack.ts";
import type { Walker } from "./walk.ts";

/** The most that the changes of one call may hold, before and after. */
export const MAX_CALL_BYTES = 256 * MIB;
export const MAX_CALL_FILES = 50_000;

/** One file, as it was last seen. */
export interface Entry {
  mode: number;
  /** Absent for a file over {@link MAX_FILE_BYTES}, of which only the stamp is known. */
  slot?: Slot;
  /** While the file has this stamp, it is unchanged. Without one it is read and compared. */
  stamp?: string;
}

/** A path that no longer holds what its entry says. */
export interface Difference {
  path: string;
  was?: Entry;
  now?: Deno.FileInfo;
}

/** A program can set a file's mtime, but not its ctime. The inode tells of a swapped folder. */
export function stampOf({ ctime, mtime, size, ino, mode }: Deno.FileInfo): string {
  return `${ctime?.getTime()} ${mtime?.getTime()} ${size} ${ino} ${mode}`;
}

/** Why these differences are too much to record, if they are. */
export function excessOf(differences: readonly Difference[]): string | undefined {
  const huge = differences.find(({ was, now }) =>
    (was && !was.slot) || (now && now.size > MAX_FILE_BYTES)
  );
  if (huge) return `${huge.path} is over the limit of ${MAX_FILE_BYTES / MIB} MiB`;
  if (differences.length > MAX_CALL_FILES) return `it changed over ${MAX_CALL_FILES} files`;
  const bytes = differences
    .reduce((sum, { was, now }) => sum + (was?.slot?.size ?? 0) + (now?.size ?? 0), 0);
  if (bytes > MAX_CALL_BYTES) return `its changes are over ${MAX_CALL_BYTES / MIB} MiB`;
}

/** The files of a tree, with their bytes in a pack. */
export class Snapshot {
  readonly entries = new Map<string, Entry>();
  /** A file that changed at or after this time may change again and keep its stamp. */
  #settled = NaN;
  /** The paths that can be in no snapshot, and whether each has been told of. */
  readonly #unspellable = new Map<string, boolean>();

  /** `isPrivate`: the tree is ctx's own, on the pack's file system. */
  constructor(readonly walker: Walker, readonly pack: Pack, readonly isPrivate: boolean) {}

  /** Where the tree differs from the snapshot; with `only`, at those paths alone. */
  compare(only?: readonly string[]): Difference[] {
    this.#settled = this.isPrivate ? this.pack.now() : Date.now() - COARSE_MS;
    const listing = only ? undefined : this.#list();
    const listed = new Set(listing?.files);
    const isBlind = (path: string) => listing?.unreadable.some((at) => path.startsWith(`${at}/`));
    const paths = only ?? listed.union(this.entries);
    const differences: Difference[] = [];
    for (const path of paths) {
      const was = this.entries.get(path);
      try {
        // A known file that the walk did not meet is gone, or is ignored by now.
        const info = listed.has(path) || (!isBlind(path) && this.#isReachable(path))
          ? lstatIfPresent(this.#place(path))
          : undefined;
        if (!info && listed.has(path) && path.includes("\ufffd")) {
          this.#unspellable.getOrInsert(path, false);
        }
        const now = info?.isFile || info?.isSymlink ? info : undefined;
        if (was && now ? this.#isSame(path, was, now) : !(was || now) || isBlind(path)) continue;
        differences.push({ path, was, now });
      } catch (error) {
        if (!this.#isOutOfReach(path, error)) throw error;
      }
    }
    return differences.sort((a, b) => a.path < b.path ? -1 : 1);
  }

  /** Call it before a program starts: it could rewrite a file that new, and leave its stamp as it is. */
  distrustNewest(): void {
    const now = `${this.pack.now()} `;
    for (const entry of this.entries.values()) {
      if (entry.slot && entry.stamp?.startsWith(now)) entry.stamp = undefined;
    }
  }

  /** Takes differences into the snapshot, without saying what they were. */
  absorb(differences: readonly Difference[]): void {
    for (const difference of differences) this.#take(difference, peekContent);
  }

  /** Takes differences that have no {@link excessOf} into the snapshot, and gives them as edits. */
  edits(differences: readonly Difference[]): Promise<FileEdit[]> {
    const hashed = async (content?: Content) =>
      content && { ...content, hash: await digest(content.bytes) };
    return Promise.all(differences.map(async (difference) => {
      const { path, was } = difference;
      const [before, after] = [was && this.contentOf(was), this.#take(difference, readContent)];
      return { path, before: await hashed(before), after: await hashed(after) };
    })).then((edits) => edits.filter(({ before, after }) => before || after));
  }

  /** Why some paths are left out, if any has turned up since this was last asked. */
  whyLeftOut(): string | undefined {
    const fresh = [...this.#unspellable].filter(([, isTold]) => !isTold).map(([path]) => path);
    for (const path of fresh) this.#unspellable.set(path, true);
    if (fresh.length) return `the name or target of ${oneLine(fresh.join(", "), 200)} is not UTF-8`;
  }

  contentOf({ mode, slot }: Entry): Content {
    return { mode, bytes: this.pack.read(slot!) };
  }

  #place(path: string): string {
    return `${this.walker.root}/${path}`;
  }

  /** Whether only real folders lead to `path`. A symlink among them could lead anywhere. */
  #isReachable(path: string): boolean {
    return foldersOf(path).every((folder) => lstatIfPresent(this.#place(folder))?.isDirectory);
  }

  /** In the user's tree, files may go while we look, and some may be closed to us. */
  #isOutOfReach(path: string, error: unknown): boolean {
    if (isUnspellable(path, error)) return this.#unspellable.getOrInsert(path, false), true;
    return isMissing(error) || (!this.isPrivate && error instanceof Deno.errors.PermissionDenied);
  }

  #list() {
    const listing = this.walker.list();
    if (!this.isPrivate || listing.unreadable.length === 0) return listing;
    for (const folder of listing.unreadable) Deno.chmodSync(this.#place(folder), 0o755);
    return this.walker.list();
  }

  #read(path: string, info: Deno.FileInfo, read = peekContent): Content {
    const isClosed = this.isPrivate && info.isFile && !(modeOf(info) & 0o400);
    if (isClosed) Deno.chmodSync(this.#place(path), modeOf(info) | 0o400);
    return read(this.#place(path), info);
  }

  #stampIfSettled(info: Deno.FileInfo): string | undefined {
    const isSettled = (info.ctime?.getTime() ?? NaN) < this.#settled;
    return isSettled || info.size > MAX_FILE_BYTES ? stampOf(info) : undefined;
  }

  #isSame(path: string, was: Entry, now: Deno.FileInfo): boolean {
    if (was.stamp === stampOf(now)) return true;
    if (was.slot?.size !== now.size && !(was.slot && now.isSymlink)) return false;
    if (kindOf(was.mode) !== kindOf(modeOf(now))) return false;
    if (!isSameBytes(this.contentOf(was).bytes, this.#read(path, now).bytes)) return false;
    Object.assign(was, { mode: modeOf(now), stamp: this.#stampIfSettled(now) });
    return true;
  }

  #take({ path, now }: Difference, read: typeof readContent): Content | undefined {
    this.entries.delete(path);
    if (!now) return;
    try {
      const content = now.size > MAX_FILE_BYTES ? undefined : this.#read(path, now, read);
      const slot = content && this.pack.add(content.bytes);
      this.entries.set(path, { mode: modeOf(now), slot, stamp: this.#stampIfSettled(now) });
      return content;
    } catch (error) {
      if (!this.#isOutOfReach(path, error)) throw error;
    }
  }
}
