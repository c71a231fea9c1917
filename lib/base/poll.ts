// The timers of a run, which share one timeout signal. Not `setTimeout`, whose first use costs Deno
// a quarter of its start.

/** Gives within how many milliseconds to call it again, if at all. */
type Check = () => number | void;

/** The longest wait, since a timeout signal cannot be cancelled. */
const MAX_WAIT_MS = 2000;

const waiting = new Set<{ check: Check; due: number }>();
let alarm: { signal: AbortSignal; due: number } | undefined;

function silence(): void {
  alarm?.signal.removeEventListener("abort", ring);
  alarm = undefined;
}

function ringBy(due: number): void {
  if (alarm && alarm.due <= due) return;
  silence();
  const ms = Math.min(Math.max(0, Math.ceil(due - performance.now())), MAX_WAIT_MS);
  alarm = { signal: AbortSignal.timeout(ms), due: performance.now() + ms };
  alarm.signal.addEventListener("abort", ring);
}

function run(entry: { check: Check; due: number }): void {
  const ms = entry.check();
  if (ms === undefined) waiting.delete(entry);
  else entry.due = performance.now() + ms;
}

function ring(): void {
  silence();
  for (const entry of [...waiting]) {
    if (entry.due <= performance.now() && waiting.has(entry)) run(entry);
  }
  if (waiting.size) {
    ringBy(waiting.values().reduce((first, { due }) => Math.min(first, due), Infinity));
  }
}

/** Calls `check` now, and again for as long as it asks for that and the result is not disposed of. */
export function poll(check: Check): Disposable {
  const entry = { check, due: 0 };
  waiting.add(entry);
  run(entry);
  if (waiting.has(entry)) ringBy(entry.due);
  return {
    [Symbol.dispose]() {
      waiting.delete(entry);
      if (waiting.size === 0) silence();
    },
  };
}
