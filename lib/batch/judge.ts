// From a run to its case's result.
import { fingerprint } from "../base/hash.ts";
import type { Redact } from "../base/secrets.ts";
import type { RunError } from "../core/events.ts";
import { recordOf, type RunRecord } from "../core/record.ts";
import { NO_USAGE } from "../core/state.ts";
import type { Journal, Verdict } from "../journal/journal.ts";
import { stateOf } from "../journal/rows.ts";
import { activeTime } from "../runtime/owned_tree.ts";
import { unmet } from "./expectations.ts";
import type { Job } from "./jobs.ts";
import { type CaseResult, outcomeOf } from "./report.ts";

export interface Judge {
  journal: Journal;
  redact: Redact;
  /** Those of earlier attempts, so that no `check` runs twice. */
  verdicts: ReadonlyMap<string, Verdict>;
}

export function notStarted({ case: { id }, model, repeat }: Job, why?: RunError): CaseResult {
  return {
    id,
    model,
    repeat,
    run_id: null,
    status: "not_started",
    passed: false,
    failures: [`it was not started: ${why?.message ?? "the batch was interrupted"}`],
    output: null,
    error: why ?? null,
    pending: [],
    usage: NO_USAGE,
    duration_ms: 0,
  };
}

function whyNotCompleted({ status, error, pending: [call] }: RunRecord): string {
  if (call?.reason === "approval") return `it waits for an approval of ${call.tool}`;
  if (call) return `it waits to be told whether ${call.tool} had its effect`;
  return error?.message ?? `the run is ${status}`;
}

/** Judges the run `id` and keeps the verdict. `refusal` is why it could not go on, if so. */
export async function resultOf(
  { journal, redact, verdicts }: Judge,
  job: Job,
  id: string,
  refusal?: RunError,
): Promise<CaseResult> {
  const tree = await journal.read(id);
  const state = stateOf(tree);
  const record = recordOf(state, tree.owned);
  const { status, output, usage, pending } = record;
  const error = refusal ?? record.error;
  const { expect } = job.case;
  const of = fingerprint([expect, state.events.length]);
  const known = verdicts.get(id)?.of === of ? verdicts.get(id) : undefined;
  const failures = known?.failures ??
    (status === "completed" ? await unmet(expect, state) : [whyNotCompleted({ ...record, error })])
      .map(redact);
  const passed = failures.length === 0;
  const result = {
    ...notStarted(job),
    ...{ run_id: id, status, passed, failures, output, error, pending, usage },
    duration_ms: activeTime(state),
  };
  if (!known && (passed || outcomeOf(result) === "failed")) {
    await journal.judge(id, { passed, failures, of });
  }
  return result;
}
