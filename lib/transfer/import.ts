import { InputError } from "../base/errors.ts";
import { sha256Hex } from "../base/hash.ts";
import { canonicalJson } from "../base/json.ts";
import type { Redact } from "../base/secrets.ts";
import type { RunEvent } from "../core/events.ts";
import { apply, fold, foldTree } from "../core/fold.ts";
import type { Preparation } from "../core/plan.ts";
import { recordOf, type RunRecord } from "../core/record.ts";
import type { Batch, EventRow, Journal, KeepOutput, StoredTree } from "../journal/journal.ts";
import { formerAlias } from "../journal/listing.ts";
import { entryOf, stateOf } from "../journal/rows.ts";
import { activeTime, stamp } from "../runtime/owned_tree.ts";
import { ownedError } from "../runtime/take_over.ts";
import {
  arriving,
  asUnprepared,
  standingApprovals,
  withoutAlways,
  withoutResets,
} from "./authority.ts";
import {
  blobsOf,
  type History,
  historyOf,
  mapEvents,
  redactedHistory,
  startOf,
  withOutput,
} from "./history.ts";
import type { RunFile } from "./run_file.ts";

/** What an import did, and the root of the tree afterwards. */
export interface Imported {
  /** `unchanged`: this workspace had all of that history already, and perhaps more. */
  outcome: "added" | "extended" | "unchanged";
  run: RunRecord;
}

/** What an import has to know of the workspace that it arrives in. */
export interface Destination {
  redact: Redact;
  preparationsOf(agent: string): Preparation[];
}

/** One of a file's trees. */
type Arriving = History & Pick<RunFile, "fetch">;

/** All that comparing needs of a tool's output. */
function digestOf({ redact }: Destination): KeepOutput {
  return (output) => sha256Hex(redact(output));
}

/** A row that fetches its tool's output only as it is stored, so that one at a time is in memory. */
function fetching(row: EventRow, { fetch }: Arriving): EventRow {
  if (row.type !== "tool_finished") return row;
  return {
    ...row,
    get data() {
      const fields = JSON.parse(row.data);
      return JSON.stringify({ ...fields, output: fetch(fields.output) });
    },
  };
}

/** Each run's events, less what importing did to them here or anywhere else. */
function comparable(history: History, redact: Redact): Map<string, string[]> {
  const text = (event: RunEvent) =>
    canonicalJson({ ...withoutAlways(asUnprepared(event)), alias: null });
  return new Map(
    redactedHistory(history, redact).runs
      .map(({ id, events }) => [id, withoutResets(events).map(text)]),
  );
}

function contains(whole: Map<string, string[]>, part: Map<string, string[]>): boolean {
  return part.entries().every(([id, events]) =>
    events.every((event, at) => event === whole.get(id)?.[at])
  );
}

/** What the journal, which has `here`, lacks of the file, with every standing approval taken back. */
function batchOf(
  file: Arriving,
  here: History | undefined,
  destination: Destination,
): [Batch, RunRecord] {
  // A tree that is here keeps its plan, from which the file's differs at most by a hidden secret.
  const { plan } = startOf(here ?? file);
  const kept = new Map(here?.runs.map(({ id, events }) => [id, withoutResets(events)]));
  const states = [
    ...foldTree(file.runs.map(({ id, events }) => {
      const { start, final } = fold(id, events);
      const alias = start.alias ?? formerAlias(file.plan, startOf(file), start);
      const given = [{ ...start, plan, alias }, ...events.slice(1).map(withoutAlways)];
      const checked = final ? given : arriving(given, destination.preparationsOf(start.agent));
      const stored = kept.get(id) ?? [];
      return { id, events: [...stored, ...checked.slice(stored.length)] };
    })).values(),
  ];
  const root = states[0]!;
  for (const state of states) {
    for (const request of standingApprovals(state)) {
      apply(
        state,
        stamp({ type: "approval_requested", ...request }, state.events, activeTime(root)),
      );
    }
  }
  const runs = states.map((state) => {
    const entry = entryOf(state, state.events.slice(kept.get(state.id)?.length));
    return { ...entry, rows: entry.rows.map((row) => fetching(row, file)) };
  });
  const identity = here ? undefined : { hash: plan, identity: file.plan };
  return [{ runs, plan: identity }, recordOf(root)];
}

function refusal({ runs }: History, code: string, why: string, hint: string): InputError {
  return new InputError(code, `cannot import the run ${runs[0]!.id}: ${why}`, { hint });
}

function diverged(file: History): InputError {
  return refusal(
    file,
    "diverged",
    "the file and this workspace's copy have diverged",
    "both went on separately, so check each for side effects; to look at the file's copy, import it with another CTX_STATE_DIR",
  );
}

function keyTaken(file: History, by = "another run"): InputError {
  const why = `its run key "${startOf(file).run_key}" belongs to ${by} here`;
  return refusal(file, "run_key_conflict", why, "import it with another CTX_STATE_DIR");
}

/** What importing one tree does to a journal that has `tree` of it, read with `digestOf`. */
function change(
  file: Arriving,
  tree: StoredTree | undefined,
  destination: Destination,
): [Batch, Imported] {
  const stored = tree && historyOf(tree);
  if (stored) {
    const digest = (output: string) => digestOf(destination)(file.fetch(output));
    const here = comparable(stored, destination.redact);
    const there = comparable(mapEvents(file, (it) => withOutput(it, digest)), destination.redact);
    if (contains(here, there)) {
      return [{ runs: [] }, { outcome: "unchanged", run: recordOf(stateOf(tree)) }];
    }
    if (!contains(there, here)) throw diverged(file);
  }
  const [batch, run] = batchOf(file, stored, destination);
  return [batch, { outcome: stored ? "extended" : "added", run }];
}

/** Throws what importing the tree would, and gives what to add if the journal lacks it. */
async function rehearse(
  journal: Journal,
  file: Arriving,
  destination: Destination,
): Promise<[Batch, Imported] | undefined> {
  const { id } = file.runs[0]!;
  const runKey = startOf(file).run_key;
  const keyed = runKey === undefined ? undefined : await journal.find({ runKey });
  if (keyed && keyed.id !== id) throw keyTaken(file, `the run ${keyed.id}`);
  for (const run of file.runs) {
    if (((await journal.find({ id: run.id }))?.root ?? id) !== id) throw diverged(file);
  }
  const isHere = await journal.find({ id }) !== undefined;
  const tree = isHere ? await journal.read(id, digestOf(destination)) : undefined;
  const outcome = change(file, tree, destination);
  return isHere ? undefined : outcome;
}

/** Loads an exported tree with those that it goes on from, all or none. It runs nothing. */
export async function importTree(
  journal: Journal,
  file: RunFile,
  destination: Destination,
): Promise<Imported> {
  await using leases = new AsyncDisposableStack();
  const steps: (() => Promise<Imported>)[] = [];
  for (const { plan, runs } of [...file.earlier ?? [], file]) {
    const history = { plan, runs, fetch: file.fetch };
    const { id } = runs[0]!;
    const lease = leases.use(await journal.own(id));
    if (!lease) throw await ownedError(journal, id);
    const added = await rehearse(journal, history, destination);
    const blobs = { keys: () => blobsOf(runs), get: file.blobs.get };
    const store = (tree: StoredTree): [Batch, Imported] => {
      const [batch, imported] = change(history, tree, destination);
      return [{ ...batch, blobs }, imported];
    };
    steps.push(async () => {
      if (!added) return await journal.amend(id, store, digestOf(destination));
      const [batch, imported] = added;
      if (await lease.append({ ...batch, blobs })) return imported;
      throw keyTaken(history);
    });
  }
  let imported: Imported | undefined;
  for (const step of steps) imported = await step();
  return imported!;
}
