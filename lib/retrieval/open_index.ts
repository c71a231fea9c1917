import type { DatabaseSync, SQLInputValue } from "node:sqlite";
import { CtxError } from "../base/errors.ts";
import { statIfPresent } from "../base/files.ts";
import { openDatabaseImage, openDatabaseReadOnly } from "../base/sqlite.ts";
import { INDEX_FORMAT } from "./schema.ts";

/** Opens the index with read permission alone; undefined when there is none yet. */
export function readIndexIfPresent(path: string): DatabaseSync | undefined {
  if (!statIfPresent(path)) return;
  try {
    return openDatabaseReadOnly(path, INDEX_FORMAT);
  } catch (error) {
    const isReadOnly = (error as CtxError).code === "not_writable";
    if (!isReadOnly || statIfPresent(`${path}-wal`)?.size) throw error;
    return openDatabaseImage(path, INDEX_FORMAT);
  }
}

/** Opens the index with read permission alone. */
export function readIndex(path: string): DatabaseSync {
  const db = readIndexIfPresent(path);
  if (db) return db;
  throw new CtxError("no_index", `there is no index at ${path} yet`, {
    hint: "run `ctx sync` to index the configured sources",
  });
}

/** Changes when the index is deleted and made anew; undefined while there is none. */
export function indexIdentity(path: string): string | undefined {
  const info = statIfPresent(path);
  return info && `${info.ino} ${info.birthtime?.getTime()}`;
}

/** Runs `body` on one snapshot of the index, whatever a sync commits meanwhile. */
export function inSnapshot<T>(db: DatabaseSync, body: () => T): T {
  db.exec("BEGIN");
  try {
    return body();
  } finally {
    if (db.isTransaction) db.exec("ROLLBACK");
  }
}

/** The rows of a query, in the shape that its columns are known to have. */
export function rows<Row>(db: DatabaseSync, sql: string, ...values: SQLInputValue[]): Row[] {
  return db.prepare(sql).all(...values) as Row[];
}

/** The first column of a query's first row, as a number; 0 when it is null or missing. */
export function scalar(db: DatabaseSync, sql: string, ...values: SQLInputValue[]): number {
  return Number(Object.values(db.prepare(sql).get(...values) ?? {})[0] ?? 0);
}

/** Prepares a query whose rows come as arrays, which is quicker when there are thousands. */
export function arrayQuery<Row extends unknown[]>(
  db: DatabaseSync,
  sql: string,
): (...values: SQLInputValue[]) => Row[] {
  const statement = db.prepare(sql);
  // Deno has this method, and its type definitions do not.
  (statement as unknown as { setReturnArrays(on: boolean): void }).setReturnArrays(true);
  return (...values) => statement.all(...values) as unknown as Row[];
}
