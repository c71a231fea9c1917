// The journal in one SQLite file, with an OS lock for ownership. It answers at once, never with a
// promise.
import { join } from "node:path";
import type { RunRecord } from "../../core/record.ts";
import { makePrivateDir } from "../../config/state_dir.ts";
import {
  ambiguousRun,
  type Batch,
  type BatchLine,
  type EventRow,
  type Journal,
  type Lease,
  type Pruned,
  type RunFilter,
  type Spending,
  type StoredTree,
  unknownRun,
  type UsageFilter,
  type Verdict,
} from "../journal.ts";
import { Connection } from "./connection.ts";
import { discardLock, isLocked, tryLock } from "./locks.ts";
import { prune } from "./prune.ts";
import { batchLines, KEY, listed, storeSummary, sums } from "./summaries.ts";

export const JOURNAL_FILE = "runs.sqlite";

const FOUND =
  "SELECT runs.id, roots.id AS root FROM runs JOIN runs AS roots ON roots.key = runs.root";

type Found = { id: string; root: string };

export class SqliteJournal implements Journal {
  readonly #folder: string;
  readonly #db: Connection;

  /** Opens the journal in `folder`, creating it if need be. */
  constructor(folder: string) {
    makePrivateDir(folder);
    this.#folder = folder;
    this.#db = new Connection(join(folder, JOURNAL_FILE));
  }

  [Symbol.asyncDispose](): Promise<void> {
    return Promise.resolve(this.#db.close());
  }

  own(rootId: string): Lease | undefined {
    const db = this.#db;
    const lock = tryLock(this.#folder, rootId);
    return lock && {
      append: (batch) => db.write(() => this.#fits(batch) && this.#store(rootId, batch)),
      rowsAfter: (id, sequence) => this.#rows(id, sequence),
      cancelledBy: () => db.value("SELECT cancelled_by FROM runs WHERE id = ?", rootId),
      blob: (hash) => this.blob(hash),
      [Symbol.asyncDispose]: () => {
        try {
          const isOpen = db.value("SELECT 1 FROM runs WHERE id = ? AND ended IS NULL", rootId);
          if (!isOpen) discardLock(this.#folder, rootId);
        } catch {
          // Whatever is wrong with the database has been reported, and the file can stay.
        } finally {
          // A child that is being started shares the file for a moment, so closing is not enough.
          lock.unlockSync();
          lock.close();
        }
        return Promise.resolve();
      },
    };
  }

  find(by: { id: string } | { runKey: string }): Found | undefined {
    if ("runKey" in by) {
      return this.#db.query<Found>(`${FOUND} WHERE runs.run_key = ?`, by.runKey)[0];
    }
    const starts = `${FOUND} WHERE runs.id >= ?1 AND runs.id < ?1 || '~' AND ?1 != '' LIMIT 2`;
    const [found, another] = this.#db.query<Found>(starts, by.id);
    if (another) throw ambiguousRun(by.id);
    return found;
  }

  read(start: string): StoredTree {
    const { id, root } = this.#found(start);
    // Asked on both sides of the read, so that a run that starts or ends meanwhile has an owner.
    const ownedBefore = isLocked(this.#folder, root);
    const tree = this.#db.snapshot(() => {
      const runs = this.#db.query<Found>(
        `SELECT id FROM runs WHERE root = ${KEY} ORDER BY key`,
        root,
      )
        .map(({ id }) => ({ id, rows: this.#rows(id, 0) }));
      if (runs.length === 0) throw unknownRun(start);
      const identity = "SELECT identity FROM plans WHERE hash = ? ->> 'plan'";
      return { runs, plan: JSON.parse(this.#db.value(identity, runs[0]!.rows[0]!.data)!) };
    });
    return { id, ...tree, owned: ownedBefore || isLocked(this.#folder, root) };
  }

  size(rootId: string): { events: number; blobs: number } {
    return this.#db.query<{ events: number; blobs: number }>(
      `SELECT
        (SELECT total(octet_length(data)) FROM runs JOIN events ON run = key WHERE root = ${KEY})
          AS events,
        (SELECT total(length(content)) FROM blob_uses JOIN blobs USING (hash) WHERE root = ${KEY})
          AS blobs`,
      rootId,
    )[0]!;
  }

  list(filter: RunFilter): (RunRecord | StoredTree)[] {
    const after = filter.after === undefined ? undefined : this.#found(filter.after).id;
    const treeOf = this.#treeReader();
    return listed(this.#db, { ...filter, after })
      .map((row) => row.record ? JSON.parse(row.record) : treeOf(row));
  }

  usage(filter: UsageFilter): (Spending | StoredTree)[] {
    return this.#db.snapshot(() => [
      ...sums(this.#db, filter),
      ...this.#db.query<Found>("SELECT id, root FROM runs WHERE record IS NULL")
        .map(this.#treeReader()),
    ]);
  }

  judge(id: string, verdict: Verdict): void {
    const update = `UPDATE listings SET verdict = ?2 WHERE run = ${KEY}`;
    this.#db.query(update, this.#found(id).id, JSON.stringify(verdict));
  }

  verdicts(batch: string): Map<string, Verdict> {
    const rows = this.#db.query<{ id: string; verdict: string }>(
      "SELECT id, verdict FROM listings JOIN runs ON key = run WHERE batch = ? AND verdict NOTNULL",
      batch,
    );
    return new Map(rows.map(({ id, verdict }) => [id, JSON.parse(verdict)]));
  }

  batches(limit: number): BatchLine[] {
    return batchLines(this.#db, limit);
  }

  amend<T>(id: string, change: (tree: StoredTree) => [Batch, T]): T {
    return this.#db.write(() => {
      const tree = this.read(id);
      const [batch, outcome] = change(tree);
      for (const { id, rows: [first] } of batch.runs) {
        const later = `DELETE FROM events WHERE run = ${KEY} AND sequence >= ?2`;
        if (first) this.#db.query(later, id, first.sequence);
      }
      this.#store(tree.runs[0]!.id, batch);
      return outcome;
    });
  }

  requestCancel(rootId: string, by: string): void {
    this.#db.query(
      "UPDATE runs SET cancelled_by = coalesce(cancelled_by, ?) WHERE id = ?",
      by,
      rootId,
    );
  }

  blob(hash: string): Uint8Array | undefined {
    return this.#db.value("SELECT content FROM blobs WHERE hash = ?", hash);
  }

  revision(id?: string): string {
    const owned = (root: string) => isLocked(this.#folder, root) ? "+" : "-";
    if (id !== undefined) {
      const { root } = this.#found(id);
      const last = "(SELECT max(sequence) FROM events WHERE run = key)";
      return this.#db.value(`SELECT sum(${last}) FROM runs WHERE root = ${KEY}`, root) +
        owned(root);
    }
    const running = this.#db.query<Found>(
      "SELECT id FROM runs WHERE record IS NULL AND key = root",
    );
    return [
      this.#db.value("SELECT count(*) FROM runs"),
      this.#db.value("SELECT rowid || '@' || at FROM events ORDER BY rowid DESC LIMIT 1"),
      running.map(({ id }) => owned(id)).join(""),
    ].join(".");
  }

  prune(cutoff: number, options: { dryRun?: boolean } = {}): Pruned {
    return prune(this.#db, cutoff, options.dryRun);
  }

  /** Reads each tree once, however many of its runs are asked for. */
  #treeReader(): (run: Found) => StoredTree {
    const trees = new Map<unknown, StoredTree>();
    return ({ id, root }) => ({ ...trees.getOrInsertComputed(root, () => this.read(id)), id });
  }

  #found(id: string): Found {
    const found = this.find({ id });
    if (!found) throw unknownRun(id);
    return found;
  }

  #rows(id: string, after: number): EventRow[] {
    return this.#db.query(
      `SELECT sequence, type, at, active_ms, data FROM events
        WHERE run = ${KEY} AND sequence > ?2 ORDER BY sequence`,
      id,
      after,
    );
  }

  /** Whether every run's rows follow straight on its stored ones, and a new run's key is free. */
  #fits({ runs }: Batch): boolean {
    return runs.every(({ id, rows: [first], summary }) => {
      if (!first) return true;
      const runKey = first.sequence === 1 ? summary?.runKey : undefined;
      if (runKey !== undefined && this.find({ runKey })) return false;
      const last = this.#db.value<number>(
        `SELECT max(sequence) FROM events WHERE run = ${KEY}`,
        id,
      );
      return first.sequence === (last ?? 0) + 1;
    });
  }

  #store(rootId: string, { runs, blobs = new Map(), plan }: Batch): true {
    const db = this.#db;
    if (plan) {
      db.query(
        "INSERT OR IGNORE INTO plans VALUES (?, ?)",
        plan.hash,
        JSON.stringify(plan.identity),
      );
    }
    for (const { id, rows, summary } of runs) {
      if (summary) storeSummary(db, rootId, id, summary);
      for (const { sequence, type, at, active_ms, data } of rows) {
        const insert = `INSERT INTO events VALUES (${KEY}, ?2, ?3, ?4, ?5, ?6)`;
        db.query(insert, id, sequence, type, at, active_ms, data);
      }
    }
    for (const [hash, content] of blobs) {
      db.query("INSERT OR IGNORE INTO blobs VALUES (?, ?)", hash, content);
      db.query(`INSERT OR IGNORE INTO blob_uses VALUES (${KEY}, ?2)`, rootId, hash);
    }
    return true;
  }
}
