// What git ignores is left out of a staged run's copy, and is brought in when something needs it. A
// sandboxed program needs none of this: it has the real folders under a layer that is thrown away.
import { basename, dirname, join, resolve } from "node:path";
import { CtxError } from "../base/errors.ts";
import { MIB } from "../base/files.ts";
import { isInside, isSecretName, portablePath } from "../base/paths.ts";
import type { Stage } from "../sandbox/os/policy.ts";
import { isClear, seedCopy } from "../sandbox/os/staged.ts";
import { copyMissing, entriesOf, lstat, removeTree } from "../sandbox/os/tree.ts";
import type { Fence } from "../tools/files/fence.ts";
import { foldersOf } from "./content.ts";
import { whyUnreadable } from "./rules.ts";

/** An ignored folder over this size is not copied for a program outside the sandbox. */
export const MAX_IGNORED_BYTES = 2048 * MIB;

const MAX_LINKS = 40;

function fits(path: string, left = { bytes: MAX_IGNORED_BYTES }): boolean {
  const info = lstat(path);
  if ((left.bytes -= info?.size ?? 0) < 0) return false;
  return !info?.isDirectory || entriesOf(path).every(({ name }) => fits(join(path, name), left));
}

/** The real tree's ignored files and folders, on behalf of one copy. `fence` is the real tree's. */
export class Ignored {
  readonly #names: Set<string>;
  #isFilled = false;

  /** The file `note` tells a resumed run that it has had the small ones, and may have deleted some. */
  constructor(readonly fence: Fence, readonly stage: Stage, readonly note: string) {
    if (lstat(note)?.size) stage.large = JSON.parse(Deno.readTextFileSync(note));
    this.#names = new Set(stage.ignored);
  }

  /** Says that the copy may have lost some of what it was given. */
  forget(): void {
    [this.stage.large, this.#isFilled] = [undefined, false];
    removeTree(this.note);
  }

  /** Copies the small ones in, and gives the others. */
  seed(): string[] {
    const large = seedCopy(this.fence.root, this.stage, this.fence.hidden);
    if (!this.stage.large) Deno.writeTextFileSync(this.note, JSON.stringify(large));
    return this.stage.large = large;
  }

  /** Copies all of them in, for what has no mounts. A symlink would let its writes through. */
  fill(): void {
    if (this.#isFilled) return;
    const skips = (path: string) =>
      basename(path) === ".git" || this.fence.hidden.includes(path) ||
      (isSecretName(basename(path)) && !path.endsWith("/certifi/cacert.pem"));
    for (const name of this.seed()) {
      const [real, copied] = [join(this.fence.root, name), join(this.stage.copy, name)];
      if (lstat(copied)?.isSymlink) Deno.removeSync(copied);
      if (fits(real)) copyMissing(real, copied, skips);
    }
    this.#isFilled = true;
  }

  /**
   * Makes `path` usable for a file tool, and says which tree has it. A file that is only read stays
   * where it is, and so does a large folder. Any other is copied in, with the links on its way.
   */
  lend(path: string, access: "read" | "write", links = MAX_LINKS): "copy" | "real" {
    const { fence: { root }, stage: { copy } } = this;
    const name = portablePath(root, resolve(root, path));
    if (!isInside(root, resolve(root, path)) || whyUnreadable(this.fence, name)) return "copy";
    const way = [...foldersOf(name), name];
    const top = way.find((step) => this.#names.has(step));
    const isLarge = top !== undefined && this.seed().includes(top);
    for (const step of way) {
      const [real, copied] = [join(root, step), join(copy, step)];
      // Without mounts, the sandbox links a large folder into the copy.
      if (isLarge && step === top && lstat(copied)?.isSymlink && access === "read") return "real";
      const isLink = (lstat(copied) ?? (isLarge ? lstat(real) : undefined))?.isSymlink;
      if (!isLink) continue;
      if (!lstat(copied)) this.#bring(step);
      if (links === 0 || !lstat(copied)) return "copy";
      const next = resolve(dirname(real), Deno.readLinkSync(copied), `.${name.slice(step.length)}`);
      return this.lend(next, access, links - 1);
    }
    const info = isLarge ? lstat(join(root, name)) : undefined;
    if (!info) return "copy";
    if (access === "read") return lstat(join(copy, name))?.isFile ? "copy" : "real";
    if (info.isFile) this.#bring(name);
    return "copy";
  }

  /**
   * Throws for a path in a large folder, which shows through the copy and so would still be seen, and
   * for a repository, whose `.git` is not in the copy and so would stay behind.
   */
  requireRemovable(path: string): void {
    const name = portablePath(this.fence.root, path);
    const held = this.stage.repositories?.find((it) => `${it}/`.startsWith(`${name}/`));
    if (held) throw new CtxError("forbidden", `no tool may remove or move ${held}/.git`);
    const top = this.seed().find((large) => `${name}/`.startsWith(`${large}/`));
    if (top === undefined || !lstat(path)) return;
    throw new CtxError("forbidden", `a staged run cannot remove or move what is in ${top}`, {
      hint: "git ignores it, so no change there would be applied; leave it as it is",
    });
  }

  #bring(name: string): void {
    const { fence: { root }, stage: { copy } } = this;
    if (!isClear(copy, name)) return;
    Deno.mkdirSync(dirname(join(copy, name)), { recursive: true });
    copyMissing(join(root, name), join(copy, name));
  }
}
