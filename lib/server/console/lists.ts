// The views over many runs: the list, a batch, and what was spent.
import { InputError } from "../../base/errors.ts";
import { oneLine } from "../../base/text.ts";
import type { Workspace } from "../../config/workspace.ts";
import { recordOf, type RunRecord } from "../../core/record.ts";
import { RUN_STATUSES } from "../../core/state.ts";
import { readBatch } from "../../host/batches.ts";
import { listRuns, loadRun } from "../../host/history.ts";
import { sumUsage, type UsageOptions } from "../../host/usage.ts";
import { shownStatus } from "./run_view.ts";
import type { BatchTable, RunLine, Spending } from "./shapes.ts";

export type Query = Partial<Record<string, string>>;

const MAX_WORDS = 20;
const LINE_WIDTH = 200;
/** How much of the text before a match a row shows. */
const LEAD = 16;
const MAX_SERIES = 5;

export function limitOf({ limit = "100" }: Query): number {
  if (/^[1-9]\d{0,5}$/.test(limit)) return Number(limit);
  throw new InputError("bad_request", "limit must be a whole number from 1 to 999999");
}

/** A line of `text` that has the first match in sight, if there is one. */
function excerpt(text: string, words: RegExp | undefined): string | undefined {
  const at = words ? text.search(words) : -1;
  if (at < 0) return;
  const from = at < 2 * LEAD ? 0 : at - LEAD;
  const line = oneLine(text.slice(from, from + 4 * LINE_WIDTH).toWellFormed(), LINE_WIDTH);
  return from ? `…${line}` : line;
}

function lineOf(record: RunRecord, words?: RegExp): RunLine {
  const {
    input,
    output,
    changes,
    output_json: _json,
    error: _error,
    pending: _pending,
    citations: _citations,
    ...line
  } = record;
  const inInput = excerpt(input, words);
  return {
    ...line,
    status: shownStatus(record),
    input: inInput ?? oneLine(input, LINE_WIDTH),
    found: inInput ? undefined : excerpt(output ?? "", words),
    changed: changes.length,
  };
}

/** The run whose id starts with `text`, if just one does. */
async function byId(workspace: Workspace, text = ""): Promise<RunRecord[]> {
  if (!/^[\da-f]{8}[\da-f-]*$/.test(text)) return [];
  try {
    const { state, live } = await loadRun(workspace, text);
    return [recordOf(state, live)];
  } catch (error) {
    if (error instanceof InputError) return [];
    throw error;
  }
}

/** `q` holds words and quoted phrases, all of which a run's input and answer must have. */
export async function runLines(workspace: Workspace, query: Query): Promise<RunLine[]> {
  const status = RUN_STATUSES.find((status) => status === query.status);
  if (query.status && !status) {
    throw new InputError("bad_request", `"${oneLine(query.status, 40)}" is not a status`, {
      hint: `use one of ${RUN_STATUSES.join(", ")}`,
    });
  }
  const { q = "", agent, model, since, until } = query;
  const words = [...q.matchAll(/"([^"]+)"|[^\s"]+/g)].map(([word, phrase]) => phrase ?? word);
  // A long passage that was pasted is one phrase.
  const search = words.length > MAX_WORDS ? [q.trim()] : words;
  const limit = limitOf(query);
  const named = await byId(workspace, q.trim());
  const found = await listRuns(workspace, { limit, status, agent, model, since, until, search });
  const pattern = search.length ? new RegExp(search.map(RegExp.escape).join("|"), "iu") : undefined;
  return [...named, ...found.filter(({ id }) => id !== named[0]?.id)]
    .map((record) => lineOf(record, pattern));
}

/** With `only`, the cases that did not pass everywhere, or those on which the runs differ. */
export async function batchTable(
  workspace: Workspace,
  id: string,
  query: Query,
): Promise<BatchTable> {
  const { results, summary: { differences, ...summary } } = await readBatch(workspace, id);
  const differing = new Set(differences.map(({ id }) => id));
  const cases = [...Map.groupBy(results, ({ id }) => id)].filter(([id, all]) =>
    query.only === "failed"
      ? all.some(({ passed }) => !passed)
      : query.only !== "different" || differing.has(id)
  );
  const rows = cases.slice(0, limitOf(query)).map(([id, all]) => ({
    id,
    cells: summary.models.map(({ model }) =>
      all.filter((result) => result.model === model).map((
        { run_id, outcome, failures, output },
      ) => (
        { run_id, outcome, failures, output: output && oneLine(output, 400) }
      ))
    ),
  }));
  return { summary, total: cases.length, rows };
}

export async function spendingSince(workspace: Workspace, since?: string): Promise<Spending> {
  const sum = (options: UsageOptions) => sumUsage(workspace, { since, ...options });
  const model = await sum({ by: "model" });
  const series = [];
  for (const { key } of model.groups.slice(0, MAX_SERIES)) {
    series.push({ model: key, days: (await sum({ by: "day", model: key })).groups });
  }
  return { model, agent: await sum({ by: "agent" }), day: await sum({ by: "day" }), series };
}
