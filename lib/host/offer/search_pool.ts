import { dirname } from "node:path";
import { abortable } from "../../base/async.ts";
import { siblingModule } from "../../base/bundle.ts";
import { CtxError } from "../../base/errors.ts";
import { dataPath, type Workspace } from "../../config/workspace.ts";
import type { Document, PreparedQuery, SearchResult } from "../../retrieval/types.ts";
import type { Grant } from "../../sandbox/grants.ts";
import { SandboxWorker } from "../../sandbox/worker.ts";
import type { IndexPlace, SearchMethods } from "./search.worker.ts";

const MAX_WORKERS = 4;

type Worker = SandboxWorker<SearchMethods>;

/** Read-only Workers on the index. Another one starts only when those before it are busy. */
export class SearchPool implements Disposable {
  readonly #place: IndexPlace;
  readonly #members: { worker: Worker; load: number }[];
  /** Aborting a Worker's call stops the Worker, which other requests share. */
  readonly #never = new AbortController().signal;

  constructor(workspace: Workspace) {
    const { root, indexPath, config } = workspace;
    this.#place = { root, indexPath, config: structuredClone(config) };
    // A Worker cannot follow a symlink that lies outside its grants, so it is given real roots.
    const roots = Object.values(this.#place.config.connectors.filesystem)
      .map((source) => source.root = dataPath(workspace, source.root));
    const grants = [dirname(indexPath), ...roots]
      .map((target): Grant => ({ kind: "read", target, why: "searches, and finds stale files" }));
    const entry = siblingModule(import.meta.url, "search.worker");
    this.#members = Array.from(
      { length: Math.min(MAX_WORKERS, navigator.hardwareConcurrency) },
      () => ({ worker: new SandboxWorker(entry, grants), load: 0 }),
    );
  }

  search(query: PreparedQuery, signal?: AbortSignal): Promise<SearchResult[]> {
    const payload = { place: this.#place, query };
    return abortable(this.#use((worker) => worker.call("search", payload, this.#never)), signal);
  }

  get(id: string, signal?: AbortSignal): Promise<Document | undefined> {
    const payload = { place: this.#place, id };
    return abortable(this.#use((worker) => worker.call("get", payload, this.#never)), signal);
  }

  [Symbol.dispose](): void {
    for (const { worker } of this.#members) worker.close();
  }

  async #use<T>(work: (worker: Worker) => Promise<T>): Promise<T> {
    const member = this.#members.reduce((best, next) => next.load < best.load ? next : best);
    member.load++;
    try {
      return await work(member.worker);
    } catch (error) {
      if ((error as CtxError).code !== "no_index") throw error;
      throw new CtxError("not_found", "nothing is indexed yet", { hint: "run `ctx sync`" });
    } finally {
      member.load--;
    }
  }
}
