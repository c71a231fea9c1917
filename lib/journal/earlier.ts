import type { Continues } from "../core/events.ts";
import { continuesOf, inheritance, isSamePoint } from "../core/inheritance.ts";
import type { Inheritance } from "../core/state.ts";
import type { Journal, KeepOutput, StoredTree } from "./journal.ts";

/** The trees that hold the conversation at `pointer`, oldest first; with `after`, only the later ones. */
export async function earlierTrees(
  journal: Journal,
  pointer?: Continues,
  { after, keep }: { after?: Continues; keep?: KeepOutput } = {},
): Promise<StoredTree[]> {
  const trees: StoredTree[] = [];
  while (pointer && !isSamePoint(pointer, after)) {
    const tree: StoredTree = await journal.read(pointer.run, keep);
    trees.unshift(tree);
    pointer = continuesOf(tree.runs.find(({ id }) => id === tree.id)!.events);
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
  const trees = await earlierTrees(journal, pointer, { after: cached?.pointer });
  const runs = new Map(trees.flatMap(({ runs }) => runs).map(({ id, events }) => [id, events]));
  const stoppedAt = trees[0] ? continuesOf(runs.get(trees[0].id)!) : pointer;
  const inherited = inheritance(pointer, runs, stoppedAt && cached);
  latest.set(journal, { pointer, inherited });
  return inherited;
}
