// A staged run searches the real index only while its copy is the same as the workspace. After that it
// has an index of its own, beside the copy, so that no other run or client finds what it wrote.
import { dirname } from "node:path";
import { abortable } from "../base/async.ts";
import { lstatIfPresent } from "../base/files.ts";
import type { PrivateCopy } from "../changes/copy.ts";
import { Walker } from "../changes/walk.ts";
import type { Workspace } from "../config/workspace.ts";
import { coalesced } from "../retrieval/fresh/coalesced.ts";
import { copyIndex } from "../retrieval/fresh/private_index.ts";
import { type FreshIndex, RunIndex } from "../retrieval/fresh/run_index.ts";
import { removeTree } from "../sandbox/os/tree.ts";

/** A copied file keeps its size and time until it is written. */
function stampAt(path: string): string | undefined {
  const info = lstatIfPresent(path);
  if (info?.isSymlink) return Deno.readLinkSync(path);
  return info && `${info.size} ${info.mtime?.getTime()}`;
}

/** What the run has changed, and what the user has since it began. */
function pathsThatDiffer(real: Workspace, { snapshot, stage }: PrivateCopy): string[] {
  return [...new Set(new Walker(real).list().files).union(snapshot.entries)]
    .filter((path) => stampAt(`${real.root}/${path}`) !== stampAt(`${stage.copy}/${path}`));
}

export function stagedIndex(
  real: RunIndex,
  workspace: Workspace,
  copy: PrivateCopy,
): FreshIndex & { close(): Promise<void> } {
  const { indexPath } = copy;
  let own: RunIndex | undefined;
  /** What was touched before there was an index to tell. */
  let early = new Set<string>();
  let isCompared = false;

  const current = coalesced(async () => {
    if (own) return await own.current();
    const shared = { ...await real.current(), workspace };
    if (isCompared && early.size === 0) return shared;
    // A source may hold files that git ignores.
    copy.ignored.seed();
    early = early.union(new Set(pathsThatDiffer(real.workspace, copy)));
    isCompared = true;
    if (early.size === 0) return shared;
    removeTree(dirname(indexPath));
    await copyIndex(real.workspace.indexPath, indexPath);
    own = new RunIndex({ ...workspace, indexPath }, { ...real.options, isTold: true });
    own.touched([...early]);
    return await own.current();
  });

  return {
    // The snapshot after each call names all that changed in the copy.
    touched: (paths = []) => own ? own.touched(paths) : paths.forEach((path) => early.add(path)),
    current: (signal) => abortable(current(), signal),
    async close() {
      await own?.close();
      removeTree(dirname(indexPath));
    },
  };
}
