// The journal in PostgreSQL, which many machines share. Only a process that uses it loads it.
import type { Awaitable } from "../../base/async.ts";
import { journalServer } from "../../config/journal_url.ts";
import type { Lease } from "../journal.ts";
import type { Queries, Statement, Store } from "../sql/store.ts";
import { Connection } from "./connection.ts";
import { ownedOf, PostgresLease } from "./lease.ts";
import { POSTGRES } from "./schema.ts";

const TABLES = ["runs", "events", "plans", "blobs", "blob_uses", "listings", "spending"];

export class PostgresStore implements Store {
  readonly dialect = POSTGRES;
  readonly #db: Connection;
  readonly #folder: string;

  private constructor(db: Connection, folder: string) {
    this.#db = db;
    this.#folder = folder;
  }

  /** Creates the workspace's tables if need be. `folder` is its own in this machine's state. */
  static async open(url: string, workspaceId: string, folder: string): Promise<Store> {
    const db = new Connection(journalServer(url), workspaceId);
    await db.migrate();
    return new PostgresStore(db, folder);
  }

  /** The connections belong to the process. */
  async [Symbol.asyncDispose](): Promise<void> {}

  query<Row>(...statement: Statement): Promise<Row[]> {
    return this.#db.query(...statement);
  }

  snapshot<T>(body: (db: Queries) => Awaitable<T>): Promise<T> {
    const mode = "isolation level repeatable read read only";
    return this.#db.retried(() => this.#db.transaction(mode, body));
  }

  async write<T>(rootId: string | undefined, body: (db: Queries) => Awaitable<T>): Promise<T> {
    const token = crypto.randomUUID();
    let outcome: T;
    await this.#db.retried(() =>
      this.#db.transaction("isolation level read committed", async (db) => {
        await db.query("SELECT @.enter(?1)", rootId ?? null);
        const receipt = "INSERT INTO receipts VALUES (?1) ON CONFLICT DO NOTHING RETURNING 1";
        // If it is there, the last attempt was stored, and only its answer was lost.
        if ((await db.query(receipt, token)).length) outcome = await body(db);
      })
    );
    return outcome!;
  }

  own(rootId: string): Promise<Lease | undefined> {
    return PostgresLease.take(this.#db, this.#folder, rootId);
  }

  owned(rootIds: readonly string[], db: Queries = this.#db): Promise<string[]> {
    return ownedOf(db, this.#folder, rootIds);
  }

  async size(): Promise<number> {
    const sizes = TABLES.map((table) => `pg_total_relation_size('@.${table}')`).join(" + ");
    return (await this.query<{ bytes: number }>(`SELECT ${sizes} AS bytes`))[0]!.bytes;
  }

  /** The server keeps most of the space, for later runs. */
  async reclaim(fully: boolean): Promise<void> {
    if (!fully) return;
    await this.query("DELETE FROM receipts WHERE at < now() - interval '1 day'");
    await this.query("DELETE FROM owners WHERE expires < now() - interval '1 day'");
    await this.query(`VACUUM ${TABLES.map((table) => `@.${table}`)}`);
  }
}
