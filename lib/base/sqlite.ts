import { dirname } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { sleepSync } from "./async.ts";
import { CtxError } from "./errors.ts";
import { explain, sqliteCode } from "./explain.ts";
import { makePrivate } from "./files.ts";

/** One kind of ctx database. */
export interface DatabaseFormat {
  /** "index" or "journal", for messages. */
  label: string;
  /** Stored in the header, to tell our files from other programs'. */
  applicationId: number;
  /** Step N takes version N to N + 1. A released step never changes. */
  migrations: readonly string[];
  /** Makes anew what is derived from the stored data, in the transaction of a migration. */
  rebuild?(db: DatabaseSync): void;
  /** The oldest version that a reader can use without migrating it; by default only the newest. */
  readableFrom?: number;
  synchronous: "FULL" | "NORMAL";
  /** How many pages the log takes before it is used again from its start; by default 1,000. */
  logPages?: number;
  /** Statements that only work on an empty file, such as `PRAGMA auto_vacuum`. */
  beforeCreate?: string;
  /** How to choose another path when this one holds another program's file. */
  relocateHint: string;
}

const BUSY = 5;
const NOT_A_DATABASE = 26;
const BUSY_TIMEOUT_MS = 30_000;

/** Runs `body` in a write transaction, which is rolled back if it throws. */
export function transaction<T>(db: DatabaseSync, body: () => T): T {
  if (db.isTransaction) return body();
  db.exec("BEGIN IMMEDIATE");
  try {
    const result = body();
    db.exec("COMMIT");
    return result;
  } catch (error) {
    if (db.isTransaction) db.exec("ROLLBACK");
    throw error;
  }
}

/** The file's format version, 0 when empty. Refuses a foreign or newer file before any write. */
function checkedVersion(db: DatabaseSync, path: string, format: DatabaseFormat): number {
  const foreign = (why: string) =>
    new CtxError("foreign_database", `${path} is not a ctx ${format.label} (${why})`, {
      hint: `it was left untouched; ${format.relocateHint}`,
    });
  let header;
  try {
    header = db.prepare(`SELECT application_id AS id, user_version AS version,
      (SELECT count(*) FROM sqlite_schema) AS objects
      FROM pragma_application_id, pragma_user_version`).get() as Record<string, number>;
  } catch (error) {
    throw sqliteCode(error) === NOT_A_DATABASE ? foreign("damaged, or no database") : error;
  }
  const { id, version = 0, objects } = header;
  if (id === 0 && version === 0 && objects === 0) return 0;
  if (id !== format.applicationId) throw foreign("another program wrote it");
  if (version > format.migrations.length) {
    throw new CtxError(
      "newer_format",
      `${path} has ${format.label} format ${version}, from a newer ctx; this one reads up to ${format.migrations.length}`,
      { hint: "upgrade ctx; the file was left untouched" },
    );
  }
  return version;
}

function isReadable(db: DatabaseSync, path: string, format: DatabaseFormat): boolean {
  return checkedVersion(db, path, format) >= (format.readableFrom ?? format.migrations.length);
}

/** Switching to WAL ignores the busy timeout, so first runs that race have to retry it. */
function enableWal(db: DatabaseSync): void {
  const deadline = Date.now() + BUSY_TIMEOUT_MS;
  while (true) {
    try {
      return db.exec("PRAGMA journal_mode = WAL");
    } catch (error) {
      if (sqliteCode(error) !== BUSY || Date.now() > deadline) throw error;
      sleepSync(5 + Math.random() * 20);
    }
  }
}

function migrate(db: DatabaseSync, path: string, format: DatabaseFormat): void {
  if (format.beforeCreate) db.exec(format.beforeCreate);
  enableWal(db);
  transaction(db, () => {
    // Read again under the write lock: another process may have got here first.
    const steps = format.migrations.slice(checkedVersion(db, path, format));
    for (const step of steps) db.exec(step);
    if (steps.length) format.rebuild?.(db);
    db.exec(`PRAGMA application_id = ${format.applicationId};
      PRAGMA user_version = ${format.migrations.length}`);
  });
}

/** SQLite gives its `-wal` and `-shm` files the mode of the database. */
function createPrivate(path: string): void {
  Deno.mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  try {
    // Never open one that exists: closing it would drop this process's locks on it.
    Deno.openSync(path, { write: true, createNew: true, mode: 0o600 }).close();
  } catch (error) {
    if (!(error instanceof Deno.errors.AlreadyExists)) throw error;
  }
}

function connect<T>(path: string, readOnly: boolean, setUp: (db: DatabaseSync) => T): T {
  let db: DatabaseSync | undefined;
  try {
    if (!readOnly) createPrivate(path);
    db = new DatabaseSync(path, { readOnly });
    db.exec(`PRAGMA busy_timeout = ${BUSY_TIMEOUT_MS}`);
    return setUp(db);
  } catch (error) {
    db?.close();
    throw explain(error, path);
  }
}

/**
 * Opens a database for writing, creating or migrating it as needed.
 * It is for its owner alone, and what is deleted from it is overwritten.
 */
export function openDatabase(path: string, format: DatabaseFormat): DatabaseSync {
  return connect(path, false, (db) => {
    const version = checkedVersion(db, path, format);
    for (const suffix of ["", "-wal", "-shm"]) makePrivate(path + suffix);
    db.exec(`PRAGMA synchronous = ${format.synchronous}; PRAGMA secure_delete = ON`);
    if (format.logPages) db.exec(`PRAGMA wal_autocheckpoint = ${format.logPages}`);
    if (version < format.migrations.length) migrate(db, path, format);
    return db;
  });
}

/**
 * Opens an existing database with read permission alone. Gives undefined when the file still has
 * to be created or migrated by {@link openDatabase}.
 */
export function openDatabaseReadOnly(
  path: string,
  format: DatabaseFormat,
): DatabaseSync | undefined {
  return connect(path, true, (db) => {
    if (isReadable(db, path, format)) return db;
    db.close();
  });
}

/**
 * As {@link openDatabaseReadOnly}, on a copy in memory. SQLite reads a WAL database only where it can
 * make its `-shm` file, so this is the way into a read-only folder. The caller sees to it that there
 * is no `-wal` file with content.
 */
export function openDatabaseImage(path: string, format: DatabaseFormat): DatabaseSync | undefined {
  const db = new DatabaseSync(":memory:");
  try {
    // These two bytes of the header say WAL, which a database in memory cannot be.
    const image = Deno.readFileSync(path).fill(1, 18, 20);
    // Deno has this method, and its type definitions do not.
    (db as unknown as { deserialize(image: Uint8Array): void }).deserialize(image);
    if (isReadable(db, path, format)) return db;
    db.close();
  } catch (error) {
    db.close();
    throw explain(error, path);
  }
}
