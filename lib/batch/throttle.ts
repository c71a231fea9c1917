// A rate limit is the whole batch's. When one request meets it, all wait, and then half as many go
// at once; each answer widens that again a little.
import { sleep } from "../base/async.ts";
import type { Model } from "../models/model.ts";
import { Limiter } from "./limiter.ts";

/** Runs a wait that is not to count against a run's time. */
export type OffTheClock = (wait: () => Promise<void>) => Promise<void>;

/** Thrown through a model's own retry, so that the request queues with the others. */
const QUEUE_AGAIN = new Error("the provider's rate limit was met");

export class Throttle {
  readonly #places = new Limiter(Infinity);
  #closedUntil = 0;
  /** How often it has narrowed. Requests that were in flight together narrow it once. */
  #round = 0;

  /** `model`, behind the throttle. */
  around(model: Model, offTheClock: OffTheClock): Model {
    return {
      respond: async (request, options) => {
        while (true) {
          await this.#enter(options.signal, offTheClock);
          const [round, mayHaveCompany] = [this.#round, this.#places.size >= 2];
          try {
            const response = await model.respond(request, {
              ...options,
              onRetry: (reason, waitMs, overLimit) => {
                options.onRetry?.(reason, waitMs, overLimit);
                if (!overLimit) return;
                this.#slowDown(round, waitMs);
                // Only a request that goes alone uses up its retries, and keeps its place meanwhile.
                if (mayHaveCompany) throw QUEUE_AGAIN;
              },
            });
            this.#places.size += 1 / this.#places.size;
            return response;
          } catch (error) {
            if (error !== QUEUE_AGAIN) throw error;
          } finally {
            this.#places.leave();
          }
        }
      },
    };
  }

  #slowDown(round: number, waitMs: number): void {
    this.#closedUntil = Math.max(this.#closedUntil, performance.now() + waitMs);
    if (round !== this.#round) return;
    this.#round++;
    this.#places.size = Math.max(1, Math.min(this.#places.size, this.#places.inside) / 2);
  }

  async #enter(signal: AbortSignal, offTheClock: OffTheClock): Promise<void> {
    const closedFor = () => this.#closedUntil - performance.now();
    if (closedFor() <= 0 && this.#places.tryEnter()) return;
    await offTheClock(async () => {
      while (true) {
        while (closedFor() > 0) await sleep(closedFor(), signal);
        await this.#places.enter(signal);
        if (closedFor() <= 0) return;
        this.#places.leave();
      }
    });
  }
}
