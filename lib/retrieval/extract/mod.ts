import { abortable } from "../../base/async.ts";
import { siblingModule } from "../../base/bundle.ts";
import { hasBaseFlags } from "../../sandbox/release_flags.ts";
import { contentTypeOf, isPacked, NOTEBOOK } from "./content_type.ts";
import type { ExtractReply } from "./extract.worker.ts";
import type { extract } from "./formats.ts";
import { type Extracted, readPlain } from "./plain.ts";

export type { Extracted };

const MAX_SECONDS = 120;
/** The parser's time grows with the square of a page's nesting, which below this stays short. */
const QUICK_HTML_BYTES = 100_000;

function mayTakeLong(bytes: Uint8Array, path: string): boolean {
  const type = contentTypeOf(path);
  const holdsHtml = type === "text/html" || type === NOTEBOOK;
  return isPacked(type) || (holdsHtml && bytes.length > QUICK_HTML_BYTES);
}

/** The reading stopped for a reason that need not lie in the file. */
export class ExtractionLost extends Error {}

/**
 * Reads files as text. Those that may take long go to a Worker, one at a time, so that signals are
 * heard meanwhile and a file that never ends is given up.
 *
 * A Worker that `isFenced` has no permission at all. That takes `--unstable-worker-options`, without
 * which Deno exits, and a host program that only syncs need not pass that flag. So the default is to
 * fence whenever the process has ctx's own flags.
 */
export class TextReader {
  readonly #seconds: number;
  readonly #isFenced: boolean;
  #worker: Worker | undefined;
  #reply: PromiseWithResolvers<ExtractReply> | undefined;
  #queue: Promise<unknown> = Promise.resolve();
  #isClosed = false;

  constructor(seconds = MAX_SECONDS, isFenced = hasBaseFlags()) {
    this.#isFenced = isFenced;
    this.#seconds = seconds;
  }

  /** As {@link extract}, within the time limit. Calls may overlap. */
  read(...file: Parameters<typeof extract>): Promise<Extracted> {
    if (!mayTakeLong(file[0], file[1])) return readPlain(...file);
    const text = this.#queue.then(() => this.#ask(file));
    this.#queue = text.catch(() => {});
    return text;
  }

  [Symbol.dispose](): void {
    this.#isClosed = true;
    this.#stop(new ExtractionLost("the sync has ended"));
  }

  async #ask(file: Parameters<typeof extract>): Promise<Extracted> {
    if (this.#isClosed) throw new ExtractionLost("the sync has ended");
    (this.#worker ??= this.#start()).postMessage(file);
    this.#reply = Promise.withResolvers();
    const giveUp = () => this.#stop(new Error(`reading it takes more than ${this.#seconds} s`));
    const timer = setTimeout(giveUp, this.#seconds * 1000);
    const reply = await this.#reply.promise.finally(() => clearTimeout(timer));
    if ("reason" in reply) throw new Error(reply.reason);
    return reply;
  }

  #start(): Worker {
    const worker = new Worker(siblingModule(import.meta.url, "extract.worker"), {
      type: "module",
      ...this.#isFenced && { deno: { permissions: "none" } },
    });
    worker.onmessage = ({ data }) => this.#reply?.resolve(data);
    worker.onerror = (event) => {
      event.preventDefault();
      this.#stop(new ExtractionLost(`its reader crashed: ${event.message}`));
    };
    return worker;
  }

  #stop(reason: Error): void {
    this.#worker?.terminate();
    this.#worker = undefined;
    this.#reply?.reject(reason);
  }
}

/** The limits of {@link documentText}. */
export interface DocumentLimits {
  signal: AbortSignal;
  /** By default 120. */
  seconds?: number;
  /** In characters; by default 50 million. */
  maxLength?: number;
}

/**
 * The text of a PDF or an Office file, as the index has it; `name` gives the format. It is read in a
 * Worker with no permissions. Throws the reason if the file has no text or passes a limit.
 */
export async function documentText(
  bytes: Uint8Array,
  name: string,
  { signal, seconds, maxLength = 50_000_000 }: DocumentLimits,
): Promise<string> {
  signal.throwIfAborted();
  using reader = new TextReader(seconds, true);
  return (await abortable(reader.read(bytes, name, maxLength), signal)).text;
}
