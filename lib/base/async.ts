/** The longest delay that a timer takes; a longer one would fire at once. */
export const MAX_TIMER_MS = 2 ** 31 - 1;

/** Settles as `work` does, or rejects with the signal's reason as soon as it aborts. */
export function abortable<T>(work: Promise<T>, signal: AbortSignal | undefined): Promise<T> {
  if (!signal) return work;
  return new Promise((resolve, reject) => {
    const abort = () => reject(signal.reason);
    if (signal.aborted) abort();
    else signal.addEventListener("abort", abort, { once: true });
    work.then(resolve, reject).finally(() => signal.removeEventListener("abort", abort));
  });
}

/** Waits `ms`, or rejects with the signal's reason. */
export async function sleep(ms: number, signal?: AbortSignal): Promise<void> {
  let timer: ReturnType<typeof setTimeout> | undefined;
  const elapsed = new Promise((resolve) => timer = setTimeout(resolve, Math.min(ms, MAX_TIMER_MS)));
  try {
    await abortable(elapsed, signal);
  } finally {
    clearTimeout(timer);
  }
}

/** Blocks the thread, for the few waits inside synchronous code. */
export function sleepSync(ms: number): void {
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms);
}

/** What a local store gives at once, and a remote one later. */
export type Awaitable<T> = T | Promise<T>;

/** Like `Promise.then`, but a value that is there already gives its result at once. */
export function andThen<T, U>(value: Awaitable<T>, use: (value: T) => Awaitable<U>): Awaitable<U> {
  return value instanceof Promise ? value.then(use) : use(value);
}

/** The body of a function that {@link stepwise} runs. */
export type Steps<T> = Generator<Promise<unknown>, T, unknown>;

/** In {@link Steps}, `yield* got(value)` stands for `await value`. */
export function* got<T>(value: Awaitable<T>): Steps<T> {
  return value instanceof Promise ? (yield value) as T : value;
}

/** Runs `steps` like an async function, but gives its result at once if it meets no promise. */
export function stepwise<T>(steps: Steps<T>, step = steps.next()): Awaitable<T> {
  return step.done ? step.value : step.value.then(
    (value) => stepwise(steps, steps.next(value)),
    (error) => stepwise(steps, steps.throw(error)),
  );
}
