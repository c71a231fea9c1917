// Judging a case's run, once.
import { CtxError, messageOf } from "../base/errors.ts";
import { fingerprint } from "../base/hash.ts";
import type { Redact } from "../base/secrets.ts";
import { recordOf } from "../core/record.ts";
import type { Journal, Verdict } from "../journal/journal.ts";
import { stateOf } from "../journal/rows.ts";
import { activeTime } from "../runtime/owned_tree.ts";
import { unmet } from "./expectations.ts";
import type { Job } from "./jobs.ts";
import type { CaseResult } from "./report.ts";
import { resultOf } from "./results.ts";
import type { Stopped } from "./run_job.ts";

export interface Judge {
  journal: Journal;
  redact: Redact;
  /** Those of earlier attempts, so that no `check` runs twice. */
  verdicts: ReadonlyMap<string, Verdict>;
  /** How the program `argv` failed on the files of the run `id`, if it did. */
  check(job: Job, id: string, argv: string[]): Promise<string[]>;
}

/** Judges a job's run, and keeps the verdict. */
export async function judged(
  { journal, redact, verdicts, check }: Judge,
  job: Job,
  { id, state: driven, refusal }: Stopped,
): Promise<CaseResult> {
  const tree = driven ? undefined : await journal.read(id);
  const state = driven ?? stateOf(tree!);
  const stored = recordOf(state, tree?.owned);
  const record = { ...stored, error: refusal ?? stored.error };
  const { status, updated_at } = record;
  const { expect } = job.case;
  const of = fingerprint([expect, state.events.length]);
  if (verdicts.get(id)?.of === of) return resultOf(record, verdicts.get(id));

  const unjudged = { ...resultOf(record), duration_ms: activeTime(state) };
  if (status !== "completed" && unjudged.outcome !== "failed") return unjudged;
  const failures = (status === "completed" ? await unmet(expect, state) : unjudged.failures)
    .map(redact);
  const { duration_ms } = unjudged;
  try {
    if (status === "completed" && expect.check) {
      failures.push(...(await check(job, id, expect.check)).map(redact));
    }
  } catch (cause) {
    // A check that could not run says nothing about the run. No verdict is stored, so the next
    // attempt at the batch checks again.
    const { code = "check_failed", hint } = cause instanceof CtxError ? cause : {};
    const error = { code, message: redact(`its check did not run: ${messageOf(cause)}`), hint };
    return { ...resultOf({ ...record, error }), duration_ms };
  }
  const verdict = { passed: failures.length === 0, failures, of, updated_at, duration_ms };
  await journal.judge(id, verdict);
  return resultOf(record, verdict);
}
