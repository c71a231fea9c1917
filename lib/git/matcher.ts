// A list of git's patterns. The library tries each pattern on each path, which is most of a walk's
// time, so it is asked only about paths that hold some plain text of some pattern.
import ignore, { type Ignore } from "ignore";

/** Text that is in every path that `pattern` matches: from its last name, if that has enough. */
function plainTextOf(pattern: string): string {
  const longestIn = (part: string) =>
    part.split(/[*?/\s]/).reduce((a, b) => b.length > a.length ? b : a);
  const start = pattern.replace(/[[\\][^]*/, "");
  const ofName = longestIn(start.slice(start.lastIndexOf("/", start.length - 2) + 1));
  return ofName.length > 1 ? ofName : longestIn(start);
}

export class IgnoreMatcher {
  #compiled: Ignore | undefined;
  readonly #plain: RegExp | undefined;

  /** `patterns` come after those of `inherited`, in one list, so that they can take those back. */
  constructor(
    private readonly patterns: string[],
    private readonly ignorecase: boolean,
    private readonly inherited?: IgnoreMatcher,
  ) {
    const texts = patterns.filter((pattern) => !pattern.startsWith("!")).map(plainTextOf);
    this.#plain = texts.length
      ? new RegExp(texts.map(RegExp.escape).join("|"), ignorecase ? "i" : "")
      : undefined;
  }

  get #all(): Ignore {
    return this.#compiled ??= ignore({ ignorecase: this.ignorecase, allowRelativePaths: true })
      .add(this.inherited ? this.inherited.#all : []).add(this.patterns);
  }

  #mayMatch(path: string): boolean {
    return Boolean(this.#plain?.test(path) || (this.inherited && this.inherited.#mayMatch(path)));
  }

  ignores(path: string): boolean {
    return this.#mayMatch(path) && this.#all.ignores(path);
  }
}
