// A case's result, from what the journal holds of its run.
import type { RunError } from "../core/events.ts";
import { recordOf, type RunRecord } from "../core/record.ts";
import { NO_USAGE } from "../core/state.ts";
import type { Journal, Verdict } from "../journal/journal.ts";
import { stateOf } from "../journal/rows.ts";
import type { CaseResult, Outcome } from "./report.ts";

export const CAP_REACHED = "batch_cost_cap";
const PAGE = 500;

/** Newest first. */
export async function* runsOf(journal: Journal, batch: string): AsyncGenerator<RunRecord> {
  let after: string | undefined;
  while (true) {
    const page = await journal.list({ batch, after, limit: PAGE });
    for (const it of page) yield "runs" in it ? recordOf(stateOf(it), it.owned) : it;
    if (page.length < PAGE) return;
    after = page.at(-1)!.id;
  }
}

export function notStarted(
  id: string,
  { model, repeat }: Pick<CaseResult, "model" | "repeat">,
  why?: RunError,
): CaseResult {
  return {
    id,
    model,
    repeat,
    run_id: null,
    status: "not_started",
    passed: false,
    outcome: "unfinished",
    failures: [`it was not started: ${why?.message ?? "the batch was interrupted"}`],
    output: null,
    error: why ?? null,
    pending: [],
    usage: NO_USAGE,
    duration_ms: 0,
  };
}

/** The outcome of a run that has no verdict, and why it has not passed. */
function standing({ status, error, pending: [call] }: RunRecord): [Outcome, string] {
  if (call?.reason === "approval") return ["waiting", `it waits for an approval of ${call.tool}`];
  if (call) return ["waiting", `it waits to be told whether ${call.tool} had its effect`];
  if (status === "completed") return ["unfinished", error?.message ?? "it is not judged yet"];
  const hasFailed = (status === "failed" || status === "cancelled") && error?.code !== CAP_REACHED;
  return [hasFailed ? "failed" : "unfinished", error?.message ?? `the run is ${status}`];
}

export function resultOf(record: RunRecord, verdict?: Verdict): CaseResult {
  const { id, batch, model, status, output, error, pending, usage, updated_at } = record;
  const [outcome, why] = standing(record);
  const valid = verdict?.updated_at === updated_at ? verdict : undefined;
  const { passed = false, failures = [why], duration_ms = 0 } = valid ?? {};
  return {
    id: batch!.case,
    model,
    repeat: batch!.repeat,
    run_id: id,
    status,
    passed,
    outcome: passed ? "passed" : valid ? "failed" : outcome,
    failures,
    output,
    error,
    pending,
    usage,
    duration_ms,
  };
}
