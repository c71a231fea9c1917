// Which watches cover a tree. One recursive watch on its root would also cover `.git` and each
// `node_modules`, and use up the system's watches. One watch for each folder is no better: Deno
// compares every event with every watched path, for 6 ms an event at 4,000 of them.
import { join } from "node:path";
import { isInside, portablePath } from "../../base/paths.ts";
import { foldersAbove, type PathScope } from "../path_scope.ts";

const MOST_WATCHES = 200;

function foldersIn(path: string): string[] {
  try {
    return [...Deno.readDirSync(path)].flatMap(({ name, isDirectory }) => isDirectory ? name : []);
  } catch {
    return []; // It has gone, and an event says so.
  }
}

/** The folders that each source in a tree does not enter. */
export class LeftOut {
  readonly #root: string;
  readonly #sources: readonly { root: string }[];
  /** By source and `source_id`: whether a recursive watch would spread far in that folder. */
  readonly #folders = new Map<object, Map<string, boolean>>();

  constructor(root: string, sources: readonly { root: string }[]) {
    this.#root = root;
    this.#sources = sources;
  }

  /**
   * Takes in what a sync left out, within its `scope` if it had one. Once every source has been heard,
   * gives the folders that none needs, relative to the tree's root, and whether each is worth avoiding.
   */
  update(source: { root: string }, paths: readonly string[], scope?: PathScope) {
    const folders = this.#folders.get(source) ?? new Map<string, boolean>();
    this.#folders.set(source, folders);
    for (const path of folders.keys()) if (scope?.reaches(path) ?? true) folders.delete(path);
    for (const path of paths) folders.set(path, foldersIn(join(source.root, path)).length > 0);
    if (this.#folders.size < this.#sources.length) return;
    return new Map(
      this.#sources.flatMap((one) =>
        [...this.#folders.get(one)!].flatMap(([path, isAvoided]) => {
          const folder = join(one.root, path);
          const isNeeded = this.#sources.some((other) =>
            other !== one && this.#needs(other, folder)
          );
          return isNeeded ? [] : [[portablePath(this.#root, folder), isAvoided] as const];
        })
      ),
    );
  }

  #needs(source: { root: string }, folder: string): boolean {
    if (isInside(folder, source.root)) return true;
    if (!isInside(source.root, folder)) return false;
    const path = portablePath(source.root, folder);
    return ![...foldersAbove(path), path].some((one) => this.#folders.get(source)!.has(one));
  }
}

/**
 * The folders to watch, relative to `root`, and whether each is watched with all below it. `leftOut`
 * has the folders that are not indexed, and whether each is worth avoiding.
 */
export function planWatches(
  root: string,
  leftOut: ReadonlyMap<string, boolean>,
): Map<string, boolean> {
  const avoided = [...leftOut].flatMap(([path, isAvoided]) => isAvoided ? path : []);
  const onTheWay = new Set(avoided.flatMap(foldersAbove));
  if (avoided.length > 0) onTheWay.add("");
  const plan = new Map([["", true]]);
  // The loop also visits what it adds, so the tree is split from the top down.
  for (const folder of plan.keys()) {
    if (!onTheWay.has(folder)) continue;
    const inside = foldersIn(join(root, folder))
      .map((name) => folder ? `${folder}/${name}` : name).filter((path) => !leftOut.has(path));
    if (plan.size + inside.length > MOST_WATCHES) continue;
    plan.set(folder, false);
    for (const path of inside) plan.set(path, true);
  }
  return plan;
}
