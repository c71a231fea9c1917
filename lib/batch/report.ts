// What a batch gives back.
import type { RunError } from "../core/events.ts";
import type { PendingCall } from "../core/record.ts";
import { addUsage, NO_USAGE, type RunStatus, type Usage } from "../core/state.ts";
import { CAP_REACHED } from "./purse.ts";

/** One case on one model, once. */
export interface CaseResult {
  id: string;
  /** The alias. */
  model: string;
  /** Counts from 1. */
  repeat: number;
  /** Null if it never started. */
  run_id: string | null;
  status: RunStatus | "not_started";
  /** Whether it completed and met every expectation. */
  passed: boolean;
  failures: string[];
  output: string | null;
  error: RunError | null;
  pending: PendingCall[];
  usage: Usage;
  /** How long it worked, without its waits for a person, a rate limit or the cap. */
  duration_ms: number;
}

/** Each result counts under one of `passed`, `failed`, `waiting` and `unfinished`. */
export interface Tally {
  total: number;
  passed: number;
  failed: number;
  /** For an approval or a reconciliation. */
  waiting: number;
  /** Interrupted, stopped by the cap, or never started. */
  unfinished: number;
  /** `passed` over `total`. */
  pass_rate: number;
  usage: Usage;
  duration_ms: number;
}

export interface BatchSummary extends Tally {
  /** The id that its runs have in the journal. */
  batch: string;
  agent: string;
  /** Goes on with this batch, when it is given as the key again. */
  key: string;
  /** Whether any case had an expectation. */
  evaluated: boolean;
  /** Why cases were left unstarted. */
  stopped: RunError | null;
  models: (Tally & { model: string })[];
  /** The cases that both passed and failed, with each model's passes. */
  differences: { id: string; passed: Record<string, number> }[];
}

/** The results are in the file's order, then by model, then by repeat. */
export interface BatchReport {
  results: CaseResult[];
  summary: BatchSummary;
}

export function outcomeOf(
  { passed, status, error }: CaseResult,
): "passed" | "failed" | "waiting" | "unfinished" {
  if (passed) return "passed";
  if (status === "waiting_approval" || status === "needs_reconciliation") return "waiting";
  const ended = status === "completed" || status === "failed" || status === "cancelled";
  return ended && error?.code !== CAP_REACHED ? "failed" : "unfinished";
}

export function tallyOf(results: readonly CaseResult[]): Tally {
  const counts = { total: results.length, passed: 0, failed: 0, waiting: 0, unfinished: 0 };
  for (const result of results) counts[outcomeOf(result)]++;
  return {
    ...counts,
    pass_rate: counts.passed / (counts.total || 1),
    usage: results.map(({ usage }) => usage).reduce(addUsage, NO_USAGE),
    duration_ms: results.reduce((sum, { duration_ms }) => sum + duration_ms, 0),
  };
}

export function comparison(
  results: readonly CaseResult[],
): Pick<BatchSummary, "models" | "differences"> {
  const byModel = (some: readonly CaseResult[]) => [...Map.groupBy(some, ({ model }) => model)];
  const differ = (some: CaseResult[]) =>
    some.some(({ passed }) => passed) && some.some((result) => outcomeOf(result) === "failed");
  return {
    models: byModel(results).map(([model, own]) => ({ model, ...tallyOf(own) })),
    differences: [...Map.groupBy(results, ({ id }) => id)].filter(([, all]) => differ(all))
      .map(([id, all]) => ({
        id,
        passed: Object.fromEntries(
          byModel(all).map(([model, own]) => [model, tallyOf(own).passed]),
        ),
      })),
  };
}
