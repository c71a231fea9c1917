// The journal over SQL. It answers at once where its store does, and otherwise with a promise.
import { andThen, type Awaitable, got, type Steps, stepwise } from "../../base/async.ts";
import type { EventOf } from "../../core/events.ts";
import type { RunRecord } from "../../core/record.ts";
import {
  ambiguousRun,
  type Batch,
  type BatchLine,
  type Journal,
  type KeepOutput,
  type Lease,
  NO_OUTPUT,
  type Pruned,
  type RunFilter,
  type Spending,
  type StoredTree,
  unknownRun,
  type UsageFilter,
  type Verdict,
} from "../journal.ts";
import { batchStatements, blobOf, readEvents } from "./events.ts";
import { prune } from "./prune.ts";
import { KEY, type Queries, type Store } from "./store.ts";
import { batchLines, listed, sums } from "./summaries.ts";

const FOUND =
  "SELECT runs.id, roots.id AS root FROM runs JOIN runs AS roots ON roots.key = runs.root";

type Found = { id: string; root: string };
type Listed = { id: string; root: number };

function* find(db: Queries, by: { id: string } | { runKey: string }): Steps<Found | undefined> {
  if ("runKey" in by) {
    return (yield* got(db.query<Found>(`${FOUND} WHERE runs.run_key = ?1`, by.runKey)))[0];
  }
  const starts = `${FOUND} WHERE runs.id >= ?1 AND runs.id < ?1 || '~' AND ?1 != '' LIMIT 2`;
  const [found, another] = yield* got(db.query<Found>(starts, by.id));
  if (another) throw ambiguousRun(by.id);
  return found;
}

function* found(db: Queries, id: string): Steps<Found> {
  const run = yield* find(db, { id });
  if (!run) throw unknownRun(id);
  return run;
}

function* contents(
  db: Queries,
  root: string,
  keep?: KeepOutput,
): Steps<Pick<StoredTree, "runs" | "plan">> {
  const members = `SELECT id FROM runs WHERE root = ${KEY} ORDER BY key`;
  const runs = [];
  for (const { id } of yield* got(db.query<Found>(members, root))) {
    runs.push({ id, events: yield* readEvents(db, id, keep) });
  }
  if (runs.length === 0) throw unknownRun(root);
  const { plan: hash } = runs[0]!.events[0] as EventOf<"run_started">;
  const [plan] = yield* got(
    db.query<{ identity: string }>("SELECT identity FROM plans WHERE hash = ?1", hash),
  );
  return { runs, plan: JSON.parse(plan!.identity) };
}

/** With `within`, it reads inside that transaction. */
function* read(
  store: Store,
  start: string,
  keep?: KeepOutput,
  within?: Queries,
): Steps<StoredTree> {
  const { id, root } = yield* found(within ?? store, start);
  // Asked on both sides of the read, so that a run that starts or ends meanwhile has an owner.
  const ownedBefore = (yield* got(store.owned([root], within))).length > 0;
  const tree = within
    ? yield* contents(within, root, keep)
    : yield* got(store.snapshot((db) => stepwise(contents(db, root, keep))));
  const owned = ownedBefore || (yield* got(store.owned([root], within))).length > 0;
  return { id, ...tree, owned };
}

/** Reads each tree once, however many of its runs are asked for. */
function treeReader(store: Store, within?: Queries) {
  const trees = new Map<number, StoredTree>();
  return function* ({ id, root }: Listed): Steps<StoredTree> {
    if (!trees.has(root)) trees.set(root, yield* read(store, id, NO_OUTPUT, within));
    return { ...trees.get(root)!, id };
  };
}

function* usage(store: Store, db: Queries, filter: UsageFilter): Steps<(Spending | StoredTree)[]> {
  const all: (Spending | StoredTree)[] = yield* got(sums(db, filter));
  const treeOf = treeReader(store, db);
  const running = db.query<Listed>("SELECT id, root FROM runs WHERE record IS NULL");
  for (const run of yield* got(running)) all.push(yield* treeOf(run));
  return all;
}

function* replace(db: Queries, rootId: string, batch: Batch): Steps<void> {
  for (const { id, rows: [first] } of batch.runs) {
    const later = `DELETE FROM events WHERE run = ${KEY} AND sequence >= ?2`;
    if (first) yield* got(db.query(later, id, first.sequence));
  }
  for (const statement of batchStatements(db.dialect, rootId, batch)) {
    yield* got(db.query(...statement));
  }
}

function* revision(store: Store, id: string | undefined): Steps<string> {
  function* tagOf(sql: string, ...values: string[]) {
    return (yield* got(store.query<{ tag: unknown }>(sql, ...values)))[0]?.tag;
  }
  const [tags, roots]: [unknown[], string[]] = [[], []];
  if (id === undefined) {
    const running = "SELECT id FROM runs WHERE record IS NULL AND key = root ORDER BY root";
    for (const { id } of yield* got(store.query<Found>(running))) roots.push(id);
    tags.push(yield* tagOf("SELECT count(*) AS tag FROM runs"));
    tags.push(yield* tagOf(store.dialect.lastChange));
  } else {
    const { root } = yield* found(store, id);
    const last = "(SELECT max(sequence) FROM events WHERE run = key)";
    roots.push(root);
    tags.push(yield* tagOf(`SELECT sum(${last}) AS tag FROM runs WHERE root = ${KEY}`, root));
  }
  const owned = new Set(yield* got(store.owned(roots)));
  return [...tags, roots.map((root) => owned.has(root) ? "+" : "-").join("")].join(".");
}

export class SqlJournal implements Journal {
  readonly #store: Awaitable<Store>;

  constructor(store: Awaitable<Store>) {
    this.#store = store;
    // Each method reports a store that did not open.
    if (store instanceof Promise) store.catch(() => {});
  }

  [Symbol.asyncDispose](): Promise<void> {
    const close = (store: Store) => store[Symbol.asyncDispose]();
    const store = this.#store;
    return store instanceof Promise ? store.then(close, () => {}) : Promise.resolve(close(store));
  }

  own(rootId: string): Awaitable<Lease | undefined> {
    return andThen(this.#store, (store) => store.own(rootId));
  }

  find(by: { id: string } | { runKey: string }): Awaitable<Found | undefined> {
    return this.#run((store) => find(store, by));
  }

  read(id: string, keep?: KeepOutput): Awaitable<StoredTree> {
    return this.#run((store) => read(store, id, keep));
  }

  size(rootId: string): Awaitable<{ events: number; blobs: number }> {
    return this.#run(function* (store) {
      const bytes = (column: string, rows: string) =>
        `(SELECT coalesce(sum(octet_length(${column})), 0) ${rows} WHERE root = ${KEY})`;
      const [size] = yield* got(store.query<{ events: number; blobs: number }>(
        `SELECT ${bytes("data", "FROM runs JOIN events ON run = key")} AS events,
          ${bytes("content", "FROM blob_uses JOIN blobs USING (hash)")} AS blobs`,
        rootId,
      ));
      return size!;
    });
  }

  list(filter: RunFilter): Awaitable<(RunRecord | StoredTree)[]> {
    return this.#run(function* (store) {
      const after = filter.after === undefined ? undefined : (yield* found(store, filter.after)).id;
      const treeOf = treeReader(store);
      const all: (RunRecord | StoredTree)[] = [];
      for (const row of yield* got(listed(store, { ...filter, after }))) {
        all.push(row.record ? JSON.parse(row.record) : yield* treeOf(row));
      }
      return all;
    });
  }

  usage(filter: UsageFilter): Awaitable<(Spending | StoredTree)[]> {
    return this.#run((store) => got(store.snapshot((db) => stepwise(usage(store, db, filter)))));
  }

  judge(start: string, verdict: Verdict): Awaitable<void> {
    return this.#run(function* (store) {
      const { id } = yield* found(store, start);
      const update = `UPDATE listings SET verdict = ?2 WHERE run = ${KEY}`;
      yield* got((store.update ?? store.query).call(store, update, id, JSON.stringify(verdict)));
    });
  }

  verdicts(batch: string): Awaitable<Map<string, Verdict>> {
    return this.#run(function* (store) {
      const rows = yield* got(store.query<{ id: string; verdict: string }>(
        "SELECT id, verdict FROM listings JOIN runs ON key = run WHERE batch = ?1 AND verdict NOTNULL",
        batch,
      ));
      return new Map(rows.map(({ id, verdict }) => [id, JSON.parse(verdict)]));
    });
  }

  batches(limit: number): Awaitable<BatchLine[]> {
    return andThen(this.#store, (store) => batchLines(store, limit));
  }

  amend<T>(
    start: string,
    change: (tree: StoredTree) => [Batch, T],
    keep = NO_OUTPUT,
  ): Awaitable<T> {
    return this.#run(function* (store) {
      const { id, root } = yield* found(store, start);
      function* amended(db: Queries) {
        const [batch, outcome] = change(yield* read(store, id, keep, db));
        yield* replace(db, root, batch);
        return outcome;
      }
      return yield* got(store.write(root, (db) => stepwise(amended(db))));
    });
  }

  requestCancel(rootId: string, by: string): Awaitable<void> {
    return this.#run(function* (store) {
      const update = "UPDATE runs SET cancelled_by = coalesce(cancelled_by, ?2) WHERE id = ?1";
      yield* got(store.query(update, rootId, by));
    });
  }

  blob(hash: string): Awaitable<Uint8Array | undefined> {
    return andThen(this.#store, (store) => blobOf(store, hash));
  }

  revision(id?: string): Awaitable<string> {
    return this.#run((store) => revision(store, id));
  }

  prune(cutoff: number, options: { dryRun?: boolean } = {}): Awaitable<Pruned> {
    return this.#run((store) => prune(store, cutoff, options.dryRun));
  }

  #run<T>(steps: (store: Store) => Steps<T>): Awaitable<T> {
    return andThen(this.#store, (store) => stepwise(steps(store)));
  }
}
