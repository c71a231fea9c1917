import { InputError } from "../base/errors.ts";
import type { ResumeOptions } from "../runtime/options.ts";
import type { CaseResult } from "./report.ts";

export const DEFAULT_CONCURRENCY = 4;
const MAX_CONCURRENCY = 256;

/** How to run a batch. A case that waits for an approval gives its place to another. */
export interface BatchOptions extends Omit<ResumeOptions, "askModel" | "stoppedAs"> {
  /** How many cases work at a time; 4 by default. */
  concurrency?: number;
  /** Aliases to run every case on, in place of the agent's own. */
  models?: readonly string[];
  /** How many times each case runs on each model. */
  repeat?: number;
  /** Such as `2/4`: every fourth case, from the second. */
  shard?: string;
  /** Given again, it goes on with the batch, and runs no finished case twice. */
  key?: string;
  /** Gives each case a private copy of the workspace. A `check` in any case implies it. */
  staged?: boolean;
  /** The most that the cases of all shards may cost, with earlier attempts under the same key. */
  maxCostUsd?: number;
  /** A file to write the results to, as JUnit XML. */
  junit?: string;
  /** Called once all is checked, and before any case runs. */
  onStart?(batch: { key: string; total: number }): void;
  /** Called with each result as it comes. */
  onResult?(result: CaseResult): void;
}

export function usageError(message: string, hint: string): InputError {
  return new InputError("usage", message, { hint });
}

/** Whether the case at a position, from 1, is in the shard. */
export function shardTest(shard = "1/1"): (position: number) => boolean {
  const [index = 0, of = 0] = /^(\d{1,9})\/(\d{1,9})$/.exec(shard.trim())?.slice(1).map(Number) ??
    [];
  if (index >= 1 && index <= of) return (position) => (position - 1) % of === index - 1;
  throw usageError(`"${shard}" is not a shard`, "write I/N, with I from 1 to N, such as 2/4");
}

export function checkOptions({ concurrency = 1, repeat = 1, key, maxCostUsd }: BatchOptions): void {
  if (!Number.isInteger(concurrency) || concurrency < 1 || concurrency > MAX_CONCURRENCY) {
    throw usageError(
      `the concurrency must be a whole number from 1 to ${MAX_CONCURRENCY}`,
      "for more at once, run shards in several processes",
    );
  }
  if (!Number.isInteger(repeat) || repeat < 1) {
    throw usageError(
      "repeat must be a whole number of at least 1",
      "leave it out for one run each",
    );
  }
  if (key?.trim() === "") throw usageError("the key is empty", "check the variable it comes from");
  if (maxCostUsd !== undefined && !(maxCostUsd > 0 && Number.isFinite(maxCostUsd))) {
    throw usageError("the cap on the cost must be a number above 0", "give dollars, such as 2.50");
  }
}
