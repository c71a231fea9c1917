// A staged run's private copy of the workspace. It is only a cache: the journal has all that it takes to
// make it again. Its folder holds `tree`, the base's pack, and a note of the last call that started.
import { join } from "node:path";
import { sleep } from "../base/async.ts";
import { lstatIfPresent } from "../base/files.ts";
import { digest, fingerprint } from "../base/hash.ts";
import { isMissing, realPath } from "../base/paths.ts";
import type { SecretForm } from "../base/secrets.ts";
import { makePrivateDir } from "../config/state_dir.ts";
import type { Workspace } from "../config/workspace.ts";
import type { FileChange } from "../core/events.ts";
import type { Stage } from "../sandbox/os/policy.ts";
import { isClear } from "../sandbox/os/staged.ts";
import { copyMissing, removeTree } from "../sandbox/os/tree.ts";
import type { Fence } from "../tools/files/fence.ts";
import { backUp } from "./backup.ts";
import { type Base, copyBase, encodeBase, readBase } from "./base.ts";
import { foldersOf } from "./content.ts";
import { BACKUP_FOLDER, dropSecrets } from "./copies.ts";
import { Ignored } from "./ignored.ts";
import { MaskedPack, maskKey } from "./masked_pack.ts";
import { packedSize, type ReadBlob, rebuild } from "./rebuild.ts";
import { makePrivateRepository, type Place, placeOf } from "./repository.ts";
import { removeLeftovers, restore } from "./restore.ts";
import { Snapshot } from "./snapshot.ts";
import { noteStamps, PACK_FILE, sharePack, STAMPS_FILE, takeSpare } from "./spare.ts";
import { type Listing, Walker } from "./walk.ts";

const CALL_FILE = "call.json";
const SEEDED_FILE = "seeded.json";

/** Where a copy lies, and the workspace that it is of. */
export interface CopySite {
  folder: string;
  workspace: Workspace;
  /** The real tree's, over all of it. */
  fence: Fence;
  secrets: readonly SecretForm[];
  signal?: AbortSignal;
}

/** The last call that may have written in the copy, and when it began. */
export interface LastCall {
  runId: string;
  callId: string;
  /** How many changes the journal had before it. */
  steps: number;
  since: number;
  /** Whether the backup has the ignored files as the call found them. */
  isBackedUp?: boolean;
}

/**
 * Starts the folder `to` with the base's bytes from the folder `from`, which a changed workspace may
 * no longer have. With `takeTree` it takes the tree too, and so its build output.
 */
export function inheritCopy(from: string, to: string, takeTree: boolean): void {
  makePrivateDir(to);
  const [pack, shared] = [join(from, PACK_FILE), join(to, PACK_FILE)];
  try {
    // A long conversation would otherwise hold the workspace once for each turn.
    Deno.linkSync(pack, shared);
  } catch {
    copyMissing(pack, shared);
  }
  try {
    for (const name of takeTree ? ["tree", STAMPS_FILE] : []) {
      Deno.renameSync(join(from, name), join(to, name));
    }
  } catch (error) {
    // It was pruned, or another run has it.
    if (!isMissing(error)) throw error;
  }
}

/**
 * The base for an inherited copy: `earlier` itself, unless the workspace has changed in a file that
 * `steps` leave alone. Then it is today's, and has a pack of its own.
 */
export function renewBase(site: CopySite, earlier: Base, steps: readonly FileChange[]): Base {
  const own = new Map(steps.map(({ path, after }) => [path, after]));
  const ownFolders = new Set([...own].flatMap(([path, after]) => after ? foldersOf(path) : []));
  const isOther = (path: string) =>
    !own.has(path) && !ownFolders.has(path) && !foldersOf(path).some((at) => own.get(at));
  const { files } = new Walker(site.workspace).list();
  const others = earlier.filter(([path]) => isOther(path));
  const { root } = site.fence;
  if (JSON.stringify(readBase(root, files.filter(isOther))) === JSON.stringify(others)) {
    return earlier;
  }
  for (const name of [PACK_FILE, STAMPS_FILE]) removeTree(join(site.folder, name));
  using pack = new MaskedPack(join(site.folder, PACK_FILE), 0, site.secrets);
  return readBase(root, files.filter((path) => own.has(path) || isOther(path)), pack);
}

export class PrivateCopy implements Disposable {
  /** The copy's real path and what it leaves out, as the sandbox takes them. */
  readonly stage: Stage;
  readonly snapshot: Snapshot;
  readonly ignored: Ignored;
  readonly #folder: string;
  readonly #place: Place;
  readonly #pack: MaskedPack;

  private constructor(site: CopySite, place: Place, real: Listing, end = 0) {
    makePrivateDir(join(site.folder, "tree", place.prefix));
    this.#folder = realPath(site.folder);
    this.#place = place;
    const root = join(this.#folder, "tree", place.prefix, ".");
    const walker = new Walker(site.workspace, { ...real, root });
    this.stage = { copy: root, ignored: real.ignored, repositories: real.repositories };
    this.#pack = new MaskedPack(join(site.folder, PACK_FILE), end, site.secrets);
    this.snapshot = new Snapshot(walker, this.#pack, true);
    this.ignored = new Ignored(site.fence, this.stage, join(this.#folder, SEEDED_FILE));
  }

  /** Copies the workspace as it is now. `unread` names what could not be read, and is left out. */
  static async create(
    site: CopySite,
  ): Promise<{ copy: PrivateCopy; base: { bytes: Uint8Array; hash: string }; unread: string[] }> {
    const place = placeOf(site.fence.root);
    const real = new Walker(site.workspace).list();
    const { folder, fence: { root }, signal } = site;
    const key = fingerprint([root, place.prefix, maskKey(site.secrets)]);
    makePrivateDir(folder);
    using spare = takeSpare(folder, key, place.prefix, real);
    const copy = new PrivateCopy(site, place, real);
    try {
      const { base, unread, stamps } = await copyBase(root, real, copy.snapshot, { spare, signal });
      const [pack, bytes] = [copy.#pack, encodeBase(base)];
      pack.seal();
      const hash = await digest(bytes);
      if (spare?.base === hash) sharePack(folder, spare);
      const files = stamps.filter(([, , , offset]) => !pack.holdsSecret({ offset, size: 0 }));
      noteStamps(folder, { key, base: hash, end: pack.end, files });
      return { copy, base: { bytes, hash }, unread };
    } catch (error) {
      copy[Symbol.dispose]();
      throw error;
    }
  }

  /**
   * The copy whose snapshot is `base` after `steps`. What its tree holds is unknown until
   * {@link rollBack}: it may be lost, or hold the work of a call that was cut short.
   */
  static async open(
    site: CopySite,
    history: { base: Base; steps: readonly FileChange[]; read: ReadBlob },
  ): Promise<PrivateCopy> {
    const place = placeOf(site.fence.root);
    const real = {
      ...new Walker(site.workspace).list(),
      files: history.base.map(([path]) => path),
    };
    const isLost = !lstatIfPresent(join(site.folder, "tree", place.prefix));
    for (const name of isLost ? [CALL_FILE, SEEDED_FILE, STAMPS_FILE] : []) {
      removeTree(join(site.folder, name));
    }
    const copy = new PrivateCopy(site, place, real, packedSize(history.base));
    try {
      copy.snapshot.pack.seal();
      await rebuild(copy.snapshot, history, site.fence);
      // A base lists no folders, and some of the workspace's are empty.
      for (const name of isLost ? real.folders : []) Deno.mkdirSync(join(copy.stage.copy, name));
      return copy;
    } catch (error) {
      copy[Symbol.dispose]();
      throw error;
    }
  }

  /** Where the run's own index lies while the run is driven. */
  get indexPath(): string {
    return join(this.#folder, "index", "ctx.sqlite");
  }

  get #backup(): string {
    return join(this.#folder, BACKUP_FOLDER);
  }

  /** Brings the backup of the ignored files up to date. Gives false if they are too large for it. */
  backUp(): boolean {
    return backUp(this.stage.copy, this.snapshot.walker.list().ignored, this.#backup);
  }

  /** Notes that a call is about to start which may write in the copy. */
  async begin(call: Omit<LastCall, "since">): Promise<void> {
    const path = join(this.#folder, CALL_FILE);
    const note = () => {
      Deno.writeTextFileSync(path, JSON.stringify(call));
      return Deno.statSync(path).mtime!.getTime();
    };
    // What an earlier call wrote must not bear the same time as this note. A tick is a few ms.
    for (const first = note(); note() <= first;) await sleep(1);
  }

  lastCall(): LastCall | undefined {
    const path = join(this.#folder, CALL_FILE);
    const since = lstatIfPresent(path)?.mtime?.getTime();
    // It is empty if the process died while writing it, and then the call never began.
    const text = since !== undefined && Deno.readTextFileSync(path);
    return text ? { ...JSON.parse(text), since } : undefined;
  }

  /** Makes the tree hold what the snapshot says, less all else that `cutShort` wrote. */
  rollBack(cutShort?: LastCall): void {
    restore(this.snapshot, this.ignored.fence.root);
    if (!cutShort) return;
    const backup = cutShort.isBackedUp ? this.#backup : undefined;
    removeLeftovers(this.snapshot, cutShort.since, backup);
    if (backup) copyMissing(backup, this.stage.copy);
    else this.ignored.forget();
    Deno.removeSync(join(this.#folder, CALL_FILE));
  }

  /** Once the run has ended, removes the backup and the files with a secret. A follow-up gets those. */
  retire(): void {
    removeTree(this.#backup);
    const { copy, ignored } = this.stage;
    for (const [path, { slot }] of this.snapshot.entries) {
      if (!slot || !this.#pack.holdsSecret(slot) || !isClear(copy, path)) continue;
      if (lstatIfPresent(join(copy, path))?.isFile) Deno.removeSync(join(copy, path));
    }
    for (const path of ignored) {
      if (isClear(copy, path)) dropSecrets(join(copy, path), this.#pack.secrets);
    }
  }

  /** Lets git work in the copy outside the sandbox. */
  addRepository(): void {
    makePrivateRepository(this.#place, join(this.#folder, "tree"));
  }

  [Symbol.dispose](): void {
    this.snapshot.pack[Symbol.dispose]();
  }
}
