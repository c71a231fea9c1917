// Reading batches back, from the journal alone.
import { InputError } from "../base/errors.ts";
import {
  type BatchSummary,
  type CaseResult,
  type Comparison,
  comparison,
} from "../batch/report.ts";
import { resultOf, runsOf } from "../batch/results.ts";
import type { Workspace } from "../config/workspace.ts";
import type { BatchLine } from "../journal/journal.ts";
import { withJournal } from "../journal/open.ts";

export type { BatchLine };

/** The cases that have started so far, in the file's order, then by model, then by repeat. */
export interface StoredBatch {
  results: CaseResult[];
  summary: Comparison & Pick<BatchSummary, "batch" | "agent">;
}

export async function listBatches(workspace: Workspace, limit = 20): Promise<BatchLine[]> {
  return await withJournal(workspace, () => [], (journal) => journal.batches(limit));
}

export async function readBatch(workspace: Workspace, batch: string): Promise<StoredBatch> {
  const found = await withJournal(workspace, () => undefined, async (journal) => ({
    runs: (await Array.fromAsync(runsOf(journal, batch))).reverse(),
    verdicts: await journal.verdicts(batch),
  }));
  if (!found?.runs.length) {
    throw new InputError("not_found", `this workspace has no batch "${batch}"`, {
      hint: "a batch's id is its agent and its key, such as reviewer/nightly",
    });
  }
  const { runs, verdicts } = found;
  const models = [...new Set(runs.map(({ model }) => model))];
  const results = runs.toSorted((a, b) =>
    a.batch!.position - b.batch!.position || models.indexOf(a.model) - models.indexOf(b.model) ||
    a.batch!.repeat - b.batch!.repeat
  ).map((run) => resultOf(run, verdicts.get(run.id)));
  return { results, summary: { batch, agent: runs[0]!.agent, ...comparison(results) } };
}
