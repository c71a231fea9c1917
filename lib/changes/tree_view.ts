// What stands at the paths of a tree, following no symlink on the way.
import { dirname } from "node:path";
import { lstatIfPresent } from "../base/files.ts";
import { type Content, readContent } from "./content.ts";

/** It looks at each folder once, so it is for one pass over a tree that it does not change. */
export class TreeView {
  readonly #folders = new Map<string, boolean | null>([[".", true]]);

  constructor(readonly root: string) {}

  /** False if nothing is there; null if something else is, or stands on the way. */
  isFolder(path: string): boolean | null {
    return this.#folders.getOrInsertComputed(path, () => {
      const info = this.infoAt(path);
      return info === undefined ? false : info?.isDirectory || null;
    });
  }

  /** Null if a file or a symlink stands on the way. */
  infoAt(path: string): Deno.FileInfo | undefined | null {
    const isThere = this.isFolder(dirname(path));
    return isThere ? lstatIfPresent(`${this.root}/${path}`) : isThere === null ? null : undefined;
  }

  /** Null if a folder, a device or a symlink on the way leaves no room for a file. */
  contentAt(path: string, info = this.infoAt(path)): Content | undefined | null {
    return info &&
      (info.isFile || info.isSymlink ? readContent(`${this.root}/${path}`, info) : null);
  }
}
