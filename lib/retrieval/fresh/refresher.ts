import { abortable } from "../../base/async.ts";
import { messageOf } from "../../base/errors.ts";
import { statIfPresent } from "../../base/files.ts";
import type { Consent } from "../../config/consent.ts";
import { embeddingEndpoint } from "../../config/providers.ts";
import type { Workspace } from "../../config/workspace.ts";
import { readIndex } from "../open_index.ts";
import { selects } from "../source_filter.ts";
import { countPending } from "../vectors/space.ts";
import { coalesced } from "./coalesced.ts";
import { SourceRefresher } from "./source_refresher.ts";

/** Options of a {@link Refresher}. */
export interface RefresherOptions {
  /** Each is `filesystem:NAME`, and has its consent. */
  sources: readonly string[];
  consent: Consent;
  /**
   * Promises that the index holds the files as they are now, and that `touched` will hear of every
   * change. No folder is then listed without cause.
   */
  isTold?: boolean;
}

/** What a search is about to need. */
export interface RefreshRequest {
  signal?: AbortSignal;
  /** Each is `TYPE:NAME` or `TYPE`. Absent means all of the refresher's. */
  sources?: readonly string[];
  /** Also embeds new text, for a search by meaning. */
  embed?: boolean;
}

/** Someone is waiting to search, so a refresh gives up sooner than `ctx sync` does. */
const EMBEDDING_RETRIES = 2;

/**
 * Keeps filesystem sources up to date for whoever searches them. Tell it what you change with
 * `touched`, which costs nothing, and call `refresh` before each search.
 */
export class Refresher implements AsyncDisposable {
  readonly sources: readonly SourceRefresher[];
  readonly #workspace: Workspace;
  readonly #consent: Consent;
  readonly #stop = new AbortController();
  readonly #busy = new Set<Promise<unknown>>();

  constructor(workspace: Workspace, { sources, consent, isTold = false }: RefresherOptions) {
    this.#workspace = workspace;
    this.#consent = consent;
    const options = { consent, signal: this.#stop.signal, isCurrent: isTold };
    this.sources = sources.map((source) =>
      Object.assign(new SourceRefresher(workspace, source, options), { isTold })
    );
  }

  /** Notes that these files or folders (real paths) have changed; without a list, that any may have. */
  touched(paths?: readonly string[]): void {
    for (const source of this.sources) {
      for (const path of paths ?? [source.root]) source.touched(path);
    }
  }

  /**
   * Indexes what has changed, and gives the reasons why results may still be stale. The signal ends
   * only the wait: the work goes on for the next caller.
   */
  refresh(request: RefreshRequest = {}): Promise<string[]> {
    const work = this.#refresh(request).finally(() => this.#busy.delete(work));
    this.#busy.add(work);
    return abortable(work, request.signal);
  }

  /** The first {@link refresh}. It throws when that leaves no index to search. */
  async start(request: RefreshRequest = {}): Promise<string[]> {
    const faults = await this.refresh(request);
    const thrown = this.sources.find(({ thrown }) => thrown)?.thrown;
    const isOnlyReadOnly = thrown?.code === "not_writable" &&
      statIfPresent(this.#workspace.indexPath);
    if (thrown && !isOnlyReadOnly) throw thrown;
    return faults;
  }

  async [Symbol.asyncDispose](): Promise<void> {
    this.#stop.abort();
    await Promise.allSettled(this.#busy);
  }

  async #refresh({ sources, embed }: RefreshRequest): Promise<string[]> {
    const faults: string[] = [];
    for (const one of this.sources.filter(({ source }) => selects(sources, source))) {
      if (!this.#stop.signal.aborted) await one.refresh();
      if (one.fault) faults.push(`${one.source} was not refreshed: ${one.fault}`);
    }
    const embeds = embed && faults.length === 0 && embeddingEndpoint(this.#workspace.config);
    return embeds && this.sources.length > 0 ? await this.#embed() : faults;
  }

  readonly #embed = coalesced(async () => {
    const workspace = this.#workspace;
    try {
      {
        using db = readIndex(workspace.indexPath);
        if (countPending(db) === 0) return [];
      }
      const { embedIndex } = await import("../vectors/embed_index.ts");
      await embedIndex(workspace, {
        sources: this.sources.map(({ source }) => source),
        consent: this.#consent,
        signal: this.#stop.signal,
        retries: Math.min(EMBEDDING_RETRIES, workspace.config.embedding.max_retries),
        keepUnused: true,
      });
      return [];
    } catch (error) {
      return [`new text is found by keyword only, as it was not embedded: ${messageOf(error)}`];
    }
  });
}
