// The journal in one SQLite file, with an OS lock for each tree's owner. It answers at once, but
// for the commits that runs share when they work side by side.
import { join } from "node:path";
import type { DatabaseSync, StatementSync } from "node:sqlite";
import type { Awaitable } from "../../base/async.ts";
import { explain } from "../../base/explain.ts";
import { statIfPresent } from "../../base/files.ts";
import { openDatabase, transaction } from "../../base/sqlite.ts";
import { makePrivateDir, stateDirError } from "../../config/state_dir.ts";
import type { Batch, Lease } from "../journal.ts";
import { discardLock, isLocked, tryLock, unlock } from "../locks.ts";
import { batchStatements, blobOf, conflicts, rowsAfter } from "../sql/events.ts";
import type { Queries, Statement, Store, Value } from "../sql/store.ts";
import { JOURNAL_FORMAT, SQLITE } from "./format.ts";
import { GroupCommit } from "./group_commit.ts";

export const JOURNAL_FILE = "runs.sqlite";

/** Its errors name its file. */
export class SqliteStore implements Store {
  readonly dialect = SQLITE;
  readonly #folder: string;
  readonly #path: string;
  readonly #db: DatabaseSync;
  readonly #statements = new Map<string, StatementSync>();
  readonly #group = new GroupCommit((body) => this.#commit(body));
  #leases = 0;

  /** Opens the journal in `folder`, creating it if need be. */
  constructor(folder: string) {
    makePrivateDir(folder);
    this.#folder = folder;
    this.#path = join(folder, JOURNAL_FILE);
    try {
      // SQLite gives its -wal and -shm files the mode of the database.
      Deno.openSync(this.#path, { createNew: true, write: true, mode: 0o600 }).close();
    } catch (error) {
      if (!(error instanceof Deno.errors.AlreadyExists)) throw stateDirError(error);
    }
    this.#db = openDatabase(this.#path, JOURNAL_FORMAT);
  }

  [Symbol.asyncDispose](): Promise<void> {
    this.#group.flush();
    return Promise.resolve(this.#db.close());
  }

  query<Row>(sql: string, ...values: Value[]): Row[] {
    try {
      if (!this.#statements.has(sql)) this.#statements.set(sql, this.#db.prepare(sql));
      return this.#statements.get(sql)!.all(...values) as Row[];
    } catch (error) {
      throw explain(error, this.#path);
    }
  }

  write<T>(_rootId: string | undefined, body: (db: Queries) => T): T {
    return this.#commit(() => body(this));
  }

  update(...statement: Statement): Awaitable<unknown> {
    const body = () => this.query(...statement);
    return this.#leases ? this.#group.add(body) : body();
  }

  snapshot<T>(body: (db: Queries) => T): T {
    this.#db.exec("BEGIN");
    try {
      return body(this);
    } finally {
      if (this.#db.isTransaction) this.#db.exec("ROLLBACK");
    }
  }

  own(rootId: string): Lease | undefined {
    const lock = tryLock(this.#folder, rootId);
    const root = () =>
      this.query<{ cancelled_by: string | null; ended: number | null }>(
        "SELECT cancelled_by, ended FROM runs WHERE id = ?",
        rootId,
      )[0];
    if (!lock) return;
    this.#leases++;
    return {
      append: (batch) => {
        const body = () => this.#append(rootId, batch);
        return this.#leases > 1 ? this.#group.add(body) : this.#commit(body);
      },
      rowsAfter: (id, sequence) => rowsAfter(this, id, sequence),
      cancelledBy: () => root()?.cancelled_by ?? undefined,
      blob: (hash) => blobOf(this, hash),
      [Symbol.asyncDispose]: () => {
        this.#leases--;
        try {
          if (root()?.ended !== null) discardLock(this.#folder, rootId);
        } catch {
          // Whatever is wrong with the database has been reported, and the file can stay.
        } finally {
          unlock(lock);
        }
        return Promise.resolve();
      },
    };
  }

  owned(rootIds: readonly string[]): string[] {
    return rootIds.filter((id) => isLocked(this.#folder, id));
  }

  size(): number {
    const sizeOf = (path: string) => statIfPresent(path)?.size ?? 0;
    return sizeOf(this.#path) + sizeOf(`${this.#path}-wal`);
  }

  reclaim(fully: boolean): void {
    this.query("PRAGMA incremental_vacuum");
    if (fully) this.query("PRAGMA wal_checkpoint(TRUNCATE)");
  }

  #commit<T>(body: () => T): T {
    try {
      return transaction(this.#db, body);
    } catch (error) {
      throw explain(error, this.#path);
    }
  }

  #append(rootId: string, batch: Batch): boolean {
    for (const [condition, ...values] of conflicts(batch)) {
      if (this.query(`SELECT 1 WHERE ${condition}`, ...values).length) return false;
    }
    for (const statement of batchStatements(SQLITE, rootId, batch)) this.query(...statement);
    return true;
  }
}
