// Gathers what git would ignore in a folder from everywhere but inside it. This needs more than a
// tool's Worker may read, so the result is plain data that can be handed to one.
import { dirname, join, resolve } from "node:path";
import { bytesIfReadable, textIfReadable } from "../../base/optional_file.ts";
import { isInside, portablePath, realPathIfVisible } from "../../base/paths.ts";
import type { Workspace } from "../../config/workspace.ts";
import { configPath, gitConfig, type GitSite, isTrue, xdgPath } from "./git_config.ts";
import { trackedPaths } from "./git_index.ts";
import { type OuterRules, patternsIn } from "./gitignore.ts";

/** The nearest checkout that holds `folder`. A worktree or a submodule has a file for `.git`. */
function checkoutOf(folder: string, onRead: (path: string) => void) {
  for (let top = folder;; top = dirname(top)) {
    const dotGit = join(top, ".git");
    const [, target] = /^gitdir: (.*)/.exec(textIfReadable(dotGit)) ?? [];
    onRead(target ? dotGit : join(dotGit, "HEAD"));
    if (target) return { top, gitDir: realPathIfVisible(resolve(top, target)) };
    if (bytesIfReadable(join(dotGit, "HEAD"))) return { top, gitDir: dotGit };
    if (dirname(top) === top) return;
  }
}

/**
 * The rules for the real path `folder`. With no repository, the workspace stands in for one, so
 * that `git init` changes nothing. `onRead` hears of each file that has a say, present or not.
 */
export function outerRules(
  workspace: Pick<Workspace, "root" | "locations" | "original" | "ignored">,
  folder: string,
  onRead: (path: string) => void = () => {},
): OuterRules {
  // A staged run's copy goes by the real tree's repository.
  if (workspace.original && isInside(workspace.root, folder)) {
    const { original, root, ignored = [] } = workspace;
    const rules = outerRules(original, original.root + folder.slice(root.length), onRead);
    rules.closed = [];
    for (const place of ignored.map((path) => join(root, path))) {
      if (place === folder || !isInside(folder, place)) continue;
      const path = rules.prefix + portablePath(folder, place);
      rules.closed.push(`/${path.replace(/[\\*?[\] ]/g, "\\$&")}`);
    }
    return rules;
  }
  const text = (path: string) => (onRead(path), textIfReadable(path));
  const standIn = isInside(workspace.root, folder) ? workspace.root : folder;
  const { top, gitDir } = checkoutOf(folder, onRead) ??
    { top: standIn, gitDir: join(standIn, ".git") };
  const commonDir = resolve(gitDir, text(join(gitDir, "commondir")).trim());
  const site: GitSite = { env: workspace.locations.gitEnv ?? {}, gitDir, commonDir, text };
  const config = gitConfig(site);

  const named = config.get("core.excludesfile");
  const global = named === undefined
    ? xdgPath(site, "ignore")
    : named && configPath(site, top, named);
  const patterns = [global, join(commonDir, "info", "exclude")]
    .flatMap((path) => path ? patternsIn(text(path), "") : []);
  let prefix = "";
  for (const name of folder === top ? [] : portablePath(top, folder).split("/")) {
    const path = join(top, prefix, ".gitignore");
    onRead(path);
    for (const pattern of patternsIn(textIfReadable(path, Deno.lstatSync), prefix)) {
      patterns.push(pattern);
    }
    prefix += `${name}/`;
  }

  const index = join(gitDir, "index");
  onRead(index);
  return {
    prefix,
    patterns,
    ignoreCase: isTrue(config.get("core.ignorecase")),
    // A getter, since the index can be large and matters only once a pattern matches.
    get tracked() {
      const hashBytes = config.get("extensions.objectformat") === "sha256" ? 32 : 20;
      return trackedPaths(bytesIfReadable(index) ?? new Uint8Array(), hashBytes, prefix);
    },
  };
}
