import { basename, dirname } from "node:path";
import type { CtxError } from "../../base/errors.ts";
import { explain } from "../../base/explain.ts";
import { isInside, portablePath } from "../../base/paths.ts";
import type { Consent } from "../../config/consent.ts";
import { dataPath, type Workspace } from "../../config/workspace.ts";
import { splitSource } from "../connectors/mod.ts";
import { MANIFESTS } from "../connectors/selection.ts";
import { indexIdentity } from "../open_index.ts";
import { PathScope } from "../path_scope.ts";
import { type SyncReport, syncSources } from "../sync.ts";
import { coalesced } from "./coalesced.ts";

/** Hears of each sync of a source. `before` may throw to prevent it. */
export interface SyncObserver {
  before(): Promise<void>;
  /** `leftOut` are the folders that the sync did not enter, within `scope` if it had one. */
  after(report: SyncReport, leftOut: readonly string[], scope?: PathScope): Promise<void>;
}

/** With more changed paths than this, listing the whole source is as quick. */
const MOST_PATHS = 2000;
/** A source this small is listed in some 30 ms, so every search can afford it. */
const SMALL_SOURCE = 2000;
/** A larger one is listed again after this long for each file, which is about six times the work. */
const PAUSE_MS_PER_FILE = 0.1;
const PAUSE_MS_AFTER_FAULT = 5000;

/** Files that decide what else of their folder is indexed. */
function shapesFolder(path: string): boolean {
  return [".gitignore", ...MANIFESTS].includes(basename(path));
}

/** Keeps track of what has changed in one filesystem source, and syncs only that. */
export class SourceRefresher {
  readonly root: string;
  readonly followsSymlinks: boolean;
  /** Whether {@link touched} hears of every change. If not, a refresh looks for changes itself. */
  isTold = false;
  observer?: SyncObserver;
  /** Why the source may be behind, when its last sync failed. */
  fault?: string;
  /** What its last sync threw: a fault of the index rather than of the source. */
  thrown?: CtxError;
  /** How many files the last whole listing had, and when it ended. */
  listing = { files: 0, at: 0 };
  /** The changed paths, as `source_id`s; undefined when anything may have changed. */
  #changed: Set<string> | undefined;
  #notBefore = 0;
  /** Which index file `#changed` is about. One that was deleted meanwhile has to be filled anew. */
  #index: string | undefined;

  constructor(
    readonly workspace: Workspace,
    readonly source: string,
    readonly options: { consent: Consent; signal: AbortSignal; isCurrent?: boolean },
  ) {
    const config = workspace.config.connectors.filesystem[splitSource(source)[1]]!;
    this.root = dataPath(workspace, config.root);
    this.followsSymlinks = config.follow_symlinks;
    if (options.isCurrent) this.#changed = new Set();
    this.#index = indexIdentity(workspace.indexPath);
  }

  /** Notes that a file or folder has changed, given its real path; without one, that any may have. */
  touched(path = this.root): void {
    const reach = shapesFolder(path) ? dirname(path) : path;
    if (isInside(reach, this.root)) this.#changed = undefined;
    else if (isInside(this.root, reach)) this.#changed?.add(portablePath(this.root, reach));
    if (this.#changed && this.#changed.size > MOST_PATHS) this.#changed = undefined;
  }

  /** Ends when all that was touched before the call is indexed, or `fault` says why it is not. */
  readonly refresh: () => Promise<void> = coalesced(async () => {
    const { files, at } = this.listing;
    const pause = files > SMALL_SOURCE ? files * PAUSE_MS_PER_FILE : 0;
    const isDue = !this.isTold && Date.now() >= at + pause;
    if (isDue || this.#index !== indexIdentity(this.workspace.indexPath)) this.touched();
    if (this.#changed?.size !== 0 && Date.now() >= this.#notBefore) await this.#sync();
  });

  async #sync(): Promise<void> {
    const { workspace, source, options: { consent, signal } } = this;
    const leftOut: string[] = [];
    try {
      await this.observer?.before();
      const scope = this.#changed && new PathScope(this.#changed);
      this.#changed = new Set();
      const [report] = await syncSources(workspace, {
        ...{ sources: [source], consent, signal, scope },
        leftOut: (path) => leftOut.push(path),
      });
      const { added, updated, unchanged, error } = report!;
      [this.fault, this.thrown] = [error?.message, undefined];
      if (!scope) this.#index = indexIdentity(workspace.indexPath);
      if (error) this.touched();
      else if (!scope) this.listing = { files: added + updated + unchanged, at: Date.now() };
      await this.observer?.after(report!, leftOut, scope);
    } catch (error) {
      this.thrown = explain(error, workspace.indexPath);
      this.fault = this.thrown.message;
      this.#notBefore = Date.now() + PAUSE_MS_AFTER_FAULT;
      this.touched();
    }
  }
}
