import { messageOf } from "../../base/errors.ts";
import { isInside } from "../../base/paths.ts";
import type { Consent } from "../../config/consent.ts";
import { sourceNames, type Workspace } from "../../config/workspace.ts";
import { PathScope } from "../path_scope.ts";
import { selects } from "../source_filter.ts";
import type { SyncReport } from "../sync.ts";
import { configGuard } from "./config_guard.ts";
import { Refresher, type RefreshRequest } from "./refresher.ts";
import type { SourceRefresher } from "./source_refresher.ts";
import { TreeWatcher } from "./tree_watcher.ts";

/** Options of {@link LiveIndex.start}. */
export interface LiveOptions {
  consent: Consent;
  /** Each is `TYPE:NAME` or `TYPE`. Absent means every filesystem source. */
  sources?: readonly string[];
  /** Embeds new text as it comes. Otherwise that waits for a search by meaning. */
  embed?: boolean;
  /** For a process that answers no searches: a source that has no watch, or a fault, is polled. */
  poll?: boolean;
  onSync?(report: SyncReport): void;
  /** Hears of each fault once, for as long as it lasts. */
  warn(message: string): void;
}

/** A refresh starts when events have paused for so long, or at the latest so long after the first. */
const [QUIET_MS, LATEST_MS] = [40, 400];
/** How long a search waits for a refresh before it is answered from the index as it is. */
const PATIENCE_MS = 3000;
const POLL_MS = 1000;

/** Some changes raise no event: on a network mount, or to an ignore file outside the source. */
function isOverdue({ listing: { files, at } }: SourceRefresher): boolean {
  return at > 0 && Date.now() > at + 60_000 + files * 5;
}

/** The sources that can be watched, by the outermost of their roots. */
function treesOf(all: readonly SourceRefresher[]): Map<string, SourceRefresher[]> {
  // Events come under a link's target, and a target can be anywhere.
  const sources = all.filter(({ followsSymlinks }) => !followsSymlinks);
  const roots = sources.map(({ root }) => root).sort((a, b) => a.length - b.length);
  return Map.groupBy(sources, ({ root }) => roots.find((outer) => isInside(outer, root))!);
}

/** Keeps a workspace's filesystem sources indexed as they change. It does nothing while none does. */
export class LiveIndex implements AsyncDisposable {
  readonly #refresher: Refresher;
  readonly #options: LiveOptions;
  readonly #watchers: TreeWatcher[];
  /** Why each source that has no consent is left as it is. */
  readonly #refused: ReadonlyMap<string, string>;
  #warned: string[] = [];
  #timer: ReturnType<typeof setTimeout> | undefined;
  #firstEvent: number | undefined;
  #isClosed = false;

  private constructor(workspace: Workspace, options: LiveOptions, refused: Map<string, string>) {
    const sources = localSources(workspace, options).filter((source) => !refused.has(source));
    this.#options = options;
    this.#refused = refused;
    this.#refresher = new Refresher(workspace, { sources, consent: options.consent });
    this.#watchers = this.#watch(configGuard(workspace));
    this.#schedule(0);
  }

  /** Asks for any missing consent now, and then catches up in the background. */
  static async start(workspace: Workspace, options: LiveOptions): Promise<LiveIndex> {
    const { consent, warn } = options;
    const refused = new Map<string, string>();
    for (const source of localSources(workspace, options)) {
      try {
        await consent.requireFor(`connectors.${source.replace(":", ".")}`);
      } catch (error) {
        refused.set(source, `${source} is not refreshed until \`ctx trust\` is run`);
        warn(`${refused.get(source)}: ${messageOf(error)}`);
      }
    }
    return new LiveIndex(workspace, options, refused);
  }

  /** Call it before a search. Gives the reasons why its results may be stale. */
  async catchUp({ signal, ...request }: RefreshRequest = {}): Promise<string[]> {
    const refused = [...this.#refused].filter(([source]) => selects(request.sources, source));
    let timer;
    const late = new Promise<string[]>((resolve) => {
      timer = setTimeout(resolve, PATIENCE_MS, ["the index is still being brought up to date"]);
    });
    try {
      const faults = await Promise.race([this.#refresher.refresh({ ...request, signal }), late]);
      return [...refused.map(([, reason]) => reason), ...faults];
    } finally {
      clearTimeout(timer);
      for (const source of this.#refresher.sources.filter(isOverdue)) {
        source.listing.at = Date.now();
        source.touched();
        this.#changed();
      }
    }
  }

  async [Symbol.asyncDispose](): Promise<void> {
    this.#isClosed = true;
    clearTimeout(this.#timer);
    for (const watcher of this.#watchers) watcher[Symbol.dispose]();
    await this.#refresher[Symbol.asyncDispose]();
  }

  #watch(checkConfig: () => void): TreeWatcher[] {
    const { warn, onSync, poll } = this.#options;
    const watchers = new Map<SourceRefresher, TreeWatcher>();
    for (const [root, sources] of treesOf(this.#refresher.sources)) {
      const watcher = new TreeWatcher(root, sources, {
        onChange: () => this.#changed(),
        onBlind(reason) {
          const instead = poll ? "polled" : "checked before each search";
          warn(`${root} cannot be watched, so it is ${instead}: ${reason}`);
        },
      });
      for (const source of sources) watchers.set(source, watcher);
    }
    for (const source of this.#refresher.sources) {
      source.observer = {
        async before() {
          checkConfig();
          await watchers.get(source)?.arm();
        },
        async after(report, leftOut, scope) {
          // A listing that failed tells nothing new of what is left out.
          await watchers.get(source)?.replan(
            source,
            leftOut,
            report.error ? new PathScope([]) : scope,
          );
          onSync?.(report);
        },
      };
    }
    return [...new Set(watchers.values())];
  }

  #changed(): void {
    this.#firstEvent ??= Date.now();
    this.#schedule(Math.min(QUIET_MS, this.#firstEvent + LATEST_MS - Date.now()));
  }

  #schedule(ms: number): void {
    clearTimeout(this.#timer);
    if (!this.#isClosed) this.#timer = setTimeout(() => this.#round(), Math.max(0, ms));
  }

  async #round(): Promise<void> {
    const { embed, poll, warn } = this.#options;
    this.#firstEvent = undefined;
    const faults = await this.#refresher.refresh({ embed });
    if (this.#isClosed) return;
    for (const fault of faults) if (!this.#warned.includes(fault)) warn(fault);
    this.#warned = faults;
    const isBlind = this.#refresher.sources.some(({ isTold }) => !isTold);
    if (poll && this.#firstEvent === undefined && (isBlind || faults.length > 0)) {
      this.#schedule(isBlind ? POLL_MS : 5 * POLL_MS);
    }
  }
}

function localSources({ config }: Workspace, { sources }: LiveOptions): string[] {
  return sourceNames(config)
    .filter((source) => selects(["filesystem"], source) && selects(sources, source));
}
