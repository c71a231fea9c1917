// Keeps what git ignores from the file tools. It runs in the supervisor, since git's rules lie in
// files that no Worker may read.
import { CtxError } from "../../base/errors.ts";
import { statIfPresent } from "../../base/files.ts";
import { isInside, portablePath } from "../../base/paths.ts";
import type { Workspace } from "../../config/workspace.ts";
import { outerRules } from "../../retrieval/connectors/git_rules.ts";
import { isIgnored, type OuterRules } from "../../retrieval/connectors/gitignore.ts";
import { walkFiles } from "../../retrieval/connectors/walk.ts";
import { type Fence, locate, UNKNOWN_REPOSITORY } from "./fence.ts";

/** Git's rules for one tool. */
export class IgnoredFiles {
  readonly #kept = new Map<string, OuterRules>();
  /** The root, and the repositories inside it once a walk has met one. */
  readonly #repositories: Set<string>;

  constructor(private readonly workspace: Workspace, private readonly fence: Fence) {
    this.#repositories = new Set([fence.root]);
  }

  /** The rules as they are now; the same object while they stay so, whose patterns are compiled. */
  #currentRules = (folder: string): OuterRules => {
    const [kept, rules] = [this.#kept.get(folder), outerRules(this.workspace, folder)];
    const textOf = ({ prefix, ignoreCase, patterns }: OuterRules) =>
      JSON.stringify([prefix, ignoreCase, patterns]);
    if (kept && textOf(kept) === textOf(rules)) return kept;
    this.#kept.set(folder, rules);
    return rules;
  };

  /** Throws if a call's `path` exists and git ignores it. What the binding names itself is let in. */
  refuse(path: string, access: "read" | "write" = "read"): void {
    const { root, allowed } = this.fence;
    const real = locate(this.fence, path, access);
    const from = allowed.map(({ base }) => base).filter((base) => isInside(base, real))
      .reduce((deepest, base) => isInside(deepest, base) ? base : deepest, root);
    const info = real !== from && statIfPresent(real);
    if (info && isIgnored(this.#currentRules, from, portablePath(from, real), info.isDirectory)) {
      throw new CtxError(
        "path_refused",
        `cannot ${access} ${JSON.stringify(path)}: git ignores it`,
        {
          hint: "such files often hold secrets; a binding can name one in [restrictions] paths",
        },
      );
    }
  }

  /** Makes a call that walks the folder `path`, giving it a fence with the rules that it needs. */
  async walking<T>(path: string, call: (fence: Fence) => Promise<T>): Promise<T> {
    const attempt = () => {
      const rules = [...this.#repositories].map((at) =>
        [at, outerRules(this.workspace, at)] as const
      );
      return call({ ...this.fence, gitRules: new Map(rules) });
    };
    try {
      return await attempt();
    } catch (error) {
      if (!(error instanceof CtxError && error.code === UNKNOWN_REPOSITORY)) throw error;
    }
    const { root } = this.fence;
    const noting = (at: string) => (this.#repositories.add(at), outerRules(this.workspace, at));
    const under = portablePath(root, locate(this.fence, path, "read"));
    for (const _ of walkFiles(root, noting, { under })) continue;
    return await attempt();
  }
}
