import type { Continues } from "../core/events.ts";
import { continuesOf, inheritance, isSamePoint } from "../core/inheritance.ts";
import type { Inheritance } from "../core/state.ts";
import type { Journal, StoredTree } from "./journal.ts";
import { eventsOf, historiesOf } from "./rows.ts";

/** The trees that hold the conversation at `pointer`, oldest first; with `after`, only the later ones. */
export async function earlierTrees(
  journal: Journal,
  pointer?: Continues,
  after?: Continues,
): Promise<StoredTree[]> {
  const trees: StoredTree[] = [];
  while (pointer && !isSamePoint(pointer, after)) {
    const tree: StoredTree = await journal.read(pointer.run);
    trees.unshift(tree);
    pointer = continuesOf(eventsOf(tree.runs.find(({ id }) => id === tree.id)!.rows.slice(0, 1)));
  }
  return trees;
}

/** What an open journal's latest follow-up inherited, so that the next turn reads one run, not all. */
const latest = new WeakMap<Journal, { pointer: Continues; inherited: Inheritance }>();

/** The conversation at `pointer`; undefined for a run that has none. */
export async function inheritedBy(
  journal: Journal,
  pointer?: Continues,
): Promise<Inheritance | undefined> {
  if (!pointer) return;
  const cached = latest.get(journal);
  const trees = await earlierTrees(journal, pointer, cached?.pointer);
  const runs = new Map(trees.flatMap(historiesOf).map(({ id, events }) => [id, events]));
  const stoppedAt = trees[0] ? continuesOf(runs.get(trees[0].id)!) : pointer;
  const inherited = inheritance(pointer, runs, stoppedAt && cached);
  latest.set(journal, { pointer, inherited });
  return inherited;
}
