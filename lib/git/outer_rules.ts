// Gathers what git would ignore in a folder from everywhere but inside it. This needs more than a
// tool's Worker may read, so the result is plain data that can be handed to one.
import { basename, dirname, join, resolve } from "node:path";
import { bytesIfReadable, statIfVisible, textIfReadable } from "../base/optional_file.ts";
import { isInside, portablePath, realPathIfVisible } from "../base/paths.ts";
import { configPath, gitConfig, type GitSite, isTrue, xdgPath } from "./config.ts";
import { DEPENDENCIES, IgnoreRules, type OuterRules, patternsIn, type RulesOf } from "./ignore.ts";
import { absentIgnoreFiles, trackedPaths } from "./tracked.ts";

/** What the rules need to know of a workspace. */
export interface IgnoreSite {
  root: string;
  locations: { cwd: string; gitEnv?: GitSite["env"] };
  /** Where `root` is a staged run's copy: its original, and the paths that were ignored there. */
  original?: IgnoreSite;
  ignored?: readonly string[];
  /** Texts to read in place of some files, by real path, to learn what an edit would do. */
  edited?: ReadonlyMap<string, string>;
}

interface Place {
  top: string;
  gitDir: string;
  commonDir?: string;
  index?: string;
}

/** The nearest checkout that holds `folder`. A worktree or a submodule has a file for `.git`. */
function checkoutOf(folder: string, onRead: (path: string) => void): Place | undefined {
  for (let top = folder;; top = dirname(top)) {
    const dotGit = join(top, ".git");
    const [, target] = /^gitdir: (.*)/.exec(textIfReadable(dotGit)) ?? [];
    onRead(target ? dotGit : join(dotGit, "HEAD"));
    if (target) return { top, gitDir: realPathIfVisible(resolve(top, target)) };
    if (bytesIfReadable(join(dotGit, "HEAD"))) return { top, gitDir: dotGit };
    if (dirname(top) === top) return;
  }
}

/** The checkout that git's variables make of the one around the working folder, if any is set. */
function namedCheckout(
  { cwd, gitEnv: env = {} }: IgnoreSite["locations"],
  onRead: (path: string) => void,
): Place | undefined {
  if (!env.GIT_DIR && !env.GIT_WORK_TREE && !env.GIT_INDEX_FILE && !env.GIT_COMMON_DIR) return;
  const here = realPathIfVisible(cwd);
  const from = (base: string, path?: string) =>
    path ? realPathIfVisible(resolve(base, path)) : undefined;
  const around = checkoutOf(here, onRead);
  const gitDir = from(here, env.GIT_DIR) ?? around?.gitDir;
  if (gitDir) onRead(join(gitDir, "HEAD"));
  if (!gitDir || !bytesIfReadable(join(gitDir, "HEAD"))) return;
  const own = { env: { GIT_CONFIG_NOSYSTEM: "1" }, gitDir, commonDir: gitDir };
  // Given only GIT_DIR, git takes the working folder for the top. A hook that has gone into a
  // subfolder does not mean to drop the rules above it.
  const top = from(here, env.GIT_WORK_TREE) ??
    from(gitDir, gitConfig({ ...own, text: textIfReadable }).get("core.worktree")) ??
    (gitDir === around?.gitDir ? around.top : here);
  const [commonDir, index] = [from(here, env.GIT_COMMON_DIR), from(top, env.GIT_INDEX_FILE)];
  return { top, gitDir, commonDir, index };
}

/** With no repository, the workspace stands in for one, so that `git init` changes nothing. */
function placeOf(
  { root, locations }: IgnoreSite,
  folder: string,
  onRead: (path: string) => void,
): Place {
  const [nearest, named] = [checkoutOf(folder, onRead), namedCheckout(locations, onRead)];
  const isNested = nearest && named && !isInside(nearest.top, named.top);
  if (named && isInside(named.top, folder) && !isNested) return named;
  const top = isInside(root, folder) ? root : folder;
  return nearest ?? { top, gitDir: join(top, ".git") };
}

/** A staged run's copy goes by the real tree's repository, and keeps hidden what was hidden there. */
function stagedRules(
  { root, ignored = [] }: IgnoreSite,
  original: IgnoreSite,
  folder: string,
  onRead: (path: string) => void,
): OuterRules {
  const rules = outerRules(original, original.root + folder.slice(root.length), onRead);
  const around = new Set<string>();
  rules.closed = [];
  for (const place of ignored.map((path) => join(root, path))) {
    if (place === folder || !isInside(folder, place)) continue;
    const path = rules.prefix + portablePath(folder, place);
    rules.closed.push(`/${path.replace(/[\\*?[\] ]/g, "\\$&")}`);
    for (let at = dirname(place); at !== folder; at = dirname(at)) around.add(at);
  }
  const rulesOf = rulesFor(original);
  rules.notPackages = [...around].filter((at) =>
    DEPENDENCIES.test(basename(at)) &&
    IgnoreRules.in(rulesOf, original.root, portablePath(root, at).split("/"))
  );
  return rules;
}

/** The rules for the real path `folder`. `onRead` hears of each file that has a say, present or not. */
export function outerRules(
  workspace: IgnoreSite,
  folder: string,
  onRead: (path: string) => void = () => {},
): OuterRules {
  if (workspace.original && isInside(workspace.root, folder)) {
    return stagedRules(workspace, workspace.original, folder, onRead);
  }
  const { edited, locations } = workspace;
  const text = (path: string) => {
    onRead(path);
    return edited?.get(realPathIfVisible(path)) ?? textIfReadable(path);
  };
  const place = placeOf(workspace, folder, onRead);
  const { top, gitDir, index = join(gitDir, "index") } = place;
  const commonDir = place.commonDir ?? resolve(gitDir, text(join(gitDir, "commondir")).trim());
  const site: GitSite = { env: locations.gitEnv ?? {}, gitDir, commonDir, text };
  const config = gitConfig(site);

  const hashBytes = config.get("extensions.objectformat") === "sha256" ? 32 : 20;
  const repository = { top, gitDir, index, objects: join(commonDir, "objects"), hashBytes };
  onRead(index);
  if (isTrue(config.get("core.splitindex"))) onRead(gitDir);
  let standIns: OuterRules["standIns"];
  if (isTrue(config.get("core.sparsecheckout"))) {
    onRead(repository.objects);
    standIns = absentIgnoreFiles(repository);
  }
  for (const [path, text] of edited ?? []) {
    if (!isInside(top, path) || basename(path).toLowerCase() !== ".gitignore") continue;
    (standIns ??= {})[portablePath(top, path).slice(0, -".gitignore".length)] = text;
  }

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
    const own = standIns?.[prefix] ?? textIfReadable(path, Deno.lstatSync);
    for (const pattern of patternsIn(own, prefix)) patterns.push(pattern);
    prefix += `${name}/`;
  }

  return {
    prefix,
    patterns,
    standIns,
    ignoreCase: isTrue(config.get("core.ignorecase")),
    // A getter, since the index can be large and matters only once a pattern matches.
    get tracked() {
      return trackedPaths(repository, prefix);
    },
  };
}

/** The rules of each repository in a tree, each read once. */
export function rulesFor(workspace: IgnoreSite): RulesOf {
  const known = new Map<string, OuterRules>();
  return (folder) => known.getOrInsertComputed(folder, () => outerRules(workspace, folder));
}

/**
 * Whether git ignores the real path `place` in `root`, so that naming it lets in what would stay out.
 * A folder counts even if some of its files are tracked, and an absent path as a file and as a folder.
 */
export function isIgnoredPlace(workspace: IgnoreSite, root: string, place: string): boolean {
  if (place === root) return false;
  const [rulesOf, path] = [rulesFor(workspace), portablePath(root, place)];
  const names = path.split("/");
  const rules = IgnoreRules.in(rulesOf, root, names.slice(0, -1));
  const info = statIfVisible(place);
  if (!info?.isDirectory && rules?.ignores(path)) return true;
  return Boolean(
    !info?.isFile && rules?.matches(`${path}/`) && IgnoreRules.in(rulesOf, root, names),
  );
}
