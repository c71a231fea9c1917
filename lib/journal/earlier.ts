import type { Continues } from "../core/events.ts";
import { continuesOf, inheritance } from "../core/inheritance.ts";
import type { Inheritance } from "../core/state.ts";
import type { Journal, StoredTree } from "./journal.ts";
import { eventsOf, historiesOf } from "./rows.ts";

/** The trees that hold the conversation at `pointer`, oldest first. */
export async function earlierTrees(journal: Journal, pointer?: Continues): Promise<StoredTree[]> {
  const trees: StoredTree[] = [];
  while (pointer) {
    const tree: StoredTree = await journal.read(pointer.run);
    trees.unshift(tree);
    pointer = continuesOf(eventsOf(tree.runs.find(({ id }) => id === tree.id)!.rows.slice(0, 1)));
  }
  return trees;
}

/** The conversation at `pointer`; undefined for a run that has none. */
export async function inheritedBy(
  journal: Journal,
  pointer?: Continues,
): Promise<Inheritance | undefined> {
  const runs = (await earlierTrees(journal, pointer)).flatMap(historiesOf);
  return pointer && inheritance(pointer, new Map(runs.map(({ id, events }) => [id, events])));
}
