// Which files of a tree count as its content: all but what git ignores, and what no tool may read.
import { isMissing, isSecretName } from "../base/paths.ts";
import type { Workspace } from "../config/workspace.ts";
import { outerRules } from "../git/outer_rules.ts";
import { IgnoreRules, type OuterRules, type RulesOf } from "../git/ignore.ts";
import { EDIT_TEMPORARY } from "../tools/files/fence.ts";
import { COARSE_MS, foldersOf } from "./content.ts";
import { hiddenTest, wholeFence } from "./rules.ts";

/** Installed packages and caches, for a workspace that has no `.gitignore` to name them. */
const ALWAYS_IGNORED = ["node_modules/", ".venv/", "__pycache__/", ".*_cache/", ".DS_Store"];

/** What a walk found, by paths that are relative and have slashes. */
export interface Listing {
  /** Regular files and symlinks. */
  files: string[];
  /** Each stands before those that it holds. */
  folders: string[];
  /** An ignored folder is listed, and not what it holds. */
  ignored: string[];
  /** The folders that are a repository of their own, such as a submodule. */
  repositories: string[];
  /** Folders that could not be listed. */
  unreadable: string[];
}

/** A copy of the workspace, to be walked by the workspace's rules. */
export interface CopyScope extends Pick<Listing, "files" | "ignored" | "repositories"> {
  root: string;
}

/** What a folder holds, in order, less what no tool may read. */
interface Folder {
  stamp: string;
  entries: { path: string; isDirectory: boolean }[];
  hasGit: boolean;
  hasIgnoreFile: boolean;
}

/** Walks the workspace or a copy of it, as often as it is asked. It follows no symlink. */
export class Walker {
  readonly root: string;
  readonly #rulesOf: RulesOf;
  readonly #isHidden: (path: string) => boolean;
  /** Files that count whatever the ignore files say, and the folders that lead to them. */
  readonly #known: Set<string>;
  /** What stays ignored whatever the ignore files say by now. */
  readonly #ignored: Set<string>;
  readonly #repositories: Set<string>;
  /** Listing a folder costs several times as much as seeing that it has not changed. */
  readonly #seen = new Map<string, Folder>();

  constructor(workspace: Workspace, copy?: CopyScope) {
    const root = this.root = copy?.root ?? workspace.root;
    const kept = new Map<string, OuterRules>();
    this.#rulesOf = (folder) =>
      kept.getOrInsertComputed(folder, () => {
        const rules = outerRules(workspace, workspace.root + folder.slice(root.length));
        rules.patterns.unshift(...ALWAYS_IGNORED);
        return rules;
      });
    this.#isHidden = hiddenTest(wholeFence(workspace));
    // Matching a pattern is the dearest part of a walk, and a tracked file needs none.
    const files = copy?.files ?? this.#rulesOf(root).tracked.split("\0").slice(0, -1);
    this.#known = new Set(files);
    for (const path of files) {
      if (this.#known.has(path.slice(0, path.lastIndexOf("/") + 1))) continue;
      for (const folder of foldersOf(path)) this.#known.add(`${folder}/`);
    }
    this.#ignored = new Set(copy?.ignored);
    this.#repositories = new Set(copy?.repositories);
  }

  list(): Listing {
    const listing = { files: [], folders: [], ignored: [], repositories: [], unreadable: [] };
    this.#visit("", undefined, listing);
    return listing;
  }

  /** Whether a walk would leave this file out as ignored. It need not exist. */
  ignores(path: string): boolean {
    if (this.#known.has(path)) return false;
    let rules = this.#rulesIn("");
    for (const folder of foldersOf(path)) {
      if (this.#leavesOut(rules, folder, "/")) return true;
      rules = this.#rulesIn(`${folder}/`, rules, this.#repositories.has(folder));
    }
    return this.#leavesOut(rules, path, "");
  }

  #leavesOut(rules: IgnoreRules, path: string, end: string): boolean {
    return !this.#known.has(path + end) && (this.#ignored.has(path) || rules.ignores(path + end));
  }

  #rulesIn(folder: string, above?: IgnoreRules, hasGit = false, hasFile = true): IgnoreRules {
    return above?.enter(folder, `${this.root}/${folder.slice(0, -1)}`, hasGit, hasFile) ??
      IgnoreRules.in(this.#rulesOf, this.root, [])!;
  }

  #isClosed(path: string, name: string): boolean {
    return /^\.git$/i.test(name) || name.startsWith(EDIT_TEMPORARY) || isSecretName(name) ||
      this.#isHidden(path);
  }

  #read(folder: string): Folder {
    const { ctime, ino } = Deno.lstatSync(`${this.root}/${folder}`);
    const [stamp, known] = [`${ctime?.getTime()} ${ino}`, this.#seen.get(folder)];
    if (known?.stamp === stamp) return known;
    const isSettled = Deno.build.os !== "windows" && Number(ctime ?? NaN) < Date.now() - COARSE_MS;
    const all = [...Deno.readDirSync(`${this.root}/${folder}`)];
    const entries = all.filter((it) => it.isDirectory || it.isFile || it.isSymlink)
      .filter(({ name }) => !this.#isClosed(folder + name, name))
      .sort((a, b) => a.name < b.name ? -1 : 1)
      .map(({ name, isDirectory }) => ({ path: folder + name, isDirectory }));
    const has = (wanted: string) => all.some(({ name }) => name === wanted);
    const found = { stamp, entries, hasGit: has(".git"), hasIgnoreFile: has(".gitignore") };
    if (isSettled) this.#seen.set(folder, found);
    return found;
  }

  #visit(folder: string, above: IgnoreRules | undefined, listing: Listing): void {
    let found: Folder;
    try {
      found = this.#read(folder);
    } catch (error) {
      if (folder && isMissing(error)) return;
      if (!folder || !(error instanceof Deno.errors.PermissionDenied)) throw error;
      return void listing.unreadable.push(folder.slice(0, -1));
    }
    const hasGit = folder !== "" && (found.hasGit || this.#repositories.has(folder.slice(0, -1)));
    if (hasGit) listing.repositories.push(folder.slice(0, -1));
    const rules = this.#rulesIn(folder, above, hasGit, found.hasIgnoreFile);
    for (const { path, isDirectory } of found.entries) {
      if (this.#leavesOut(rules, path, isDirectory ? "/" : "")) listing.ignored.push(path);
      else if (!isDirectory) listing.files.push(path);
      else {
        listing.folders.push(path);
        this.#visit(`${path}/`, rules, listing);
      }
    }
  }
}
