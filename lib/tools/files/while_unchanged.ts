// Keeps what was worked out from files until one of them changes. Looking for a file that is not
// there costs Deno several times as much as a look at its folder, which mostly tells as much.
import { dirname } from "node:path";
import { lstatIfPresent } from "../../base/files.ts";
import { fileStamp } from "../../retrieval/connectors/file_version.ts";

/** How long a file system's clock may stand still, if it counts whole seconds and if it is finer. */
const [COARSE_TICK_MS, FINE_TICK_MS] = [2000, 50];

/** Tells whether something is still as it was. */
type Check = () => boolean;

/** Undefined if `path` changed so lately that a further change might not show. */
function stampOf(path: string): string | undefined {
  const now = Date.now();
  const info = Deno.statSync(path);
  // Deno gives a ctime in whole seconds. Whatever comes or goes in a folder sets its mtime too.
  const changed = Math.max(
    info.ctime?.getTime() ?? now,
    info.isDirectory && info.mtime?.getTime() || 0,
  );
  const isSettled = now - changed > (changed % 1000 ? FINE_TICK_MS : COARSE_TICK_MS);
  return isSettled ? `${info.ino}:${fileStamp(info)}` : undefined;
}

function staysAsItIs(path: string): Check {
  const stamp = stampOf(path);
  return () => stamp !== undefined && stampOf(path) === stamp;
}

/** The `paths` in `folder` are looked for only when that has changed, as `/tmp` does all the time. */
function stayMissing(folder: string, paths: string[]): Check {
  let known: string | undefined;
  return () => {
    const stamp = stampOf(folder);
    if (stamp !== undefined && stamp === known) return true;
    if (paths.some(lstatIfPresent)) return false;
    known = stamp;
    return true;
  };
}

/** Checks that pass while `paths` stay as they are now. It throws if one cannot be looked at. */
function checksOf(paths: Set<string>): Check[] {
  const seen = new Map<string, boolean>();
  const exists = (path: string): boolean =>
    seen.getOrInsertComputed(path, () => lstatIfPresent(path) !== undefined);
  /** The first step on the way to a missing path that is itself missing. */
  const gapOf = (path: string): string =>
    dirname(path) === path || exists(dirname(path)) ? path : gapOf(dirname(path));
  const gaps = new Set(paths.values().filter((path) => !exists(path)).map(gapOf));
  return [
    ...paths.values().filter(exists).map(staysAsItIs),
    ...Map.groupBy(gaps, dirname).entries().map(([folder, inside]) => stayMissing(folder, inside)),
  ];
}

/** Undefined for a link that dangles, or a place that this process may not look at. */
function ifVisible<T>(look: () => T): T | undefined {
  try {
    return look();
  } catch {
    return undefined;
  }
}

/** Gives what `compute` would give now. It names each path that it `restsOn`, present or not. */
export function whileUnchanged<T>(compute: (restsOn: (path: string) => void) => T): () => T {
  let kept: { value: T; paths: Set<string>; checks?: Check[] } | undefined;
  let lastTry = 0;
  const pass = (checks?: Check[]) => ifVisible(() => checks?.every((check) => check()));
  return () => {
    if (kept && pass(kept.checks)) return kept.value;
    // The checks are made before the files are read, from the paths of the time before. While files
    // keep changing, they would be made in vain.
    const earlier = Date.now() - lastTry > FINE_TICK_MS ? kept?.paths : undefined;
    if (earlier) lastTry = Date.now();
    const checks = earlier && ifVisible(() => checksOf(earlier));
    const paths = new Set<string>();
    kept = { value: compute((path) => void paths.add(path)), paths };
    if (earlier?.isSupersetOf(paths) && pass(checks)) kept.checks = checks;
    return kept.value;
  };
}
