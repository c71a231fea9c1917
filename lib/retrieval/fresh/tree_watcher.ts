import { join } from "node:path";
import { messageOf } from "../../base/errors.ts";
import { isInside, isMissing, portablePath } from "../../base/paths.ts";
import { foldersAbove, type PathScope } from "../path_scope.ts";
import type { SourceRefresher } from "./source_refresher.ts";
import { LeftOut, planWatches } from "./watch_plan.ts";

/** What a {@link TreeWatcher} tells its owner. */
export interface WatchListener {
  /** Something was touched, so a refresh is due. */
  onChange(): void;
  /** The system will not watch the tree. From now on a refresh has to look for changes itself. */
  onBlind(reason: string): void;
}

interface Watch {
  watch: Deno.FsWatcher;
  recursive: boolean;
  ended: Promise<void>;
}

/**
 * Linux drops events once 16,384 are waiting, and Deno does not report that. So after every so many
 * events, the watcher acts as if some had been lost.
 */
const MOST_EVENTS = 8192;
/** New folders are listed again after a pause of this length in the events, or after so many tries. */
const [PAUSE_MS, MOST_TRIES] = [50, 100];

function isFolder(path: string): boolean {
  try {
    return Deno.lstatSync(path).isDirectory;
  } catch {
    return false;
  }
}

/**
 * Tells the refreshers of the sources in one tree what changes, from the operating system's events.
 * Sources that overlap need one watcher, because Deno has one watch for each folder.
 */
export class TreeWatcher implements Disposable {
  readonly #root: string;
  readonly #sources: readonly SourceRefresher[];
  readonly #listener: WatchListener;
  readonly #leftOut: LeftOut;
  readonly #watches = new Map<string, Watch>();
  /** Settles when the readers of all closed watches have ended. */
  #ended: Promise<void> = Promise.resolve();
  #plan = new Map<string, boolean>();
  #unwatched = new Map<string, boolean>();
  #eventCount = 0;
  readonly #newFolders: string[] = [];
  #timer: ReturnType<typeof setTimeout> | undefined;
  #isClosed = false;

  constructor(root: string, sources: readonly SourceRefresher[], listener: WatchListener) {
    this.#root = root;
    this.#sources = sources;
    this.#listener = listener;
    this.#leftOut = new LeftOut(root, sources);
  }

  /** Takes in which folders a sync left out, and watches the others. */
  async replan(source: SourceRefresher, leftOut: readonly string[], scope?: PathScope) {
    const unwatched = this.#leftOut.update(source, leftOut, scope);
    if (this.#isClosed || !unwatched) return;
    // Events from a folder that was left out were dropped, also while the sync that took it in ran.
    for (const folder of this.#unwatched.keys()) {
      if (!unwatched.has(folder)) this.#touch(join(this.#root, folder));
    }
    this.#unwatched = unwatched;
    this.#plan = planWatches(this.#root, unwatched);
    await this.arm();
  }

  /** Opens the planned watches that are missing. What changed there was not heard, so it is touched. */
  async arm(): Promise<void> {
    this.#close((folder, recursive) => this.#plan.get(folder) !== recursive);
    // Deno gives a watch up only when its reader has ended. Until then, a new one on that path would
    // be the old one, or would end with it.
    for (let ended; ended !== this.#ended;) await (ended = this.#ended);
    for (const [folder, recursive] of this.#plan) {
      if (this.#watches.has(folder)) continue;
      const path = join(this.#root, folder);
      try {
        const watch = Deno.watchFs(path, { recursive });
        const ended = this.#listen(watch).catch((error) => this.#giveUp(error));
        this.#watches.set(folder, { watch, recursive, ended });
        this.#touch(path);
      } catch (error) {
        if (!isMissing(error)) this.#giveUp(error);
        // What vanished was a folder inside it, so the next sync tries again.
        else if (isFolder(path)) this.#touch(path);
      }
    }
    for (const source of this.#sources) source.isTold = this.#watches.has("");
  }

  [Symbol.dispose](): void {
    this.#isClosed = true;
    clearTimeout(this.#timer);
    this.#plan.clear();
    this.#close(() => true);
  }

  async #listen(watch: Deno.FsWatcher): Promise<void> {
    for await (const { kind, paths, flag } of watch) {
      if (++this.#eventCount % MOST_EVENTS === 0 || flag === "rescan") {
        // Events may have been lost, perhaps those of new folders too.
        this.#close(() => true);
        this.#touch(this.#root);
      } else if (kind !== "access") {
        for (const path of paths) this.#hear(path, kind);
      }
    }
  }

  #hear(absolute: string, kind: Deno.FsEvent["kind"]): void {
    const [root, { workspace }] = [this.#root, this.#sources[0]!];
    if (!isInside(root, absolute) || absolute.startsWith(workspace.indexPath)) return;
    const path = absolute === root ? "" : portablePath(root, absolute);
    if (foldersAbove(path).some((folder) => this.#unwatched.has(folder))) return;
    // A watch follows its folder, not the path.
    if (kind !== "modify" && this.#plan.has(path)) {
      this.#close((folder) => isInside(absolute, join(root, folder)));
    }
    // Where a folder is moved to, it can lose its watch together with that of its old path.
    if (kind === "rename" && isFolder(absolute)) {
      this.#close((folder, recursive) => recursive && isInside(join(root, folder), absolute));
    }
    if (kind === "create" && isFolder(absolute) && this.#newFolders.push(absolute) === 1) {
      this.#touchNewFoldersLater();
    }
    this.#touch(absolute);
  }

  /**
   * On Linux, Deno starts to watch a new folder only when it has worked off all waiting events. A file
   * that is saved there before then raises no event, so the folder has to be listed once more.
   */
  #touchNewFoldersLater(tries = 1): void {
    if (this.#isClosed || Deno.build.os !== "linux") return;
    const countBefore = this.#eventCount;
    this.#timer = setTimeout(() => {
      const isBusy = this.#eventCount !== countBefore;
      if (isBusy && tries < MOST_TRIES) return this.#touchNewFoldersLater(tries + 1);
      try {
        // Opening any watch blocks until Deno has caught up, which after a pause it nearly has.
        Deno.watchFs(this.#sources[0]!.workspace.indexPath).close();
      } catch {
        // The index has been deleted, so the next sync lists everything.
      }
      for (const folder of this.#newFolders.splice(0)) this.#touch(folder);
    }, PAUSE_MS);
  }

  #touch(path: string): void {
    for (const source of this.#sources) source.touched(path);
    this.#listener.onChange();
  }

  #close(isDue: (folder: string, recursive: boolean) => boolean): void {
    for (const [folder, { watch, recursive, ended }] of this.#watches) {
      if (!isDue(folder, recursive)) continue;
      this.#watches.delete(folder);
      this.#ended = this.#ended.then(() => ended);
      watch.close();
    }
  }

  #giveUp(error: unknown): void {
    if (this.#isClosed) return;
    this[Symbol.dispose]();
    for (const source of this.#sources) source.isTold = false;
    this.#touch(this.#root);
    this.#listener.onBlind(messageOf(error));
  }
}
