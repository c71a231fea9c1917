// What a batch gives back.
import type { RunError } from "../core/events.ts";
import type { PendingCall } from "../core/record.ts";
import { addUsage, NO_USAGE, type RunStatus, type Usage } from "../core/state.ts";

/**
 * `waiting` is for an approval or a reconciliation. What is `unfinished` still runs, was interrupted
 * or stopped by the cap, or never started.
 */
export type Outcome = "passed" | "failed" | "waiting" | "unfinished";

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
  outcome: Outcome;
  failures: string[];
  output: string | null;
  error: RunError | null;
  pending: PendingCall[];
  usage: Usage;
  /** How long it worked, without its waits for a person, a rate limit or the cap. */
  duration_ms: number;
}

/** How many results have each outcome, and what they took together. */
export interface Tally extends Record<Outcome, number> {
  total: number;
  /** `passed` over `total`. */
  pass_rate: number;
  usage: Usage;
  duration_ms: number;
}

/** What follows from the results alone. */
export interface Comparison extends Tally {
  models: (Tally & { model: string })[];
  /** The cases that both passed and failed, with each model's passes. */
  differences: { id: string; passed: Record<string, number> }[];
}

export interface BatchSummary extends Comparison {
  /** The id that its runs have in the journal. */
  batch: string;
  agent: string;
  /** Goes on with this batch, when it is given as the key again. */
  key: string;
  /** Whether any case had an expectation. */
  evaluated: boolean;
  /** Why cases were left unstarted. */
  stopped: RunError | null;
}

/** The results are in the file's order, then by model, then by repeat. */
export interface BatchReport {
  results: CaseResult[];
  summary: BatchSummary;
}

function tallyOf(results: readonly CaseResult[]): Tally {
  const counts = { total: results.length, passed: 0, failed: 0, waiting: 0, unfinished: 0 };
  for (const { outcome } of results) counts[outcome]++;
  return {
    ...counts,
    pass_rate: counts.passed / (counts.total || 1),
    usage: results.map(({ usage }) => usage).reduce(addUsage, NO_USAGE),
    duration_ms: results.reduce((sum, { duration_ms }) => sum + duration_ms, 0),
  };
}

export function comparison(
  results: readonly CaseResult[],
): Comparison {
  const byModel = (some: readonly CaseResult[]) => [...Map.groupBy(some, ({ model }) => model)];
  const differ = (some: CaseResult[]) =>
    some.some(({ passed }) => passed) && some.some(({ outcome }) => outcome === "failed");
  return {
    ...tallyOf(results),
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
