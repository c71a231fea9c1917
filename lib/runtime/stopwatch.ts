import { poll } from "../base/poll.ts";

/** A tree's active time. It stands still until started, and while a person is being waited for. */
export class Stopwatch {
  #banked: number;
  #since: number | undefined;

  constructor(elapsed: number) {
    this.#banked = elapsed;
  }

  /** Milliseconds so far. */
  get elapsed(): number {
    return this.#banked + (this.#since === undefined ? 0 : performance.now() - this.#since);
  }

  start(): void {
    this.#since ??= performance.now();
  }

  /** Runs `wait` with the watch stopped. */
  async paused<T>(wait: () => Promise<T>): Promise<T> {
    this.#banked = this.elapsed;
    this.#since = undefined;
    try {
      return await wait();
    } finally {
      this.start();
    }
  }

  /** Calls `ring` when the watch reads `at`, unless the result is disposed of first. */
  alarm(at: number, ring: () => void): Disposable {
    return poll(() => {
      const left = at - this.elapsed;
      return left > 0 ? Math.max(left, 20) : void ring();
    });
  }
}
