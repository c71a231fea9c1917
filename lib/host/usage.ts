// What runs have cost.
import { andThen, type Awaitable } from "../base/async.ts";
import { InputError } from "../base/errors.ts";
import type { Workspace } from "../config/workspace.ts";
import { modelOf } from "../core/record.ts";
import { addUsage, NO_USAGE, unpricedTurns, type Usage } from "../core/state.ts";
import type { Spending, StoredTree, UsageFilter } from "../journal/journal.ts";
import { spendingOf } from "../journal/listing.ts";
import { withJournal } from "../journal/open.ts";
import { stateOf } from "../journal/rows.ts";
import { momentOf, type When } from "./when.ts";

const DAY_MS = 86_400_000;

const GROUPINGS = {
  agent: ({ agent }: Spending) => agent,
  model: ({ model }: Spending) => model,
  day: ({ day }: Spending) => new Date(day * DAY_MS).toISOString().slice(0, 10),
};

/** Which usage to sum. The dates are those of the spending, whenever its run started. */
export interface UsageOptions {
  /** `agent` by default. Days are in UTC. */
  by?: keyof typeof GROUPINGS;
  agent?: string;
  model?: string;
  since?: When;
  until?: When;
}

/** A sum. `cost_usd` leaves out the `unpriced_turns`, and is null if there are no others. */
export interface UsageSum extends Usage {
  /** The runs that started, children included. */
  runs: number;
  unpriced_turns: number;
}

/** Each run counts once, under its own agent and model. */
export interface UsageReport {
  by: keyof typeof GROUPINGS;
  /** Days in order; otherwise the dearest first. */
  groups: (UsageSum & { key: string })[];
  total: UsageSum;
}

/** What a run that has no stored sums has spent so far. */
function spendingIn(tree: StoredTree, filter: UsageFilter): Spending[] {
  const state = stateOf(tree);
  const [agent, model] = [state.start.agent, modelOf(state.start)];
  if ((filter.agent ?? agent) !== agent || (filter.model ?? model) !== model) return [];
  return spendingOf(state)
    .filter(({ at }) => at >= (filter.since ?? at) && at < (filter.until ?? Infinity))
    .map(({ at, ...spent }) => ({ agent, model, day: Math.floor(at / DAY_MS), ...spent }));
}

function sum(all: readonly Spending[]): UsageSum {
  const usage = all.map(({ usage }) => usage).reduce(addUsage, NO_USAGE);
  const runs = all.reduce((runs, each) => runs + each.runs, 0);
  return { runs, ...usage, unpriced_turns: unpricedTurns(usage) };
}

export function sumUsage(workspace: Workspace, options: UsageOptions = {}): Awaitable<UsageReport> {
  const { by = "agent", agent, model } = options;
  if (!Object.hasOwn(GROUPINGS, by)) {
    throw new InputError("usage", `usage cannot be summed by "${by}"`, {
      hint: "use agent, model or day",
    });
  }
  const filter = { agent, model, since: momentOf(options.since), until: momentOf(options.until) };
  const found = withJournal(workspace, () => [], (journal) => journal.usage(filter));
  return andThen(found, (found) => {
    const all = found.flatMap((it) => "usage" in it ? it : spendingIn(it, filter));
    const groups = [...Map.groupBy(all, GROUPINGS[by])]
      .map(([key, group]) => ({ key, ...sum(group) }))
      .sort((a, b) => a.key < b.key ? -1 : 1);
    if (by !== "day") groups.sort((a, b) => (b.cost_usd ?? -1) - (a.cost_usd ?? -1));
    return { by, groups, total: sum(all) };
  });
}
