// Making a private copy hold what its snapshot says.
import { basename } from "node:path";
import { CtxError } from "../base/errors.ts";
import { lstatIfPresent } from "../base/files.ts";
import { removeTree } from "../sandbox/os/tree.ts";
import { changedAt, createContent, foldersOf } from "./content.ts";
import { type Difference, type Snapshot, stampOf } from "./snapshot.ts";

/** Each ignore file that is put right can bring more files into view. */
const MAX_PASSES = 64;

/** Makes each folder on the way to `path` a real one that can be written. */
function clearWay(root: string, path: string): void {
  for (const folder of foldersOf(path).map((name) => `${root}/${name}`)) {
    const info = lstatIfPresent(folder);
    if (info?.isDirectory) {
      if (info.mode && ~info.mode & 0o700) Deno.chmodSync(folder, info.mode | 0o700);
      continue;
    }
    if (info) Deno.removeSync(folder);
    Deno.mkdirSync(folder);
  }
}

function putBack(snapshot: Snapshot, { path, was }: Difference, realRoot: string): void {
  const { root } = snapshot.walker;
  const place = `${root}/${path}`;
  clearWay(root, path);
  removeTree(place);
  if (was?.slot) createContent(place, snapshot.contentOf(was));
  else if (was) {
    Deno.copyFileSync(`${realRoot}/${path}`, place);
    was.stamp = stampOf(Deno.lstatSync(place));
  }
}

/** Takes back every difference from the snapshot. A file too large for it comes from `realRoot`. */
export function restore(snapshot: Snapshot, realRoot: string): void {
  for (let pass = 0; pass < MAX_PASSES; pass++) {
    const all = snapshot.compare();
    if (all.length === 0) return;
    // These go first, so that the files which they should be hiding are not taken for new ones.
    const rules = all.filter(({ path }) => basename(path) === ".gitignore");
    const due = (rules.length ? rules : all).toSorted((a, b) => Number(!!a.was) - Number(!!b.was));
    for (const difference of due) putBack(snapshot, difference, realRoot);
  }
  throw new CtxError("damaged_run", "the run's private copy cannot be restored", {
    hint: "something else is writing to it, or this file system takes two of its names for one",
  });
}

/**
 * Removes what no snapshot holds and was written at or after `since`: ignored files, and new folders
 * that are empty without them. Otherwise a program that runs again would find its own half-made output.
 * A file that a `backup` lacks goes too, as one that was moved keeps its times.
 */
export function removeLeftovers(
  { walker, entries }: Snapshot,
  since: number,
  backup?: string,
): void {
  const visit = (path: string) => {
    const place = `${walker.root}/${path}`;
    const info = lstatIfPresent(place);
    if (!info || entries.has(path) || basename(path) === ".git") return;
    const isMoved = (name = path) =>
      backup && !lstatIfPresent(`${backup}/${path}`) && walker.ignores(name);
    if (!info.isDirectory) {
      return void ((changedAt(info) >= since || isMoved()) && Deno.removeSync(place));
    }
    if (info.mode && ~info.mode & 0o700) Deno.chmodSync(place, info.mode | 0o700);
    for (const { name } of [...Deno.readDirSync(place)]) visit(`${path}/${name}`);
    const isNew = (info.birthtime?.getTime() ?? changedAt(info)) >= since || isMoved(`${path}/-`);
    if (isNew && [...Deno.readDirSync(place)].length === 0) Deno.removeSync(place);
  };
  for (const { name } of [...Deno.readDirSync(walker.root)]) visit(name);
}
