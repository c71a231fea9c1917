import { MAX_TIMER_MS } from "../base/async.ts";
import { siblingModule } from "../base/bundle.ts";
import { explain } from "../base/explain.ts";
import type { Json } from "../base/json.ts";
import { fromWorker } from "../base/network.ts";
import type { Grant } from "../sandbox/grants.ts";
import { UNANSWERED } from "../sandbox/http.ts";
import { SandboxWorker, WORKER_LOST } from "../sandbox/worker.ts";
import type { Outgoing } from "./apis/mod.ts";
import { judgeOf } from "./fence.ts";
import { scriptGrants } from "./grants.ts";
import {
  errorForScript,
  ScriptError,
  type ScriptHost,
  type ScriptJob,
  type ScriptRunner,
  timedOut,
} from "./job.ts";
import { loadWasm } from "./load_wasm.ts";
import type { HttpMethods } from "./lua_http.worker.ts";
import type { VmMethods } from "./lua_vm.worker.ts";
import { type Answer, Mailbox } from "./mailbox.ts";

/** The Workers for one set of grants. The one that may connect starts at the first request. */
class Cell {
  readonly #vm: SandboxWorker<VmMethods>;
  readonly #http: SandboxWorker<HttpMethods>;
  readonly #mailbox = new Mailbox();

  constructor(grants: readonly Grant[]) {
    const worker = (name: string, net: boolean) =>
      new SandboxWorker<VmMethods & HttpMethods>(
        siblingModule(import.meta.url, name),
        grants.filter(({ kind }) => (kind === "net") === net),
      );
    this.#vm = worker("lua_vm.worker", false);
    this.#http = worker("lua_http.worker", true);
  }

  get isClosed(): boolean {
    return this.#mailbox.isStopped;
  }

  async run(job: ScriptJob, host: ScriptHost, outer: AbortSignal): Promise<Json> {
    const deadline = new AbortController();
    const signal = AbortSignal.any([outer, deadline.signal]);
    let unanswered = false;
    const judge = job.script.fence && judgeOf(job.script.fence);
    const answer = async (message: Exclude<Outgoing, { type: "log" }>): Promise<Answer> => {
      try {
        if (message.type === "http") {
          const { value, bytes } = await fromWorker(() =>
            this.#http.call("send", message.request, signal)
          );
          return { value, bytes };
        }
        if (message.type === "fence") {
          return { value: message.entries.map((entry) => judge?.(...entry) ?? null) };
        }
        return { value: await host.context!(message.request, signal) };
      } catch (thrown) {
        unanswered ||= explain(thrown).code === UNANSWERED;
        return { error: errorForScript(thrown) };
      }
    };
    const listener = async ({ data }: MessageEvent<Outgoing>) => {
      if (data.type === "log") host.log?.(data.level, data.message);
      else if (data.type) {
        const reply = await answer(data);
        if (!signal.aborted) this.#mailbox.put(reply);
      }
    };
    const worker = this.#vm.start();
    worker.addEventListener("message", listener);
    let timer;
    try {
      const [module] = await Promise.all([loadWasm(), this.#vm.call("ready", undefined, signal)]);
      const limit = Math.min(job.timeoutSeconds * 1000, MAX_TIMER_MS);
      timer = setTimeout(() => deadline.abort(timedOut(job)), limit);
      return await this.#vm.call("run", { job, module, buffer: this.#mailbox.buffer }, signal);
    } catch (thrown) {
      const { code, message } = explain(thrown);
      if (signal.aborted || code !== "tool_error") this.close();
      signal.throwIfAborted();
      if (code === "not_permitted") throw thrown;
      throw new ScriptError("tool_error", message, unanswered || code === WORKER_LOST);
    } finally {
      clearTimeout(timer);
      worker.removeEventListener("message", listener);
    }
  }

  /** Terminating a Worker does not stop a spinning thread; the VM's hook reads the mailbox. */
  close(): void {
    this.#mailbox.stop();
    this.#vm.close();
    this.#http.close();
  }
}

/**
 * Runs scripts in Workers of this process. A call always ends on time, but a script that is stuck
 * inside one C function, such as a backtracking pattern, keeps its thread until that returns.
 */
export function workerRunner(): ScriptRunner {
  const idle = new Map<string, Cell>();
  const closing = new AbortController();
  return {
    async run(job, host = {}) {
      const signal = AbortSignal.any([closing.signal, host.signal ?? []].flat());
      signal.throwIfAborted();
      const grants = scriptGrants(job.script, job.access);
      const key = JSON.stringify(grants);
      const cell = idle.get(key) ?? new Cell(grants);
      idle.delete(key);
      try {
        return await cell.run(job, host, signal);
      } finally {
        if (cell.isClosed || signal.aborted || idle.has(key)) cell.close();
        else idle.set(key, cell);
      }
    },
    [Symbol.asyncDispose]() {
      closing.abort(new ScriptError("tool_error", "the script was stopped by a shutdown", true));
      for (const cell of idle.values()) cell.close();
      return Promise.resolve();
    },
  };
}
