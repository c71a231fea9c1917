import { abortable } from "../base/async.ts";

/** Lets at most `size` holders in at a time, in the order that they came. */
export class Limiter {
  #size: number;
  #inside = 0;
  readonly #waiting = new Set<() => void>();

  constructor(size: number) {
    this.#size = size;
  }

  get size(): number {
    return this.#size;
  }

  /** Those inside stay there, however small it gets. */
  set size(size: number) {
    this.#size = size;
    this.#admit();
  }

  get inside(): number {
    return this.#inside;
  }

  /** Takes a place if one is free now. */
  tryEnter(): boolean {
    if (this.#inside + 1 > this.#size) return false;
    this.#inside++;
    return true;
  }

  async enter(signal?: AbortSignal): Promise<void> {
    if (this.tryEnter()) return;
    const { promise, resolve } = Promise.withResolvers<void>();
    this.#waiting.add(resolve);
    try {
      await abortable(promise, signal);
    } catch (reason) {
      if (!this.#waiting.delete(resolve)) this.leave();
      throw reason;
    }
  }

  leave(): void {
    this.#inside--;
    this.#admit();
  }

  #admit(): void {
    for (const resolve of this.#waiting) {
      if (!this.tryEnter()) return;
      this.#waiting.delete(resolve);
      resolve();
    }
  }
}
