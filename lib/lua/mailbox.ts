// How answers, and the order to stop, reach a thread that is inside Lua and reads no messages.
import { MIB } from "../base/files.ts";
import type { Json } from "../base/json.ts";
import { utf8 } from "../base/text.ts";

/** The answer to a script's request. */
export interface Answer {
  value?: Json;
  bytes?: Uint8Array;
  error?: string;
}

/** The answer about a path that `fs` asks for. */
export const GIT_IGNORES = "git ignores it";

const [EMPTY, FULL, STOPPED] = [0, 1, 2];
/** Three 32-bit words: the state, the size of the JSON, and the size of the bytes after it. */
const HEADER = 12;
const CAPACITY = 128 * MIB;

/** One side of the shared memory between a runner and its Worker. */
export class Mailbox {
  readonly #words: Int32Array;

  constructor(readonly buffer = new SharedArrayBuffer(HEADER, { maxByteLength: CAPACITY })) {
    this.#words = new Int32Array(buffer, 0, 3);
  }

  get isStopped(): boolean {
    return Atomics.load(this.#words, 0) === STOPPED;
  }

  /** For good: a Worker that was stopped is never used again. */
  stop(): void {
    Atomics.store(this.#words, 0, STOPPED);
    Atomics.notify(this.#words, 0);
  }

  put({ bytes = new Uint8Array(), ...rest }: Answer): void {
    const json = utf8(JSON.stringify(rest));
    const size = HEADER + json.length + bytes.length;
    if (size > CAPACITY) return this.put({ error: "the answer is too large for a script" });
    if (size > this.buffer.byteLength) this.buffer.grow(size);
    new Uint8Array(this.buffer, HEADER).set(json);
    new Uint8Array(this.buffer, HEADER + json.length).set(bytes);
    this.#words.set([json.length, bytes.length], 1);
    Atomics.compareExchange(this.#words, 0, EMPTY, FULL);
    Atomics.notify(this.#words, 0);
  }

  /** Blocks until there is an answer. Gives undefined once stopped. */
  take(): Answer | undefined {
    while (Atomics.load(this.#words, 0) === EMPTY) Atomics.wait(this.#words, 0, EMPTY);
    if (Atomics.compareExchange(this.#words, 0, FULL, EMPTY) === STOPPED) return;
    const copy = (at: number, size = 0) => new Uint8Array(this.buffer, at, size).slice();
    const [, jsonSize = 0, byteSize] = this.#words;
    const rest = JSON.parse(new TextDecoder().decode(copy(HEADER, jsonSize)));
    return { ...rest, bytes: copy(HEADER + jsonSize, byteSize) };
  }

  /** Blocks for `ms`, or until stopped. */
  pause(ms: number): void {
    const end = performance.now() + ms;
    while (!this.isStopped && performance.now() < end) {
      Atomics.wait(this.#words, 0, EMPTY, end - performance.now());
    }
  }
}
