// From a policy and the tree as it is now to the rules that bubblewrap and Seatbelt are given.
import { basename, dirname, join } from "node:path";
import { realPathIfVisible } from "../../base/paths.ts";
import { cleanedConfigs, sharedGitFolder } from "./git_rules.ts";
import { type Guarded, isInPackage, Scanner } from "./guarded.ts";
import type { Layout, Rule, SandboxPolicy } from "./policy.ts";
import { isClear, seedCopy } from "./staged.ts";
import type { Shown } from "./toolchains.ts";
import { entriesOf, foldersBetween, lstat, within } from "./tree.ts";

/** How deep credentials are looked for in a `read` folder, which may be a whole package cache. */
const READ_DEPTH = 2;

/** Of two rules for one path, the later of these holds. */
const PRECEDENCE: Rule["access"][] = ["link", "scratch", "write", "overlay", "read", "hide"];

/** In order, with one rule for each path, and none that would change nothing. */
function arranged(rules: Rule[], root: string): Rule[] {
  const rank = ({ access, path }: Rule) =>
    path === root && access === "write" ? 9 : PRECEDENCE.indexOf(access);
  const sorted = rules.toSorted((a, b) => a.path.length - b.path.length || rank(b) - rank(a));
  const kept = new Map<string, Rule>();
  for (const rule of sorted) {
    if (kept.has(rule.path)) continue;
    const above = foldersBetween("", rule.path).map((path) => kept.get(path)).find(Boolean);
    const isOnShow = above !== undefined && above.access !== "hide" && above.access !== "scratch";
    if (rule.access === "hide" ? !isOnShow : rule.access === "link" && isOnShow) continue;
    const isPlain = (it?: Rule) => it?.access === "read" && !it.source;
    if (!(isPlain(rule) && isPlain(above))) kept.set(rule.path, rule);
  }
  return [...kept.values()];
}

/** Lays out one sandbox, afresh for each program. */
export class Planner {
  /** The folder that programs really write: the workspace, or a staged run's copy. */
  readonly top: string;
  /** The policy's paths in the workspace, as they are spelled under `top`. */
  readonly inTop: { readOnly: string[]; hidden: string[] };
  readonly scanner: Scanner;
  readonly #outside: Scanner;
  readonly #mounted: string[];
  /** The `.git` of each repository inside a staged workspace. */
  readonly #innerGits: string[];
  readonly #gitFolder: string | undefined;

  /** Where programs see `top`: only Linux can show a copy under the workspace's own path. */
  readonly seenAt: string;

  constructor(
    readonly policy: SandboxPolicy,
    readonly shown: Shown,
    readonly home: string | undefined,
    readonly canMount: boolean,
  ) {
    const { root, stage, readOnly, hidden, read } = policy;
    this.top = stage?.copy ?? root;
    this.seenAt = canMount ? root : this.top;
    const moved = (paths: readonly string[]) =>
      paths.filter((path) => path !== root && within(root, path))
        .map((path) => this.top + path.slice(root.length));
    const realHome = home ? [realPathIfVisible(home)] : [];
    this.inTop = {
      readOnly: moved([...readOnly, join(root, "config/ctx.toml")]),
      hidden: moved([...hidden, ...realHome]),
    };
    this.scanner = new Scanner(this.inTop.readOnly, this.inTop.hidden);
    this.#outside = new Scanner(readOnly, hidden);
    this.#mounted = stage ? seedCopy(root, stage, hidden) : [];
    this.#innerGits = (canMount && stage?.repositories || []).map((name) => `${name}/.git`)
      .filter((name) => lstat(join(root, name))?.isSymlink === false);
    this.#gitFolder = sharedGitFolder(root);
    if (home) shown.reach(home);
    for (const path of read) {
      if (!within(root, path) && !hidden.some((folder) => within(folder, path))) shown.add(path);
    }
    if (this.#gitFolder) shown.add(this.#gitFolder);
  }

  /** Makes the places in a staged run's copy where the real tree's folders will show. */
  prepare(): void {
    const { root, stage } = this.policy;
    for (const name of stage ? [".git", ...this.#innerGits, ...this.#mounted] : []) {
      const [real, copied] = [lstat(join(root, name)), join(this.top, name)];
      if (!real || lstat(copied) || !isClear(this.top, name) || !lstat(dirname(copied))) continue;
      if (!this.canMount || real.isSymlink) Deno.symlinkSync(join(root, name), copied);
      else if (real.isDirectory) Deno.mkdirSync(copied);
      else Deno.writeTextFileSync(copied, "");
    }
  }

  /** Takes away the empty files that stood for a submodule's `.git`. Git outside would stop at them. */
  tidy(): void {
    for (const name of this.#innerGits) {
      const info = isClear(this.top, name) ? lstat(join(this.top, name)) : undefined;
      if (info?.isFile && !info.size) Deno.removeSync(join(this.top, name));
    }
  }

  /** `guarded` is the scan of `top`. Stand-ins for files are written to `scratch`. */
  layout(guarded: readonly Guarded[], scratch: string): Layout {
    const { root, hidden, read, stage } = this.policy;
    const { top, seenAt } = this;
    const seen = (path: string) => within(top, path) ? seenAt + path.slice(top.length) : path;
    let standIns = 0;
    const gitRules = (folder: string): Rule[] =>
      cleanedConfigs(folder).map(({ path, text }) => {
        if (!this.canMount) return { access: "hide", path, isFolder: false };
        const source = join(scratch, `config-${++standIns}`);
        Deno.writeTextFileSync(source, text);
        return { access: "read", path: seen(path), source };
      });
    const rulesOf = ({ path, kind, isFolder, link }: Guarded): Rule[] => {
      // A mount would follow a link, and what it leads to has a rule of its own if it needs one.
      if (link) return [];
      if (kind === "secret" || kind === "closed") {
        return [{ access: "hide", path: seen(path), isFolder }];
      }
      const source = seen(path) === path ? undefined : path;
      return [
        { access: "read", path: seen(path), source },
        ...kind === "git" && isFolder ? gitRules(path) : [],
      ];
    };

    const lent = stage ? this.#lent() : [];
    const isLent = ({ path }: Guarded) => lent.some((rule) => rule.path === seen(path));
    const own = guarded.filter((entry) => !isLent(entry));
    const elsewhere = [
      ...lent.flatMap(({ path, access }) => access === "overlay" ? this.#outside.scan(path) : []),
      ...read.filter((path) => !within(root, path) && lstat(path)?.isDirectory)
        .flatMap((path) => this.#outside.scan(path, READ_DEPTH))
        .filter(({ path }) => !within(root, path)),
    ];
    const realGit = (stage ? [".git", ...this.#innerGits] : []).map((name) => join(root, name))
      .filter((path) => lstat(path)?.isDirectory);
    const home = this.home && realPathIfVisible(this.home);
    const private_ = [
      "/tmp",
      "/var/tmp",
      "/dev/shm",
      ...home && home !== "/" && !within(root, home) ? [home] : [],
    ];
    const rules: Rule[] = [
      ...this.shown.rules.filter(({ path }) => !within(root, path)),
      ...this.canMount ? private_.map((path): Rule => ({ access: "scratch", path })) : [],
      ...hidden.filter((path) => !within(root, path)).flatMap((path): Rule[] => {
        const info = lstat(path);
        return info ? [{ access: "hide", path, isFolder: info.isDirectory }] : [];
      }),
      { access: "write", path: seenAt, source: top },
      ...lent,
      ...[...own, ...elsewhere].flatMap(rulesOf),
      ...[
        ...realGit,
        ...this.#gitFolder ? [this.#gitFolder] : [],
        ...read.filter((path) => path.endsWith("/.git")),
      ].flatMap(gitRules),
    ];
    const pinned = guarded
      .filter(({ path, kind }) => !(kind === "secret" && isInPackage(path)))
      .flatMap(({ path }) => foldersBetween(top, path)).map(seen);
    return { rules: arranged(rules, seenAt), pinned: [...new Set(pinned)] };
  }

  /** What a staged run sees of the real tree itself. */
  #lent(): Rule[] {
    const { root } = this.policy;
    return [".git", ...this.#innerGits, ...this.#mounted].flatMap((name): Rule[] => {
      const [path, copied] = [join(root, name), join(this.top, name)];
      const [real, there] = [lstat(path), lstat(copied)];
      if (!real || real.isSymlink || !there || !isClear(this.top, name)) return [];
      const fits = !there.isSymlink && there.isDirectory === real.isDirectory;
      if (this.canMount && !fits) return [];
      if (basename(name) === ".git") return [{ access: "read", path }];
      if (!real.isDirectory) return there.isFile && there.size ? [] : [{ access: "read", path }];
      // A file tool may have written into the copy's folder of that name.
      const edits = this.canMount && entriesOf(copied).length ? [copied] : [];
      return [{ access: "overlay", path, layers: [path, ...edits] }];
    });
  }
}
