// What the supervisor reads when it refreshes filesystem sources.
import { dirname, join } from "node:path";
import { isInside } from "../base/paths.ts";
import { configuredSources } from "../config/connector_types.ts";
import { dataPath, type Workspace } from "../config/workspace.ts";
import { ANY, type Grant } from "../sandbox/grants.ts";

function localSources(workspace: Workspace, sources: readonly string[]) {
  return configuredSources(workspace).flatMap(({ source, folder }) =>
    folder && sources.includes(source)
      ? { source, ...folder, root: dataPath(workspace, folder.root) }
      : []
  );
}

/** The real path of each of these sources that is a local folder. */
export function sourceFolders(workspace: Workspace, sources: readonly string[]): string[] {
  return localSources(workspace, sources).map(({ root }) => root);
}

/** Each source's folder; or everything, since nobody knows ahead where a followed link leads. */
export function sourceGrants(workspace: Workspace, sources: readonly string[]): Grant[] {
  return localSources(workspace, sources).map(({ source, root, followsLinks }) =>
    followsLinks
      ? { kind: "read", target: ANY, why: `refreshes ${source}, which follows symlinks` }
      : { kind: "read", target: root, why: `refreshes ${source}` }
  );
}

/**
 * The ignore files above each source. A walk takes one that it cannot read for absent, and would
 * index what it lists, so a run requires these before it starts.
 */
export function ignoreFileGrants(workspace: Workspace, sources: readonly string[] = []): Grant[] {
  const files = new Set<string>();
  for (const { root } of localSources(workspace, sources)) {
    for (let folder = root; folder !== workspace.root && isInside(workspace.root, folder);) {
      folder = dirname(folder);
      files.add(join(folder, ".gitignore")).add(join(workspace.root, ".git", "info", "exclude"));
    }
  }
  return [...files].map((target) => ({ kind: "read", target, why: "what the index leaves out" }));
}
