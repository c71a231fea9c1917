import { CtxError } from "../base/errors.ts";
import { withConsequences } from "../core/ending.ts";
import type { EventBody, RunEvent } from "../core/events.ts";
import { apply, fold, refold } from "../core/fold.ts";
import { type Inheritance, type RunState, subtree } from "../core/state.ts";
import type { Batch, Lease } from "../journal/journal.ts";
import { entryOf, eventsOf } from "../journal/rows.ts";
import { Stopwatch } from "./stopwatch.ts";

/** An event that is now durable, and whose it is. */
export type CommittedEvent = RunEvent & { run_id: string; agent: string };

/** The code of the error for a new run whose run key another process has just taken. */
export const KEY_TAKEN = "run_key_taken";

/** `body` as the event that comes after `earlier`. */
export function stamp(body: EventBody, earlier: readonly RunEvent[], active_ms: number): RunEvent {
  return { sequence: earlier.length + 1, ...body, at: new Date().toISOString(), active_ms };
}

/** How long a tree has been active, going by its events. */
export function activeTime(root: RunState): number {
  return subtree(root).reduce((most, { events }) => Math.max(most, events.at(-1)!.active_ms), 0);
}

/**
 * A tree of runs in the hands of its owner. Events are recorded in memory and then committed
 * together, so the end of one step and the intent of the next cost a single sync.
 */
export class OwnedTree {
  readonly clock: Stopwatch;
  readonly #onEvent: ((event: CommittedEvent) => void) | undefined;
  readonly #queue: { state: RunState; event: RunEvent }[] = [];
  readonly #blobs = new Map<string, Uint8Array>();
  readonly #kept = new Set<string>();
  #plan: Batch["plan"];
  #lastWrite: Promise<unknown> = Promise.resolve();
  #change: PromiseWithResolvers<void> | undefined;

  /** Without `root` the tree is empty, and `start` gives it one. */
  constructor(readonly lease: Lease, root?: RunState, onEvent?: (event: CommittedEvent) => void) {
    this.clock = new Stopwatch(root ? activeTime(root) : 0);
    this.#onEvent = onEvent;
  }

  /** Adds a run: a child of `parent`, or the root, which brings the tree's `plan`. */
  start(
    id: string,
    body: EventBody<"run_started">,
    { parent, plan, inherited }: {
      parent?: RunState;
      plan?: Batch["plan"];
      inherited?: Inheritance;
    },
  ): RunState {
    this.#plan ??= plan;
    const state = fold(id, [stamp(body, [], Math.round(this.clock.elapsed))], parent, inherited);
    this.#queue.push({ state, event: state.start });
    return state;
  }

  /** Folds an event into the run's state now; the next commit stores it. */
  record(run: RunState, happened: EventBody): void {
    for (const [state, body] of withConsequences(run, happened)) {
      const event = stamp(body, state.events, Math.round(this.clock.elapsed));
      apply(state, event);
      this.#queue.push({ state, event });
    }
    this.#change?.resolve();
    this.#change = undefined;
  }

  /** Has the next commit store a blob. `sealed` is called only if the tree has yet to bring it. */
  keep(hash: string, sealed: () => Uint8Array): void {
    if (!this.#kept.has(hash)) this.#blobs.set(hash, sealed());
    this.#kept.add(hash);
  }

  /** Resolves when any run of the tree next records something. */
  changed(): Promise<void> {
    return (this.#change ??= Promise.withResolvers()).promise;
  }

  /** Makes all that was recorded durable. What a failed commit held goes with the next one. */
  commit(): Promise<void> {
    return this.#inTurn(() => this.#flush());
  }

  /** Takes in what other processes appended to a run, such as a decision. */
  async refresh(state: RunState): Promise<void> {
    await this.#inTurn(() => this.#merge(state));
  }

  #inTurn<T>(work: () => Promise<T>): Promise<T> {
    return this.#lastWrite = this.#lastWrite.then(work, work);
  }

  async #flush(): Promise<void> {
    const sent = [...this.#queue];
    if (sent.length === 0) return;
    const runs = [...Map.groupBy(sent, ({ state }) => state)];
    const blobs = new Map(this.#blobs);
    const entries = runs.map(([state, own]) => entryOf(state, own.map(({ event }) => event)));
    if (!await this.lease.append({ runs: entries, blobs, plan: this.#plan })) {
      let merged = false;
      for (const [state] of runs) merged = await this.#merge(state) || merged;
      if (merged) return this.#flush();
      throw new CtxError(KEY_TAKEN, "another run has taken this run key");
    }
    this.#queue.splice(0, sent.length);
    this.#plan = undefined;
    for (const hash of blobs.keys()) this.#blobs.delete(hash);
    for (const { state, event } of sent) this.#announce(state, event);
  }

  /** Puts the events that another process stored before ours that are still to be stored. */
  async #merge(state: RunState): Promise<boolean> {
    const stored = state.events.length - this.#queue.filter((item) => item.state === state).length;
    const foreign = eventsOf(await this.lease.rowsAfter(state.id, stored));
    if (foreign.length === 0) return false;
    const events = state.events.toSpliced(stored, 0, ...foreign);
    events.forEach((event, index) => event.sequence = index + 1);
    refold(state, events);
    for (const event of foreign) this.#announce(state, event);
    return true;
  }

  #announce({ id, start }: RunState, event: RunEvent): void {
    this.#onEvent?.({ run_id: id, agent: start.agent, ...event });
  }
}
