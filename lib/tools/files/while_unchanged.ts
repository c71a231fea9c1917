// Keeps what was worked out from files until one of them changes. Looking for a file that is not
// there costs Deno several times as much as a look at its folder, which tells as much.
import { dirname } from "node:path";
import { isMissing } from "../../base/paths.ts";
import { fileStamp } from "../../retrieval/connectors/file_version.ts";

/** How long a file system's clock may stand still, if it counts whole seconds and if it is finer. */
const [COARSE_TICK_MS, FINE_TICK_MS] = [2000, 50];

const stampOf = (info: Deno.FileInfo) => `${info.ino}:${fileStamp(info)}`;

/** `path` or, if nothing is there, the nearest folder above it. */
function witnessOf(path: string): string {
  if (Deno.permissions.querySync({ name: "read", path }).state !== "granted") {
    throw new Deno.errors.NotCapable(path);
  }
  try {
    Deno.lstatSync(path);
    return path;
  } catch (error) {
    if (!isMissing(error) || dirname(path) === path) throw error;
    return witnessOf(dirname(path));
  }
}

/** Undefined if a change to one of `paths` after the time `since` might not show in these stamps. */
function stampsOf(paths: Set<string>, since: number): [string, string][] | undefined {
  const stamps: [string, string][] = [];
  try {
    for (const path of new Set(paths.values().map(witnessOf))) {
      const info = Deno.statSync(path);
      const changed = info.ctime?.getTime() ?? since;
      if (since - changed <= (changed % 1000 ? FINE_TICK_MS : COARSE_TICK_MS)) return;
      stamps.push([path, stampOf(info)]);
    }
    return stamps;
  } catch {
    // A link that dangles, or a folder that this process may not look at.
  }
}

function holds([path, stamp]: [string, string]): boolean {
  try {
    return stampOf(Deno.statSync(path)) === stamp;
  } catch {
    return false;
  }
}

/** Gives what `compute` would give now. It names each path that it `restsOn`, present or not. */
export function whileUnchanged<T>(compute: (restsOn: (path: string) => void) => T): () => T {
  let kept: { value: T; stamps?: [string, string][] } | undefined;
  let lastTry = Date.now();
  return () => {
    if (kept?.stamps?.every(holds)) return kept.value;
    const [paths, now] = [new Set<string>(), Date.now()];
    kept = { value: compute((path) => void paths.add(path)) };
    // For a single call, or while files keep changing, stamps would be taken in vain.
    if (now - lastTry > FINE_TICK_MS) kept.stamps = stampsOf(paths, lastTry = now);
    return kept.value;
  };
}
