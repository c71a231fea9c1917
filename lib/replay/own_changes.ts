// A run that acts changes what it reads, and a replay repeats none of that. So the workspace can
// agree with one moment of the record at most: before the run, or after it.
import { resolve } from "node:path";
import { readBytes, statIfPresent } from "../base/files.ts";
import { sha256Hex } from "../base/hash.ts";
import { canonicalJson } from "../base/json.ts";
import { isInside } from "../base/paths.ts";
import type { CallResult, FileChange } from "../core/events.ts";
import { REOPEN } from "../core/plan.ts";
import type { CallState, RunState } from "../core/state.ts";

type Edit = FileChange & { call: CallState };

/** The files that two results show differently. A passage with no digest cannot be told alike. */
function shownDifferently(a: CallResult, b: CallResult): string[] {
  const [first, second] = [a, b].map(({ shown = [] }) => Map.groupBy(shown, ({ path }) => path));
  return [...new Set([...first!.keys(), ...second!.keys()])].filter((path) =>
    canonicalJson(first!.get(path)) !== canonicalJson(second!.get(path)) ||
    first!.get(path)!.some(({ digest }) => digest === undefined)
  );
}

/** Tells the differences that a recorded tree's own side effects explain from all others. */
export class OwnChanges {
  readonly #calls: CallState[];
  /** For each file that is now as the tree left it or found it at some point, its edits in order. */
  readonly #files = new Map<string, { now: string | null; edits: Edit[] }>();
  readonly #skipped = new Set<CallState>();
  #explainedAny = false;

  constructor(runs: readonly RunState[], root: string) {
    this.#calls = runs.flatMap(({ calls }) => [...calls.values()]);
    const edits = this.#calls
      .flatMap((call) => call.result?.touched?.map((change) => ({ ...change, call })) ?? [])
      .sort((a, b) => a.call.result!.at.localeCompare(b.call.result!.at));
    for (const [path, own] of Map.groupBy(edits, ({ path }) => path)) {
      const file = resolve(root, path);
      const info = isInside(root, file) ? statIfPresent(file) : undefined;
      const now = info?.isFile ? sha256Hex(readBytes(file, Infinity)) : null;
      if (own.some(({ before, after }) => now === before || now === after)) {
        this.#files.set(path, { now, edits: own });
      }
    }
  }

  /** Notes a side effect that the replay has passed without repeating it. */
  skip(call: CallState): void {
    this.#skipped.add(call);
  }

  /**
   * Whether the tree's own changes are why a read gives `today` rather than its recorded result.
   * In a result that `isRanked`, one file's words move the scores of all.
   */
  explain(read: CallState, today: CallResult, isRanked: boolean): boolean {
    // A reopened result is a page of one that was compared when it was made.
    if (read.name === REOPEN) return this.#explainedAny;
    const paths = shownDifferently(read.result!, today);
    // Git names a new folder rather than its files.
    const differs = (path: string): boolean =>
      path.endsWith("/")
        ? this.#files.keys().some((file) => file.startsWith(path) && differs(file))
        : this.#differsNow(path) || (isRanked && this.#files.has(path));
    const explained = this.#gaveAtAnotherTime(read, today) ||
      (paths.length ? paths.every(differs) : isRanked && this.#files.keys().some(differs));
    this.#explainedAny ||= explained;
    return explained;
  }

  #gaveAtAnotherTime(read: CallState, { output }: CallResult): boolean {
    const asked = ({ name, started }: CallState) => canonicalJson([name, started?.arguments ?? 0]);
    return this.#calls.some(({ started }) => started?.repeatable === false) &&
      this.#calls.some((other) => other.result?.output === output && asked(other) === asked(read));
  }

  /** Whether the file is in another of the tree's own versions than at this point of the record. */
  #differsNow(path: string): boolean {
    const { now, edits } = this.#files.get(path) ?? {};
    const last = edits?.findLast(({ call }) => this.#skipped.has(call));
    return edits !== undefined && now !== (last ? last.after : edits[0]!.before);
  }
}
