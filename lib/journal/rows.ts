// Between the core's states and a store's rows.
import type { RunEvent } from "../core/events.ts";
import { foldTree } from "../core/fold.ts";
import { recordOf } from "../core/record.ts";
import type { RunState } from "../core/state.ts";
import type { Batch, EventRow, KeepOutput, RunSummary, StoredTree } from "./journal.ts";
import { listingOf, spendingOf } from "./listing.ts";

/** Longer arguments, such as an edit's text, are stored only in the model's response. */
const SHORT_ARGUMENTS = 200;

function repeatsResponse(state: RunState, event: RunEvent): boolean {
  if (event.type !== "tool_started" && event.type !== "approval_requested") return false;
  const written = state.calls.get(event.call_id)?.arguments ?? "";
  try {
    return written.length > SHORT_ARGUMENTS &&
      JSON.stringify(JSON.parse(written)) === JSON.stringify(event.arguments);
  } catch {
    // Only an imported run can have started a call whose arguments are no JSON.
    return false;
  }
}

function rowOf(state: RunState, event: RunEvent): EventRow {
  const { sequence, type, at, active_ms, ...fields } = event;
  const kept = repeatsResponse(state, event) ? { ...fields, arguments: null } : fields;
  return { sequence, type, at: Date.parse(at), active_ms, data: JSON.stringify(kept) };
}

/** Gives the event in each of one run's rows, which have to come in order. */
export function eventReader(keep?: KeepOutput): (row: EventRow) => RunEvent {
  const written = new Map<string, string>();
  return ({ sequence, type, at, active_ms, data }) => {
    const event = {
      sequence,
      type,
      at: new Date(at).toISOString(),
      active_ms,
      ...JSON.parse(data),
    };
    for (const call of event.calls ?? []) written.set(call.id, call.arguments);
    if (event.arguments === null) event.arguments = JSON.parse(written.get(event.call_id)!);
    if (keep && type === "tool_finished") event.output = keep(event.output);
    return event;
  };
}

/** The events in a run's rows. */
export function eventsOf(rows: readonly EventRow[]): RunEvent[] {
  return rows.map(eventReader());
}

export function summaryOf(state: RunState): RunSummary {
  const { agent, run_key: runKey } = state.start;
  const continues = state.start.continues?.run;
  const listing = listingOf(state);
  if (state.status === "running") return { agent, runKey, continues, listing, status: "running" };
  const record = recordOf(state);
  const ended = state.final ? Date.parse(state.events.at(-1)!.at) : undefined;
  const spending = spendingOf(state);
  return { agent, runKey, continues, listing, status: record.status, record, spending, ended };
}

/** The entry of a batch that stores a run's latest events. It may have none. */
export function entryOf(state: RunState, events: readonly RunEvent[]): Batch["runs"][number] {
  const staysRunning = state.status === "running" && events[0]?.sequence !== 1 &&
    !events.some(({ type }) => type === "run_resumed");
  const rows = events.map((event) => rowOf(state, event));
  return { id: state.id, rows, summary: staysRunning ? undefined : summaryOf(state) };
}

/** The state of the run that was asked for. The rest of its tree hangs from it. */
export function stateOf(tree: StoredTree): RunState {
  return foldTree(tree.runs).get(tree.id)!;
}
