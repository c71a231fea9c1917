// The runs that a batch consists of, and which of them an earlier attempt has made.
import { InputError } from "../base/errors.ts";
import type { Journal } from "../journal/journal.ts";
import { identityChanges, planIdentity } from "../resolve/identity.ts";
import type { Plan } from "../resolve/plan.ts";
import type { Case } from "./cases.ts";
import { usageError } from "./options.ts";
import { runsOf } from "./results.ts";

const MAX_RUNS = 100_000;

/** The agent on one model. `flag` is the alias if it was asked for. */
export interface Variant {
  plan: Plan;
  flag?: string;
}

/** One case on one model, once. */
export interface Job {
  case: Case;
  variant: Variant;
  model: string;
  repeat: number;
  /** What an earlier attempt left. */
  earlier?: { id: string; completed: boolean };
}

export function jobsOf(cases: readonly Case[], variants: readonly Variant[], times: number): Job[] {
  const total = cases.length * variants.length * times;
  if (total > MAX_RUNS) {
    throw usageError(`this batch has ${total} runs; the limit is ${MAX_RUNS}`, "use --shard");
  }
  return cases.flatMap((each) =>
    variants.flatMap((variant) => {
      const model = variant.plan.root.model.alias;
      return Array.from({ length: times }, (_, at) => ({
        case: each,
        variant,
        model,
        repeat: at + 1,
      }));
    })
  );
}

/** The key that lets only one run stand for a job, also among several processes. */
export function runKeyOf(batch: string, id: string, model: string, repeat: number): string {
  return `batch:${JSON.stringify([batch, id, model, repeat])}`;
}

/**
 * Gives each job its earlier run, and refuses if that answers another question than the job asks.
 * Returns what the shard has cost so far, also on cases and models that are no longer asked for.
 */
export async function findEarlier(
  journal: Journal,
  batch: string,
  jobs: Job[],
  { staged, isMine }: { staged: boolean; isMine(position: number): boolean },
): Promise<number> {
  const conflict = (why: string) =>
    new InputError("run_key_conflict", `the batch ${batch} cannot go on: ${why}`, {
      hint: "change that back, or use a new --key",
    });
  const byKey = new Map(jobs.map((it) => [runKeyOf(batch, it.case.id, it.model, it.repeat), it]));
  const compared = new Set<Variant>();
  let spent = 0;
  for await (const run of runsOf(journal, batch)) {
    const job = byKey.get(runKeyOf(batch, run.batch!.case, run.model, run.batch!.repeat));
    if (job || isMine(run.batch!.position)) spent += run.usage.cost_usd ?? 0;
    if (!job) continue;
    if (run.input !== job.case.input) {
      throw conflict(`the case "${job.case.id}" on line ${job.case.line} had another input`);
    }
    if (run.staged !== staged) throw conflict(`its cases were ${staged ? "not " : ""}staged`);
    const { id, status } = run;
    job.earlier = { id, completed: status === "completed" };
    if (compared.has(job.variant)) continue;
    compared.add(job.variant);
    const changes = identityChanges((await journal.read(id)).plan, planIdentity(job.variant.plan));
    if (changes.length) throw conflict(changes.map((it) => it.description).join("; "));
  }
  return spent;
}
