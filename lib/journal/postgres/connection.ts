// One workspace's schema on a PostgreSQL server: connections, retries and migration.
import postgres from "postgres";
import { type Awaitable, sleep } from "../../base/async.ts";
import { CtxError } from "../../base/errors.ts";
import { fingerprint } from "../../base/hash.ts";
import { trustSystemCertificates } from "../../base/network.ts";
import { TransientError } from "../../base/retry.ts";
import type { JournalServer } from "../../config/journal_url.ts";
import type { Queries, Statement, Value } from "../sql/store.ts";
import { codeOf, faultOf } from "./faults.ts";
import { inSchema, MIGRATIONS, POSTGRES } from "./schema.ts";

/** A server that has never answered is more likely misspelt than restarting. */
const FIRST_PATIENCE_MS = 5000;
const ONE_TRIP_BYTES = 8_000_000;
const LOCK_TIMEOUT = "55P03";

/** A frozen client keeps its locks for as long as its socket lives, so its session is ended. */
const END_STALLED = `SELECT pg_terminate_backend(pid) FROM pg_stat_activity
  WHERE application_name = 'ctx' AND datname = current_database() AND usename = current_user
    AND wait_event_type = 'Client' AND state_change < now() - ?1 * interval '1 ms'
    AND pid IN (SELECT pid FROM pg_locks WHERE locktype = 'advisory')`;

const clients = new Map<string, postgres.Sql>();

/** A process has one small pool for each server. Idle, it closes, and keeps no process alive. */
function clientOf({ url }: JournalServer): postgres.Sql {
  return clients.getOrInsertComputed(url, () => {
    if (!url.includes("sslmode=disable")) trustSystemCertificates();
    const wide = { to: 20, from: [20, 1700], parse: Number, serialize: String };
    return postgres(url, {
      max: 4,
      idle_timeout: 30,
      unref_sockets: true,
      connect_timeout: 5,
      query_timeout: 120,
      keep_alive: 10,
      backoff: 0.1,
      fetch_types: false,
      types: { wide },
      connection: { application_name: "ctx" },
      onnotice() {},
    });
  });
}

/** A text column takes no NUL. JSON has them escaped, so this meets only names and keys. */
function storable(value: Value): Value {
  return typeof value === "string" ? value.replaceAll("\0", "\ufffd") : value;
}

export class Connection implements Queries {
  readonly dialect = POSTGRES;
  readonly schema: string;
  readonly #name: string;
  readonly #client: postgres.Sql;
  readonly #texts = new Map<string, string>();
  #patienceMs: number;

  constructor(readonly server: JournalServer, readonly workspaceId: string) {
    this.schema = `ctx_${fingerprint(workspaceId)}`;
    this.#name = `${server.host}:${server.port}`;
    this.#patienceMs = Math.min(server.leaseMs, FIRST_PATIENCE_MS);
    try {
      this.#client = clientOf(server);
    } catch (error) {
      throw faultOf(error, this.#name);
    }
  }

  /** Only for a statement that can run twice. */
  query<Row>(...statement: Statement): Promise<Row[]> {
    return this.retried(() => this.once<Row>(statement));
  }

  /** One attempt, given up after `ms`. */
  async once<Row>(statement: Statement, ms?: number): Promise<Row[]> {
    const query = this.#prepared(this.#client, statement);
    return await this.#answer(ms ? query.signal(AbortSignal.timeout(ms)) : query) as Row[];
  }

  /** One attempt at one transaction: in one round trip, unless it is too large to hold at once. */
  async batch(statements: IterableIterator<Statement>): Promise<void> {
    const first: Statement[] = [];
    for (let size = 0; size < ONE_TRIP_BYTES;) {
      const next = statements.next();
      if (next.done) {
        const queries = first.map((statement) => this.#prepared(this.#client, statement));
        return void await this.#answer(this.#client.batch(queries));
      }
      const [sql, ...values] = next.value;
      // The bytes of a blob last only until the next one is taken.
      first.push([sql, ...values.map((it) => it instanceof Uint8Array ? new Uint8Array(it) : it)]);
      for (const value of values) size += typeof value === "number" ? 8 : value?.length ?? 0;
    }
    await this.transaction("isolation level read committed", async (db) => {
      while (first.length) await db.query(...first.shift()!);
      for (const statement of statements) await db.query(...statement);
    });
  }

  /** One attempt at a transaction. What `body` throws by itself is passed on as it is. */
  async transaction<T>(mode: string, body: (db: Queries) => Awaitable<T>): Promise<T> {
    let thrown: unknown;
    try {
      const [result] = await this.#client.begin(mode, async (client): Promise<[T]> => {
        const query = async <Row>(...statement: Statement) =>
          await this.#answer(this.#prepared(client, statement)) as Row[];
        try {
          return [await body({ dialect: POSTGRES, query })];
        } catch (error) {
          throw thrown = error;
        }
      });
      return result;
    } catch (error) {
      throw thrown ?? faultOf(error, this.#name);
    }
  }

  /** Tries again, for as long as a lease lasts, while the fault is one that may pass. */
  async retried<T>(attempt: () => Promise<T>, signal?: AbortSignal): Promise<T> {
    for (let tries = 0, since;; tries++) {
      try {
        return await attempt();
      } catch (error) {
        if (!(error instanceof TransientError)) throw error;
        const { leaseMs } = this.server;
        const isLocked = codeOf(error.cause) === LOCK_TIMEOUT;
        since ??= performance.now();
        if (performance.now() - since > (isLocked ? 3 * leaseMs : this.#patienceMs)) throw error;
        if (isLocked) await this.once([END_STALLED, leaseMs]).catch(() => {});
        await sleep(Math.min(25 * 2 ** tries, 1000) * (1 - Math.random() / 2), signal);
      }
    }
  }

  /** Creates the tables, or brings them up to date. Any number of processes may do so at once. */
  async migrate(): Promise<void> {
    if (await this.#version(this) === MIGRATIONS.length) return;
    await this.retried(() =>
      this.transaction("isolation level read committed", async (db) => {
        await db.query("SET LOCAL lock_timeout = '2s'");
        await db.query("SELECT pg_advisory_xact_lock(hashtextextended('@.', 0))");
        const version = await this.#version(db);
        if (version === undefined) await db.query(`CREATE SCHEMA ${this.schema}`);
        for (const migration of MIGRATIONS.slice(version)) await db.query(migration);
        await db.query("DELETE FROM @.format");
        await db.query("INSERT INTO @.format VALUES (?1, ?2)", MIGRATIONS.length, this.workspaceId);
      })
    );
  }

  /** Undefined with no schema, and 0 for an empty one, which an administrator may have made. */
  async #version(db: Queries): Promise<number | undefined> {
    const [found] = await db.query<{ encoding: string; schemas: number; tables: number }>(
      `SELECT current_setting('server_encoding') AS encoding,
        (SELECT count(*) FROM pg_namespace WHERE nspname = '${this.schema}') AS schemas,
        (SELECT count(*) FROM pg_tables WHERE schemaname = '${this.schema}') AS tables`,
    );
    const { encoding, schemas, tables } = found!;
    const refusal = (code: string, why: string, hint: string) =>
      new CtxError(code, `the journal at ${this.#name} ${why}`, { hint });
    if (encoding !== "UTF8" && encoding !== "SQL_ASCII") {
      const hint = "create the database with ENCODING 'UTF8'";
      throw refusal("journal_refused", `has the encoding ${encoding}`, hint);
    }
    if (!tables) return schemas ? 0 : undefined;
    const [format] = await db.query<{ version: number }>("SELECT version FROM @.format");
    if (format!.version <= MIGRATIONS.length) return format!.version;
    throw refusal("newer_format", "was written by a newer ctx", "upgrade ctx on this machine");
  }

  #prepared(client: Pick<postgres.Sql, "unsafe">, [sql, ...values]: Statement) {
    const text = this.#texts.getOrInsertComputed(sql, () => inSchema(this.schema, sql));
    return client.unsafe(text, values.map(storable), { prepare: true });
  }

  async #answer(query: PromiseLike<readonly unknown[]>): Promise<unknown[]> {
    try {
      const rows = [...await query];
      this.#patienceMs = this.server.leaseMs;
      return rows;
    } catch (error) {
      throw faultOf(error, this.#name);
    }
  }
}
