// What a run did to files, going by its events alone. The bytes are blobs; lib/changes works with those.
import type { FileChange } from "./events.ts";
import { fold } from "./fold.ts";
import { type CallState, type RunState, subtree } from "./state.ts";

/** The mode of a symlink, whose bytes are its target. Any other mode is a file's permissions. */
export const SYMLINK = 0o120000;

/** What a change keeps of a mode, as in git. */
export function kindOf(mode = 0o644): "file" | "executable" | "symlink" {
  return mode === SYMLINK ? "symlink" : mode & 0o100 ? "executable" : "file";
}

/** One path that a run changed. */
export interface ChangedPath {
  path: string;
  change: "added" | "modified" | "deleted";
}

/** The steps of some of a run's calls, in order. Runs that write never work side by side. */
function stepsOf(state: RunState, calls: Iterable<CallState>): FileChange[] {
  return [...calls].flatMap(({ id, result, leftBehind = [] }) => {
    const child = state.children.get(id);
    return child ? touchedBy(child) : leftBehind.concat(result?.touched ?? []);
  });
}

/** Each step of a run and of its children, after those that a staged follow-up starts with. */
export function touchedBy(state: RunState): FileChange[] {
  return [...state.start.staged?.carried ?? [], ...stepsOf(state, state.calls.values())];
}

/** Each step that a run's tree had taken by that run's event `sequence`, less what it started with. */
export function touchedUntil(state: RunState, sequence: number): FileChange[] {
  const { parent, start, id, events, children } = state;
  const delegated = parent?.events.find((event) =>
    event.type === "tool_started" && event.call_id === start.parent_call_id
  );
  const calls = fold(id, events.slice(0, sequence)).calls.values()
    .filter((call) => call.result || !children.has(call.id));
  return [...delegated ? touchedUntil(parent!, delegated.sequence) : [], ...stepsOf(state, calls)];
}

function isSameSide(hash: string | null, mode: number | undefined, next: FileChange): boolean {
  return hash === next.before && (hash === null || kindOf(mode) === kindOf(next.before_mode));
}

/**
 * Steps joined into one change for each path, by path. A path has several, in order, where someone
 * else edited it between two steps: that edit is not the run's.
 */
export function joined(steps: readonly FileChange[]): FileChange[] {
  const byPath = new Map<string, FileChange[]>();
  for (const step of steps) {
    const changes = byPath.getOrInsert(step.path, []);
    const last = changes.at(-1);
    if (last && isSameSide(last.after, last.after_mode, step)) {
      changes[changes.length - 1] = { ...step, before: last.before, before_mode: last.before_mode };
    } else changes.push(step);
  }
  return [...byPath.keys()].sort().flatMap((path) => byPath.get(path)!)
    .filter((change) => !isSameSide(change.after, change.after_mode, change));
}

/** What `diff`, `apply` and `undo` act on. */
export function netChanges(state: RunState): FileChange[] {
  return joined(touchedBy(state)).filter(({ ignored }) => !ignored);
}

/** What edits that were cut short meant to change. Each of their files may hold either side. */
export function unsettledChanges(state: RunState): FileChange[] {
  return subtree(state).flatMap(({ calls }) => [...calls.values()])
    .flatMap(({ started, result }) => !result && started?.intends || []);
}

/** What became of each path. One that the run made and then deleted is left out. */
export function changedPaths(changes: readonly FileChange[]): ChangedPath[] {
  return [...Map.groupBy(changes, ({ path }) => path)].flatMap(([path, own]): ChangedPath[] => {
    const [{ before }, { after }] = [own[0]!, own.at(-1)!];
    if (!before && !after) return [];
    return [{ path, change: !before ? "added" : after ? "modified" : "deleted" }];
  });
}
