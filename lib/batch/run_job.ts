// One job's run: new, or gone on with.
import type { RunError } from "../core/events.ts";
import type { RunState } from "../core/state.ts";
import type { Journal } from "../journal/journal.ts";
import type { askModel } from "../runtime/ask_model.ts";
import type { ResumeOptions } from "../runtime/options.ts";
import { resumeTree } from "../runtime/resume.ts";
import type { Session } from "../runtime/session.ts";
import { startTree } from "../runtime/start.ts";
import { RunRefused } from "../runtime/take_over.ts";
import { type Job, runKeyOf } from "./jobs.ts";
import type { Limiter } from "./limiter.ts";
import type { BatchOptions } from "./options.ts";

/** What the jobs of a batch share. */
export interface Workshop {
  batch: string;
  journal: Journal;
  options: BatchOptions;
  ask: typeof askModel;
}

/** A job's place among those that work. It is given up while a person decides. */
export class Place implements Disposable {
  #isHeld = true;

  /** The caller has entered `limiter`. */
  constructor(readonly limiter: Limiter) {}

  get isHeld(): boolean {
    return this.#isHeld;
  }

  async regain(signal?: AbortSignal): Promise<void> {
    if (this.#isHeld) return;
    await this.limiter.enter(signal);
    // Another run of the same tree may have regained the place while this one waited.
    if (this.#isHeld) this.limiter.leave();
    this.#isHeld = true;
  }

  leave(): void {
    if (this.#isHeld) this.limiter.leave();
    this.#isHeld = false;
  }

  [Symbol.dispose](): void {
    this.leave();
  }
}

function driveOptions({ options, ask }: Workshop, place: Place): ResumeOptions {
  const { approvals, onProgress } = options;
  return {
    ...options,
    approvals: typeof approvals !== "function" ? approvals : (...question) => {
      place.leave();
      return approvals(...question);
    },
    onProgress(progress) {
      if (progress.type === "waiting") place.leave();
      onProgress?.(progress);
    },
    askModel: (run, action) =>
      place.isHeld ? ask(run, action) : run.tree.clock.paused(() => place.regain(run.signal)),
  };
}

/** Where a job's run stands. */
export interface Stopped {
  id: string;
  /** Its tree, if this process has just driven it. */
  state?: RunState;
  /** Why an earlier run could not go on. */
  refusal?: RunError;
}

/** Drives the job's run until it stops. */
export async function runJob(
  workshop: Workshop,
  session: Session,
  { case: { id: name, input, position }, variant, model, repeat, earlier }: Job,
  place: Place,
): Promise<Stopped> {
  const { batch, journal } = workshop;
  let state: RunState | undefined;
  const stoppedAs = (root: RunState) => void (state = root);
  const options = { ...driveOptions(workshop, place), stoppedAs };
  let id = earlier?.id;
  if (id === undefined) {
    const runKey = runKeyOf(batch, name, model, repeat);
    const started = await startTree(journal, session, {
      agent: variant.plan.root.name,
      input,
      model: variant.flag,
      run_key: runKey,
      staged: workshop.options.staged,
      batch: { id: batch, case: name, position, repeat },
    }, options);
    if (started) return { id: started.id, state };
    id = (await journal.find({ runKey }))!.id;
  }
  try {
    const source = { plan: () => variant.plan, session: () => Promise.resolve(session) };
    await resumeTree(journal, id, source, options);
    return { id, state };
  } catch (error) {
    if (!(error instanceof RunRefused)) throw error;
    const { code, message, hint, record } = error;
    const hasEnded = code === "not_resumable" && record.error !== null;
    return hasEnded ? { id } : { id, refusal: { code, message, hint } };
  }
}
