// Keeps what git ignores from the file tools. It runs in the supervisor, since git's rules lie in
// files that no Worker may read.
import { basename, dirname, join } from "node:path";
import { CtxError } from "../../base/errors.ts";
import { lstatIfPresent } from "../../base/files.ts";
import { isInside, portablePath, realPathIfVisible } from "../../base/paths.ts";
import type { Workspace } from "../../config/workspace.ts";
import { outerRules } from "../../git/outer_rules.ts";
import { IgnoreRules, type OuterRules } from "../../git/ignore.ts";
import { walkFiles } from "../../retrieval/connectors/walk.ts";
import type { Edit } from "./edit.ts";
import {
  type Access,
  EDIT_TEMPORARY,
  type Fence,
  locate,
  UNKNOWN_REPOSITORY,
  whyHidden,
} from "./fence.ts";
import { whileUnchanged } from "./while_unchanged.ts";

/** Git's rules for one tool. */
export class IgnoredFiles {
  readonly #outer = new Map<string, () => OuterRules>();
  /** For the outer rules of a tree, the rules in each folder of it that a call has named. */
  readonly #inner = new WeakMap<OuterRules, Map<string, () => IgnoreRules | undefined>>();
  /** The root, and the repositories inside it once a walk has met one. */
  readonly #repositories: Set<string>;
  /** The real paths of the files that have a say in the root's outer rules. */
  #outerFiles: Set<string> | undefined;

  constructor(private readonly workspace: Workspace, private readonly fence: Fence) {
    this.#repositories = new Set([fence.root]);
  }

  /** The rules as they are now; the same object while they stay so, whose patterns are compiled. */
  #outerRules(top: string): OuterRules {
    return this.#outer.getOrInsertComputed(top, () => {
      let kept: OuterRules | undefined;
      const textOf = ({ prefix, ignoreCase, patterns, standIns }: OuterRules) =>
        JSON.stringify([prefix, ignoreCase, patterns, standIns]);
      return whileUnchanged((restsOn) => {
        const rules = outerRules(this.workspace, top, restsOn);
        if (!kept || textOf(kept) !== textOf(rules)) return kept = rules;
        // Git's index may have changed.
        this.#inner.delete(kept);
        return kept;
      });
    })();
  }

  /** The rules as they are now in the folder of `top` that `names` lead to. */
  #rulesIn(top: string, names: string[]): IgnoreRules | undefined {
    const outer = this.#outerRules(top);
    const folders = this.#inner.getOrInsertComputed(outer, () => new Map());
    return folders.getOrInsertComputed(names.join("/"), () =>
      whileUnchanged((restsOn) => {
        for (let depth = 0; depth <= names.length; depth++) {
          const folder = join(top, ...names.slice(0, depth));
          restsOn(join(folder, ".gitignore"));
          if (depth) restsOn(join(folder, ".git"));
        }
        const rulesOf = (at: string) =>
          at === top ? outer : outerRules(this.workspace, at, restsOn);
        return IgnoreRules.in(rulesOf, top, names);
      }))();
  }

  /** The deepest folder above a real path that the binding names, or the root. */
  #topOf(real: string): string {
    return this.fence.allowed.map(({ base }) => base).filter((base) => isInside(base, real))
      .reduce((deepest, base) => isInside(deepest, base) ? base : deepest, this.fence.root);
  }

  /**
   * The files and symlinks in the real `folder` that git does not ignore, by their paths in it. It
   * throws what `refusal` makes if the folder holds anything that no tool may touch.
   */
  *filesIn(folder: string, refusal: (why: string) => Error): Generator<string> {
    const [top, { fence }] = [this.#topOf(folder), this];
    const refuse = (path: string, why: string) => {
      throw refusal(`it holds ${portablePath(folder, join(top, path))}, and ${why}`);
    };
    const under = portablePath(top, folder);
    const files = walkFiles(top, (at) => outerRules(this.workspace, at), {
      under,
      links: true,
      unreadable: (path) => refuse(path, "that cannot be read"),
      reaches(path) {
        const why = whyHidden(fence, join(top, path));
        return !why || (!basename(path).startsWith(EDIT_TEMPORARY) && refuse(path, why));
      },
    });
    for (const { absolute } of files) yield portablePath(folder, absolute);
  }

  /** Throws if `edits` would let tools read a file that git ignores. A staged run's copy never does. */
  async refuseUncovering(edits: readonly Edit[]): Promise<void> {
    const { workspace, fence } = this;
    if (workspace.original) return;
    if (!this.#outerFiles) {
      const files = this.#outerFiles = new Set();
      outerRules(workspace, fence.root, (path) => files.add(realPathIfVisible(path)));
    }
    const isOuter = ({ target }: Edit) => this.#outerFiles!.has(target);
    const own = edits.filter((edit) =>
      isOuter(edit) || /^\.gitignore$/i.test(basename(edit.target))
    );
    if (own.length === 0) return;
    const folders = new Set(own.map((edit) => isOuter(edit) ? fence.root : dirname(edit.target)));
    // Git's config may name other files after this edit.
    this.#outerFiles = undefined;
    const { firstUncovered } = await import("./uncovered.ts");
    for (const folder of folders.values().filter(lstatIfPresent)) {
      const top = this.#topOf(folder);
      const found = firstUncovered(
        workspace,
        fence,
        { top, under: portablePath(top, folder) },
        own,
      );
      if (!found) continue;
      const what = `would lay open ${portablePath(fence.root, found)}, which git ignores now`;
      throw new CtxError("edit_refused", `this change of ${own[0]!.path} ${what}`, {
        hint: "keep the rule that hides it, and leave that change to a person",
      });
    }
  }

  /** Whether git ignores the file at `path` from the root, which need not exist. */
  has(path: string): boolean {
    return this.#rulesIn(this.fence.root, path.split("/").slice(0, -1))?.ignores(path) ?? false;
  }

  /** Throws if a call's `path` exists and git ignores it. What the binding names itself is let in. */
  refuse(path: string, access: Access = "read"): void {
    const real = locate(this.fence, path, access);
    const info = lstatIfPresent(real);
    if (info) this.#refuse(path, access, real, info.isDirectory);
  }

  /** What `read` gives, unless git ignores the `file` that it opened. No error tells of such a file. */
  async reading<T extends { file: string }>(path: string, read: Promise<T>): Promise<T> {
    const result = await read.catch((error) => {
      this.refuse(path);
      throw error;
    });
    this.#refuse(path, "read", result.file, false);
    return result;
  }

  #refuse(path: string, access: Access, real: string, isFolder: boolean): void {
    const top = this.#topOf(real);
    if (real === top) return;
    const inside = portablePath(top, real) + (isFolder ? "/" : "");
    if (this.#rulesIn(top, inside.split("/").slice(0, -1))?.ignores(inside)) {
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
