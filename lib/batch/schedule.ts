// Running a batch's jobs side by side, until they are done or there is no point in going on.
import { sleep } from "../base/async.ts";
import type { RunError } from "../core/events.ts";
import type { Job } from "./jobs.ts";
import { Limiter } from "./limiter.ts";
import { type BatchOptions, DEFAULT_CONCURRENCY } from "./options.ts";
import type { CaseResult } from "./report.ts";
import { CAP_REACHED, notStarted } from "./results.ts";
import { Place } from "./run_job.ts";

/** A case that waits for a person keeps its lock and its private copy, and is polled. */
const MAX_WAITING = 256;

/** After how many in a row each of these failures would only meet a model's other cases too. */
const HOPELESS: Readonly<Record<string, number>> = {
  provider_auth: 1,
  provider_quota: 1,
  provider_unavailable: 10,
};

/** Which jobs are no longer worth starting, going by the results so far. */
class Outlook {
  #cap: RunError | undefined;
  readonly #streaks = new Map<string, { error: RunError; length: number }>();

  note({ model, error }: CaseResult): void {
    if (error?.code === CAP_REACHED) this.#cap = error;
    else if (this.obstacle(model)) return;
    else if (!error || !Object.hasOwn(HOPELESS, error.code)) this.#streaks.delete(model);
    else this.#streaks.set(model, { error, length: (this.#streaks.get(model)?.length ?? 0) + 1 });
  }

  obstacle(model: string): RunError | undefined {
    const streak = this.#streaks.get(model);
    const isHopeless = streak && streak.length >= HOPELESS[streak.error.code]!;
    return this.#cap ?? (isHopeless ? streak.error : undefined);
  }
}

/**
 * Gives every job's result, in their order. `work` is told whether it may drive the job's run, or
 * only judge an earlier one. If it throws, the others are interrupted first.
 */
export async function schedule(
  jobs: readonly Job[],
  { concurrency = DEFAULT_CONCURRENCY, onResult, onProgress }: BatchOptions,
  stop: { signal: AbortSignal; abort(): void },
  work: (job: Job, place: Place, mayDrive: boolean) => Promise<CaseResult>,
): Promise<{ results: CaseResult[]; stopped: RunError | null }> {
  const results: CaseResult[] = [];
  const limiter = new Limiter(concurrency);
  const begun = new Limiter(concurrency + MAX_WAITING);
  let hasWarned = false;
  const outlook = new Outlook();
  const working = new Set<Promise<void>>();
  const faults: unknown[] = [];
  let stopped: RunError | null = null;

  async function perform(job: Job, at: number): Promise<void> {
    using place = new Place(limiter);
    const obstacle = outlook.obstacle(job.model);
    const mayDrive = !obstacle && !stop.signal.aborted;
    try {
      const result = mayDrive || job.earlier
        ? await work(job, place, mayDrive)
        : notStarted(job.case.id, job, obstacle);
      if (mayDrive) outlook.note(result);
      if (result.error?.code === CAP_REACHED || !result.run_id) stopped ??= result.error;
      results[at] = result;
      onResult?.(result);
    } catch (error) {
      faults.push(error);
      stop.abort();
    }
  }

  for (const [at, job] of jobs.entries()) {
    if (!begun.tryEnter()) {
      const message =
        `${MAX_WAITING} or more cases wait for a decision; the rest start as those end`;
      if (!hasWarned) onProgress?.({ type: "warning", message });
      hasWarned = true;
      await begun.enter();
    }
    await limiter.enter();
    if (faults.length) {
      limiter.leave();
      break;
    }
    const done = perform(job, at).then(() => {
      working.delete(done);
      begun.leave();
    });
    working.add(done);
    // Runs that never wait for the network would keep out timers and Ctrl-C.
    if (at % 64 === 63) await sleep(0);
  }
  await Promise.all(working);
  if (faults.length) throw faults[0];
  return { results, stopped };
}
