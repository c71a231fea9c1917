// What a checkout tracks, going by its index.
import { join } from "node:path";
import { statIfVisible } from "../base/optional_file.ts";
import { decodeText, utf8, withLf } from "../base/text.ts";
import { type Visit, visitIndex } from "./index_file.ts";
import { readObject } from "./objects.ts";

/** Where a checkout's files are. */
export interface Repository {
  top: string;
  gitDir: string;
  index: string;
  objects: string;
  hashBytes: number;
}

const SLASH = 0x2f;
const decoder = new TextDecoder();

/** As `visitIndex`, but it also goes into each folder of a sparse index that is on disk after all. */
function visitTracked({ top, gitDir, index, objects, hashBytes }: Repository, visit: Visit): void {
  const expanding: Visit = (name, length, bytes, idAt) => {
    visit(name, length, bytes, idAt);
    if (name[length - 1] !== SLASH) return;
    const folder = decoder.decode(name.subarray(0, length));
    if (!statIfVisible(join(top, folder))) return;
    const tree = readObject(objects, bytes.subarray(idAt, idAt + hashBytes)) ?? new Uint8Array();
    // Each entry of a tree is its mode, a space, its name, a NUL and its id.
    for (let at = 0, end; (end = tree.indexOf(0, at)) > 0; at = end + 1 + hashBytes) {
      const [, mode, own] = /^(\d*) ?(.*)/s.exec(decoder.decode(tree.subarray(at, end)))!;
      const path = utf8(folder + own + (mode === "40000" ? "/" : ""));
      expanding(path, path.length, tree, end + 1);
    }
  };
  visitIndex(index, gitDir, hashBytes, expanding);
}

/**
 * The tracked paths under `prefix`, less that prefix, each ending in a NUL. One text is much quicker
 * to make and to hand to a Worker than many.
 */
export function trackedPaths(repository: Repository, prefix: string): string {
  const wanted = utf8(prefix);
  let [found, size] = [new Uint8Array(65_536), 0];
  visitTracked(repository, (name, length) => {
    if (length <= wanted.length || wanted.some((byte, i) => byte !== name[i])) return;
    if (size + length >= found.length) {
      found = new Uint8Array(found.buffer.transfer(2 * (size + length)));
    }
    for (let i = wanted.length; i < length; i++) found[size++] = name[i]!;
    size++;
  });
  return decoder.decode(found.subarray(0, size));
}

const IGNORE_FILE = utf8(".gitignore");

/**
 * The text of each `.gitignore` that a sparse checkout has left out of a folder that is on disk, by
 * that folder. Git obeys those all the same. One that cannot be read is taken to ignore everything.
 */
export function absentIgnoreFiles(repository: Repository): Record<string, string> {
  const { top, objects, hashBytes } = repository;
  const texts: Record<string, string> = {};
  visitTracked(repository, (name, length, bytes, idAt) => {
    const start = length - IGNORE_FILE.length;
    if (start && name[start - 1] !== SLASH) return;
    if (IGNORE_FILE.some((byte, i) => byte !== name[start + i])) return;
    const folder = decoder.decode(name.subarray(0, start));
    if (!statIfVisible(join(top, folder)) || statIfVisible(join(top, folder, ".gitignore"))) return;
    const blob = readObject(objects, bytes.subarray(idAt, idAt + hashBytes));
    texts[folder] = blob ? withLf(decodeText(blob).text) : "*";
  });
  return texts;
}
