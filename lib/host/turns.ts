// Finding a conversation's turns in the journal.
import type { Workspace } from "../config/workspace.ts";
import { recordOf, type RunRecord } from "../core/record.ts";
import type { RunState } from "../core/state.ts";
import { earlierTrees } from "../journal/earlier.ts";
import { withJournal, withJournalOf } from "../journal/open.ts";
import { stateOf } from "../journal/rows.ts";
import { requireAgent } from "./follow_up.ts";
import { listRuns, loadRun } from "./history.ts";

/** A run of a conversation. The next one goes on from its event `until`. */
export interface Turn {
  state: RunState;
  record: RunRecord;
  until: number;
}

/** The run `id` and all that it goes on from, oldest first. With `agent`, it has to be that agent's. */
export async function earlierTurns(
  workspace: Workspace,
  id: string,
  agent?: string,
): Promise<Turn[]> {
  const trees = await withJournalOf(
    workspace,
    id,
    (journal) => earlierTrees(journal, { run: id, sequence: 1 }),
  );
  const states = trees.map(stateOf);
  if (agent !== undefined) requireAgent(states.at(-1)!, agent);
  return states.map((state, at) => ({
    state,
    record: recordOf(state, trees[at]!.owned),
    until: states[at + 1]?.start.continues?.sequence ?? state.events.length,
  }));
}

/**
 * The run key of a named conversation's turn. The keys let any process find the latest turn, and let
 * only one take the next.
 */
export function turnKey(name: string, turn: number): string {
  return `conversation:${name}:${turn}`;
}

/**
 * The latest run of the conversation `name`, and how many turns were taken under that name. A run's
 * id names the conversation that goes on from it. `known` turns need not be looked for again.
 */
export async function latestTurn(
  workspace: Workspace,
  name: string,
  known = 0,
): Promise<{ id?: string; taken: number }> {
  return await withJournal(workspace, () => ({ taken: 0 }), async (journal) => {
    const find = async (turn: number) => (await journal.find({ runKey: turnKey(name, turn) }))?.id;
    let taken = known;
    while (await find(taken + 1)) taken++;
    const id = taken ? await find(taken) : (await journal.find({ id: name }))?.id;
    return taken || id === name ? { id, taken } : { taken };
  });
}

/** A conversation in a list: the name to open it by, its first input here, and its latest run. */
export interface ListedConversation {
  name: string;
  opening: string;
  latest: RunRecord;
}

/** The conversations among the latest `limit` runs, newest first. Batches and children are none. */
export async function listConversations(
  workspace: Workspace,
  { agent, limit }: { agent?: string; limit: number },
): Promise<ListedConversation[]> {
  const runs = (await listRuns(workspace, { agent, limit }))
    .filter(({ parent_id, batch }) => !parent_id && !batch);
  const byId = new Map(runs.map((run) => [run.id, run]));
  const continued = new Set(runs.map(({ continues }) => continues));
  const found: ListedConversation[] = [];
  for (const latest of runs.filter(({ id }) => !continued.has(id))) {
    let first = latest;
    for (let before; (before = byId.get(first.continues ?? ""));) first = before;
    const { run_key = "" } = (await loadRun(workspace, latest.id)).state.start;
    const name = /^conversation:(.+):\d+$/.exec(run_key)?.[1] ?? latest.id;
    found.push({ name, opening: first.input, latest });
  }
  return found;
}
