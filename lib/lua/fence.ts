// What a script's `fs` may not read inside its folder. Git's rules lie in files that the script's
// Worker may not read, so that Worker asks its runner.
import { basename, dirname } from "node:path";
import { isInside, portablePath } from "../base/paths.ts";
import { ownData } from "../config/state_dir.ts";
import type { Workspace } from "../config/workspace.ts";
import { IgnoreRules } from "../git/ignore.ts";
import { type IgnoreSite, isIgnoredPlace, rulesFor } from "../git/outer_rules.ts";
import { GIT_IGNORES } from "./mailbox.ts";

/** Plain data, so that it can go to another process with its job. */
export interface ScriptFence {
  site: IgnoreSite;
  /** The folder from which git's rules count. */
  top: string;
  indexPath: string;
  hidden: string[];
}

function plainSite(
  { root, locations: { cwd, gitEnv }, original, ignored }: IgnoreSite,
): IgnoreSite {
  return { root, locations: { cwd, gitEnv }, original: original && plainSite(original), ignored };
}

/**
 * The fence of the script at the real path `path`. One that git ignores is the operator's own, or has
 * their consent, and may read the ignored folder that it lies in.
 */
export function scriptFence(workspace: Workspace, path: string): ScriptFence {
  const site = plainSite(workspace);
  const root = [workspace.root, workspace.resourceRoot].find((base) => isInside(base, path));
  const top = root && !isIgnoredPlace(site, root, path) ? root : dirname(path);
  return { site, top, ...ownData(workspace) };
}

/** Gives a function that says why a real path is off limits, or null. It serves one call of a script. */
export function judgeOf({ site, top, indexPath, hidden }: ScriptFence) {
  const rulesOf = rulesFor(site);
  const folders = new Map<string, IgnoreRules | undefined>();
  return (path: string, isFolder: boolean): string | null => {
    if (path === top) return null;
    if (path.startsWith(indexPath) || hidden.some((folder) => isInside(folder, path))) {
      return "it is ctx's own data";
    }
    const folder = isFolder ? path : dirname(path);
    const names = folder === top ? [] : portablePath(top, folder).split("/");
    const rules = folders.getOrInsertComputed(folder, () => IgnoreRules.in(rulesOf, top, names));
    return rules?.ignores([...names, isFolder ? "" : basename(path)].join("/"))
      ? GIT_IGNORES
      : null;
  };
}
