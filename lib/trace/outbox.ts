// The traces of a session's runs, sent beside its work. No run waits for the collector; only the
// session's end does, and briefly unless the collector is known to answer.
import { messageOf } from "../base/errors.ts";
import { sendSpans, tracesUrl } from "./collector.ts";
import { type Traced, traceOf, type TraceSpan } from "./conventions.ts";

const LAST_WAIT_MS = { unheard: 250, heard: 3000 };
/** A longer session finds out meanwhile whether the collector answers, and opens the connection. */
const PROBE_AFTER_MS = 1000;
const MAX_QUEUED_SPANS = 20_000;

export class Outbox {
  readonly #endpoint: string;
  readonly #warn: (message: string) => void;
  readonly #stop = new AbortController();
  readonly #probe: ReturnType<typeof setTimeout>;
  readonly #queue: TraceSpan[] = [];
  #sending: Promise<void> | undefined;
  #isHeard = false;
  #fault: string | undefined;

  constructor(endpoint: string, warn: (message: string) => void) {
    this.#endpoint = endpoint;
    this.#warn = warn;
    this.#probe = setTimeout(() => this.#isHeard || this.#send([]), PROBE_AFTER_MS);
  }

  /** Queues the spans that ended after `since`, in Unix milliseconds. */
  add(traced: Traced, since: number): void {
    if (this.#queue.length > MAX_QUEUED_SPANS) {
      return void (this.#fault ??= "the collector does not keep up");
    }
    for (const span of traceOf(traced)) if (span.end > since) this.#queue.push(span);
    if (this.#queue.length) this.#sending ??= this.#drain();
  }

  /** Waits a little for what is on its way, and warns once if anything was lost. */
  async close(): Promise<void> {
    clearTimeout(this.#probe);
    const giveUp = () => this.#stop.abort(new Error("the collector did not answer in time"));
    const timer = setTimeout(giveUp, LAST_WAIT_MS[this.#isHeard ? "heard" : "unheard"]);
    await this.#sending;
    clearTimeout(timer);
    giveUp();
    if (!this.#fault) return;
    this.#warn(`a trace may be lost: ${this.#fault}; \`ctx agent trace RUN\` sends it again`);
  }

  async #drain(): Promise<void> {
    while (this.#queue.length) await this.#send(this.#queue.splice(0));
    this.#sending = undefined;
  }

  async #send(spans: readonly TraceSpan[]): Promise<void> {
    try {
      await sendSpans(tracesUrl(this.#endpoint), spans, { retries: 0, signal: this.#stop.signal });
      this.#isHeard = true;
    } catch (error) {
      this.#isHeard = false;
      if (spans.length) this.#fault ??= messageOf(error);
    }
  }
}
