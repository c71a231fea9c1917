// Nothing can be mounted over a path that does not exist, short of leaving a placeholder in the user's
// tree. So a guarded path that appears while a program runs is moved out of the tree when it ends.
import { dirname, join, relative } from "node:path";
import { realPathIfVisible } from "../../base/paths.ts";
import { type Guarded, isInPackage, Scanner } from "./guarded.ts";
import { copyMissing, entriesOf, foldersBetween, lstat, removeTree } from "./tree.ts";

/** The tree as it was before a program, which is all that a later process needs to clean up after it. */
export interface Before {
  top: string;
  readOnly: readonly string[];
  hidden: readonly string[];
  guarded: Guarded[];
  /** A folder outside ctx's state to delete afterwards. */
  temporary?: string;
}

/** What was moved out of the tree, and where it is now. */
export interface Removed {
  paths: string[];
  keptIn: string;
}

const BEAT_MS = 1000;
const BEFORE = "before.json";

function scanOpened(scanner: Scanner, { top, guarded }: Before): Guarded[] {
  const opened = new Set(guarded.filter(({ kind }) => kind === "closed").map(({ path }) => path));
  while (true) {
    const found = scanner.scan(top);
    // A folder that the program has locked may hold anything.
    const locked = found.filter(({ path, kind, isFolder }) =>
      kind === "closed" && isFolder && !opened.has(path) && (lstat(path)?.mode! & 0o500) !== 0o500
    );
    if (locked.length === 0) return found;
    for (const { path } of locked) {
      opened.add(path);
      Deno.chmodSync(path, lstat(path)!.mode! | 0o700);
    }
  }
}

function moveOut(path: string, to: string): void {
  Deno.mkdirSync(dirname(to), { recursive: true, mode: 0o700 });
  const { mode } = Deno.lstatSync(dirname(path));
  if (!(mode! & 0o200)) Deno.chmodSync(dirname(path), mode! | 0o200);
  try {
    Deno.renameSync(path, to);
  } catch {
    // They are on different file systems.
    copyMissing(path, to);
    removeTree(path);
  }
}

/** Moves out what is guarded and new, unless it changed after `until`, and puts guarded links back. */
function sweep(scanner: Scanner, before: Before, keptIn: string, until = Infinity): Removed {
  const known = new Map(before.guarded.map((entry) => [entry.path, entry]));
  const moved = new Set<string>();
  for (const { path, kind, link } of scanOpened(scanner, before)) {
    const was = known.get(path);
    if (kind === "closed" || (kind === "secret" && isInPackage(path))) continue;
    if (was && was.link === link) continue;
    // Within a folder that was read-only, it is somebody else's work; within a moved one, it is gone.
    const above = foldersBetween(before.top, path);
    if (above.some((at) => moved.has(at) || (known.has(at) && !known.get(at)!.link))) continue;
    const changed = lstat(path)?.ctime;
    if (!changed || changed.getTime() > until) continue;
    moveOut(path, join(keptIn, relative(before.top, path)));
    moved.add(path);
  }
  for (const { path, link } of before.guarded) {
    const folder = dirname(path);
    const isGone = link && !lstat(path) && lstat(folder) && realPathIfVisible(folder) === folder;
    if (isGone && (until === Infinity || moved.has(path))) Deno.symlinkSync(link, path);
  }
  return { paths: [...moved].map((path) => relative(before.top, path)), keptIn };
}

/** The watch over one program's tree. `folder` is private to it, and is deleted at the end. */
export class TreeWatch {
  readonly folder: string;
  readonly #keptIn: string;
  readonly #lock: Deno.FsFile;
  readonly #beat: ReturnType<typeof setInterval>;

  constructor(stateFolder: string, readonly scanner: Scanner, readonly before: Before) {
    const id = crypto.randomUUID().slice(0, 13);
    this.folder = join(stateFolder, "live", id);
    this.#keptIn = join(stateFolder, "refused", id);
    Deno.mkdirSync(this.folder, { recursive: true, mode: 0o700 });
    // Locked before it has its name, so that no other process takes it for abandoned.
    const draft = join(this.folder, "draft");
    Deno.writeTextFileSync(draft, JSON.stringify(before));
    this.#lock = Deno.openSync(draft, { write: true });
    this.#lock.lockSync(true);
    Deno.renameSync(draft, join(this.folder, BEFORE));
    // After a kill, this time tells the program's files from what the user has made since.
    this.#beat = setInterval(() => this.#lock.utimeSync(new Date(), new Date()), BEAT_MS);
    Deno.unrefTimer(this.#beat);
  }

  /** Call it once nothing of the program is alive. */
  finish(): Removed {
    clearInterval(this.#beat);
    using _ = this.#lock;
    const removed = sweep(this.scanner, this.before, this.#keptIn);
    if (this.before.temporary) removeTree(this.before.temporary);
    removeTree(this.folder);
    return removed;
  }
}

/** Finishes the watches of processes that were killed. */
export function finishAbandoned(stateFolder: string): void {
  for (const { name } of entriesOf(join(stateFolder, "live"))) {
    const folder = join(stateFolder, "live", name);
    const path = join(folder, BEFORE);
    try {
      using file = Deno.openSync(path);
      if (!file.tryLockSync(true)) continue;
      const before: Before = JSON.parse(Deno.readTextFileSync(path) || "null");
      // It is empty if the power failed, and then so is what the program wrote last.
      if (before) {
        const until = file.statSync().mtime!.getTime() + 2 * BEAT_MS;
        const scanner = new Scanner(before.readOnly, before.hidden);
        sweep(scanner, before, join(stateFolder, "refused", name), until);
        if (before.temporary) removeTree(before.temporary);
      }
      removeTree(folder);
    } catch (error) {
      // It is just starting, or another process has finished it.
      if (!(error instanceof Deno.errors.NotFound)) throw error;
    }
  }
}
