import type { DatabaseSync, SQLInputValue, StatementSync } from "node:sqlite";
import { explain } from "../../base/explain.ts";
import { openDatabase, transaction } from "../../base/sqlite.ts";
import { stateDirError } from "../../config/state_dir.ts";
import { JOURNAL_FORMAT } from "./format.ts";

/** The journal's database, whose errors name its file. */
export class Connection {
  readonly #db: DatabaseSync;
  readonly #statements = new Map<string, StatementSync>();

  constructor(readonly path: string) {
    try {
      // SQLite gives its -wal and -shm files the mode of the database.
      Deno.openSync(path, { createNew: true, write: true, mode: 0o600 }).close();
    } catch (error) {
      if (!(error instanceof Deno.errors.AlreadyExists)) throw stateDirError(error);
    }
    this.#db = openDatabase(path, JOURNAL_FORMAT);
  }

  /** Runs one statement and gives its rows. */
  query<Row>(sql: string, ...values: SQLInputValue[]): Row[] {
    try {
      if (!this.#statements.has(sql)) this.#statements.set(sql, this.#db.prepare(sql));
      return this.#statements.get(sql)!.all(...values) as Row[];
    } catch (error) {
      throw explain(error, this.path);
    }
  }

  /** The first column of the first row. */
  value<T>(sql: string, ...values: SQLInputValue[]): T | undefined {
    const [row] = this.query<Record<string, T | null>>(sql, ...values);
    return row && (Object.values(row)[0] ?? undefined);
  }

  /** Runs `body` as one durable commit, with every other writer kept out. */
  write<T>(body: () => T): T {
    try {
      return transaction(this.#db, body);
    } catch (error) {
      throw explain(error, this.path);
    }
  }

  /** Runs `body` on the database as it is now, holding up no writer. */
  snapshot<T>(body: () => T): T {
    if (this.#db.isTransaction) return body();
    this.#db.exec("BEGIN");
    try {
      return body();
    } finally {
      if (this.#db.isTransaction) this.#db.exec("ROLLBACK");
    }
  }

  close(): void {
    this.#db.close();
  }
}
