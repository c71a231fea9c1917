import { fileURLToPath } from "node:url";
import { abortable } from "../base/async.ts";
import { isBundled, siblingModule } from "../base/bundle.ts";
import type { Json } from "../base/json.ts";
import { ANY } from "../sandbox/grants.ts";
import { programGrants, startProgram } from "../sandbox/process.ts";
import { BASE_FLAGS, BUNDLE_FLAGS } from "../sandbox/release_flags.ts";
import { CHILD_ARGUMENT } from "./child_argument.ts";
import {
  type ContextRequest,
  errorForScript,
  ScriptError,
  type ScriptHost,
  type ScriptJob,
} from "./job.ts";
import { type FromChild, messages, sender, type ToChild } from "./wire.ts";

/** The command that starts a script process. It gets no permission that this process lacks. */
export function childCommand(): string[] {
  if (Deno.build.standalone) return [Deno.execPath(), CHILD_ARGUMENT];
  const here = import.meta.url;
  const held = (["read", "net", "env"] as const).filter((name) =>
    Deno.permissions.querySync({ name }).state === "granted"
  );
  const loading = isBundled(here)
    ? BUNDLE_FLAGS
    : ["--config", fileURLToPath(new URL("../../deno.json", here))];
  const flags = [...held.map((name) => `--allow-${name}`), ...BASE_FLAGS, ...loading];
  return [
    Deno.execPath(),
    "run",
    "--quiet",
    ...flags,
    siblingModule(here, "lua_child.worker").href,
  ];
}

/** A process that runs one script at a time. */
export class Child {
  readonly #process: Deno.ChildProcess;
  readonly #send: (message: ToChild) => void;
  readonly #incoming: AsyncGenerator<FromChild, void>;
  #isAlive = true;
  /** Settles once the process is gone. */
  readonly ended: Promise<unknown>;

  constructor(argv: readonly string[]) {
    // The child has no permission that this process lacks, so it may see the same variables.
    const grants = programGrants(argv[0]!, "runs scripts", [ANY]);
    const env = { DENO_NO_UPDATE_CHECK: "1" };
    const { child, stop } = startProgram({ argv, grants, env, stdin: "piped", stderr: "null" });
    this.#process = child;
    this.#send = sender(this.#process.stdin);
    this.#incoming = messages(this.#process.stdout);
    this.ended = child.status.then(() => this.#isAlive = false).then(stop);
  }

  get isAlive(): boolean {
    return this.#isAlive;
  }

  /** Kills the process unless the script comes to an end by itself. */
  async run(job: ScriptJob, host: ScriptHost, signal: AbortSignal): Promise<Json> {
    const over = new AbortController();
    this.#send({ type: "job", job });
    try {
      while (true) {
        const { value: message } = await abortable(this.#incoming.next(), signal);
        if (!message) {
          const why = `${job.script.file}: the script's process ended unexpectedly`;
          throw new ScriptError("tool_error", why, true);
        }
        if (message.type === "done") return message.value;
        if (message.type === "failed") {
          throw new ScriptError(message.code, message.message, message.cutShort);
        }
        if (message.type === "log") host.log?.(message.level, message.message);
        else this.#answer(host, message.request, over.signal);
      }
    } catch (error) {
      if (signal.aborted || !(error instanceof ScriptError) || error.cutShort) this.kill();
      throw error;
    } finally {
      over.abort();
    }
  }

  kill(): void {
    if (!this.#isAlive) return;
    this.#isAlive = false;
    try {
      this.#process.kill("SIGKILL");
    } catch {
      // It ended meanwhile.
    }
  }

  async #answer(host: ScriptHost, request: ContextRequest, signal: AbortSignal): Promise<void> {
    try {
      this.#send({ type: "answer", value: await host.context!(request, signal) });
    } catch (thrown) {
      this.#send({ type: "answer", error: errorForScript(thrown) });
    }
  }
}
