// Which paths git ignores. outer_rules.ts finds the rules from outside a tree; this adds those inside.
import { join } from "node:path";
import { statIfVisible, textIfReadable } from "../base/optional_file.ts";
import { IgnoreMatcher } from "./matcher.ts";

/** What holds for a folder before its own `.gitignore` is read. */
export interface OuterRules {
  /** The folder's path in its repository: empty, or ending in a slash. */
  prefix: string;
  /** As the repository's top `.gitignore` would spell them, the weakest first. */
  patterns: string[];
  /** More patterns, which no `!` takes back: what was ignored when a staged run began. */
  closed?: string[];
  /** Folders that are named like installed packages, but were none when a staged run began. */
  notPackages?: string[];
  /** Texts that stand for a `.gitignore` on disk, by its folder as `prefix` would spell it. */
  standIns?: Record<string, string>;
  ignoreCase: boolean;
  /** The tracked paths below the folder, each ending in a NUL. Git ignores none of them. */
  tracked: string;
}

/** Gives the rules for the root of a tree, and for each repository inside it, by real path. */
export type RulesOf = (folder: string) => OuterRules;

/** Folders of installed packages: public code, which an agent may need to look into. */
export const DEPENDENCIES = /^(node_modules|bower_components|site-packages|\.?venv|vendor|Pods)$/;

/** The patterns of an ignore file in `folder`, as the top one would spell them. */
export function patternsIn(text: string, folder: string): string[] {
  const base = folder.replace(/[\\*?[\]]/g, "\\$&");
  return text.split("\n").filter((line) => !/^(#|!?\s*$)/.test(line)).map((pattern) => {
    if (!folder) return pattern;
    const [, negation, rest] = /^(!?)(.*)$/s.exec(pattern)!;
    const anchored = rest!.trimEnd().slice(0, -1).includes("/");
    return `${negation}/${base}${anchored ? rest!.replace(/^\//, "") : `**/${rest}`}`;
  });
}

/** One repository's part of a tree. */
class Checkout {
  #tracked: string[] | undefined;
  /** The outer patterns, less those that would hide all of a folder that was chosen on purpose. */
  readonly outer: IgnoreMatcher;
  readonly closed: IgnoreMatcher;
  readonly #deeper = new Map<
    string,
    { inherited: IgnoreMatcher; text: string; matcher: IgnoreMatcher }
  >();

  /** `start` is where in the tree `rules` were taken. */
  constructor(readonly rules: OuterRules, readonly start: string) {
    const { patterns, prefix, closed = [] } = rules;
    this.closed = this.#matcher(closed);
    this.outer = this.#matcher(patterns);
    if (!prefix || !this.outer.ignores(prefix)) return;
    const others = patterns.filter((pattern) => !this.#matcher([pattern]).ignores(prefix));
    this.outer = this.#matcher(others);
  }

  #matcher(patterns: string[], inherited?: IgnoreMatcher): IgnoreMatcher {
    return new IgnoreMatcher(patterns, this.rules.ignoreCase, inherited);
  }

  /** `inherited`, then the `.gitignore` of `folder`: one list lets it take back a higher rule. */
  withFile(inherited: IgnoreMatcher, folder: string, text: string): IgnoreMatcher {
    const known = this.#deeper.get(folder);
    if (known?.inherited === inherited && known.text === text) return known.matcher;
    const matcher = this.#matcher(patternsIn(text, this.spell(folder)), inherited);
    this.#deeper.set(folder, { inherited, text, matcher });
    return matcher;
  }

  /** A path of the tree, from the repository's top. */
  spell(path: string): string {
    return this.rules.prefix + path.slice(this.start.length);
  }

  standIn(folder: string): string | undefined {
    return this.rules.standIns?.[this.spell(folder)];
  }

  /** Patterns can be kept from one walk to the next, but git's index may have changed. */
  forgetTracked(): void {
    this.#tracked = undefined;
  }

  /** The first tracked path that does not sort before `path`. */
  #from(path: string): string {
    const all = this.#tracked ??= this.rules.tracked.normalize().split("\0").slice(0, -1).sort();
    let [low, high] = [0, all.length];
    while (low < high) {
      const middle = (low + high) >>> 1;
      if (all[middle]! < path) low = middle + 1;
      else high = middle;
    }
    return all[low] ?? "";
  }

  /** Whether a file or a submodule is tracked. */
  tracks(path: string): boolean {
    const name = path.slice(this.start.length).normalize();
    return this.#from(name) === name;
  }

  tracksUnder(folder: string): boolean {
    const name = folder.slice(this.start.length).normalize();
    return this.#from(name).startsWith(name) || this.tracks(folder.slice(0, -1));
  }
}

/** So that a caller who keeps its rules also keeps their compiled patterns. */
const checkouts = new WeakMap<OuterRules, Checkout>();

/** The rules in one folder of a tree. Paths are from the tree's root; a folder's ends in a slash. */
export class IgnoreRules {
  private constructor(
    private readonly rulesOf: RulesOf,
    private readonly checkout: Checkout,
    private readonly matcher: IgnoreMatcher,
    /** Those of a repository around this one, which also has a say unless this is its submodule. */
    private readonly around?: IgnoreRules,
  ) {}

  static #of(rulesOf: RulesOf, at: string, folder: string, around?: IgnoreRules): IgnoreRules {
    const rules = rulesOf(at);
    if (checkouts.get(rules)?.start !== folder) checkouts.set(rules, new Checkout(rules, folder));
    const checkout = checkouts.get(rules)!;
    checkout.forgetTracked();
    return new IgnoreRules(rulesOf, checkout, checkout.outer, around);
  }

  /** The rules in the folder of `root` that `names` lead to; none among installed packages. */
  static in(rulesOf: RulesOf, root: string, names: readonly string[]): IgnoreRules | undefined {
    let rules = IgnoreRules.#of(rulesOf, root, "").#withFileIn("", root);
    let folder = "";
    for (const name of names) {
      folder += `${name}/`;
      const at = join(root, folder.slice(0, -1));
      rules = rules.enter(folder, at, Boolean(statIfVisible(join(at, ".git"))), true);
      // A name that no pattern spells out tells whether all that is in the folder is ignored.
      if (!DEPENDENCIES.test(name) || !rules.matches(`${folder}\x01`)) continue;
      if (!rules.checkout.rules.notPackages?.includes(at)) return;
    }
    return rules;
  }

  /** The rules in a subfolder, which is at the real path `at`. */
  enter(folder: string, at: string, hasGit: boolean, hasIgnoreFile: boolean): IgnoreRules {
    // An ignored folder stays so even if it is a repository, whatever that one tracks.
    const isOwn = hasGit && !this.ignores(folder);
    const around = isOwn && this.checkout.tracks(folder.slice(0, -1)) ? undefined : this;
    const rules = isOwn ? IgnoreRules.#of(this.rulesOf, at, folder, around) : this;
    const hasRules = hasIgnoreFile || rules.checkout.standIn(folder);
    return hasRules ? rules.#withFileIn(folder, at) : rules;
  }

  /** Whether to leave out a file, or a folder with all that it holds. */
  ignores(path: string): boolean {
    if (!this.matches(path)) return false;
    return !(path.endsWith("/") ? this.checkout.tracksUnder(path) : this.checkout.tracks(path));
  }

  /** Whether the patterns name a path, tracked or not. */
  matches(path: string): boolean {
    const spelled = this.checkout.spell(path);
    return this.matcher.ignores(spelled) || this.checkout.closed.ignores(spelled) ||
      Boolean(this.around?.ignores(path));
  }

  #withFileIn(folder: string, at: string): IgnoreRules {
    const { rulesOf, checkout, matcher, around } = this;
    // Like git, follow no symlink here.
    const text = checkout.standIn(folder) ??
      textIfReadable(join(at, ".gitignore"), Deno.lstatSync);
    if (!text) return this;
    const deeper = checkout.withFile(matcher, folder, text);
    return new IgnoreRules(rulesOf, checkout, deeper, around && around.#withFileIn(folder, at));
  }
}

/** Whether git ignores `path` (relative, with forward slashes) in `root`, installed packages aside. */
export function isIgnored(
  rulesOf: RulesOf,
  root: string,
  path: string,
  isFolder: boolean,
): boolean {
  const names = path.split("/");
  const rules = IgnoreRules.in(rulesOf, root, isFolder ? names : names.slice(0, -1));
  return rules?.ignores(isFolder ? `${path}/` : path) ?? false;
}
