import { CtxError } from "../base/errors.ts";
import { explain } from "../base/explain.ts";
import { type Grant, requireGrants, workerPermissions } from "./grants.ts";
import type { Methods, WorkerReply } from "./serve.ts";

/** The code of the error for a call whose Worker ended before it answered. */
export const WORKER_LOST = "worker_lost";

/** A Worker, and the calls that it has yet to answer. */
interface Thread {
  worker: Worker;
  waiting: Map<number, PromiseWithResolvers<unknown>>;
}

/** A Worker that holds only `grants`. It starts on first use, and again after it was stopped. */
export class SandboxWorker<Offered extends Methods> {
  readonly #entry: URL;
  readonly #grants: readonly Grant[];
  /** The one that takes new calls, and those that only finish theirs. */
  readonly #threads = new Set<Thread>();
  #current: Thread | undefined;
  #lastId = 0;

  constructor(entry: URL, grants: readonly Grant[]) {
    this.#entry = entry;
    this.#grants = grants;
  }

  /** Starts the Worker now, so that its start-up overlaps other work. */
  start(): Worker {
    if (this.#current) return this.#current.worker;
    requireGrants(this.#grants);
    const permissions = workerPermissions(this.#grants);
    // Without --unstable-worker-options Deno refuses this, so a Worker is never left unfenced.
    const worker = new Worker(this.#entry, { type: "module", deno: { permissions } });
    const thread: Thread = { worker, waiting: new Map() };
    worker.onmessage = ({ data: { id, value, error } }: MessageEvent<WorkerReply>) => {
      const call = thread.waiting.get(id);
      if (error) call?.reject(new CtxError(error.code, error.message, { hint: error.hint }));
      else call?.resolve(value);
    };
    worker.onerror = (event) => {
      event.preventDefault();
      const fault = explain(new Error(event.message));
      const crash = new CtxError(WORKER_LOST, `the sandbox crashed: ${event.message}`);
      this.#stop(thread, fault.code === "not_permitted" ? fault : crash);
    };
    this.#threads.add(this.#current = thread);
    return worker;
  }

  /**
   * Calls a method. Aborting rejects at once, and stops the Worker as soon as it has answered the
   * calls of other runs.
   */
  async call<Name extends keyof Offered & string>(
    method: Name,
    payload: Parameters<Offered[Name]>[0],
    signal: AbortSignal,
  ): Promise<Awaited<ReturnType<Offered[Name]>>> {
    signal.throwIfAborted();
    this.start();
    const thread = this.#current!;
    const id = ++this.#lastId;
    const call = Promise.withResolvers<unknown>();
    const abort = () => {
      if (this.#current === thread) this.#current = undefined;
      call.reject(signal.reason);
    };
    thread.worker.postMessage({ id, method, payload });
    thread.waiting.set(id, call);
    signal.addEventListener("abort", abort);
    try {
      return await call.promise as Awaited<ReturnType<Offered[Name]>>;
    } finally {
      thread.waiting.delete(id);
      signal.removeEventListener("abort", abort);
      if (this.#current !== thread && thread.waiting.size === 0) this.#stop(thread);
    }
  }

  /** Stops the Worker and fails its open calls. A thread that is spinning runs on until exit. */
  close(reason?: unknown): void {
    for (const thread of this.#threads) this.#stop(thread, reason);
  }

  #stop(thread: Thread, reason: unknown = new CtxError(WORKER_LOST, "the sandbox was stopped")) {
    if (this.#current === thread) this.#current = undefined;
    if (this.#threads.delete(thread)) thread.worker.terminate();
    for (const call of thread.waiting.values()) call.reject(reason);
  }
}
