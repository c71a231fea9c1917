// Reading a run's rows, and the statements that store a batch.
import { andThen, type Awaitable } from "../../base/async.ts";
import type { Batch, EventRow } from "../journal.ts";
import { type Dialect, KEY, type Queries, type Statement } from "./store.ts";
import { summaryStatements } from "./summaries.ts";

export function rowsAfter(db: Queries, id: string, sequence: number): Awaitable<EventRow[]> {
  return db.query(
    `SELECT sequence, type, at, active_ms, data FROM events
      WHERE run = ${KEY} AND sequence > ?2 ORDER BY sequence`,
    ...[id, sequence],
  );
}

export function blobOf(db: Queries, hash: string): Awaitable<Uint8Array | undefined> {
  const rows = db.query<{ content: Uint8Array }>("SELECT content FROM blobs WHERE hash = ?1", hash);
  return andThen(rows, ([row]) => row?.content);
}

/** The conditions under which a batch is refused: a gap or an overlap in a run, or a taken run key. */
export function conflicts({ runs }: Batch): Statement[] {
  return runs.flatMap(({ id, rows: [first], summary }): Statement[] => {
    if (!first) return [];
    const last = `(SELECT coalesce(max(sequence), 0) FROM events WHERE run = ${KEY})`;
    const misplaced: Statement = [`${last} != ?2`, id, first.sequence - 1];
    if (first.sequence !== 1 || summary?.runKey === undefined) return [misplaced];
    return [misplaced, ["EXISTS (SELECT 1 FROM runs WHERE run_key = ?1)", summary.runKey]];
  });
}

/** What stores a batch. None of it needs an answer, so it can all be sent at once. */
export function* batchStatements(
  dialect: Dialect,
  rootId: string,
  { runs, blobs = new Map(), plan }: Batch,
): Generator<Statement> {
  const once = "VALUES (?1, ?2) ON CONFLICT DO NOTHING";
  if (plan) yield [`INSERT INTO plans ${once}`, plan.hash, JSON.stringify(plan.identity)];
  for (const { id, rows, summary } of runs) {
    if (summary) yield* summaryStatements(dialect, rootId, id, summary);
    for (const { sequence, type, at, active_ms, data } of rows) {
      const insert = `INSERT INTO events VALUES (${KEY}, ?2, ?3, ?4, ?5, ?6)`;
      yield [insert, id, sequence, type, at, active_ms, data];
    }
  }
  // In one order, so that two writers of the same blobs never wait for each other in a circle.
  for (const hash of [...blobs.keys()].sort()) {
    yield [`INSERT INTO blobs ${once}`, hash, blobs.get(hash)!];
    yield [`INSERT INTO blob_uses VALUES (${KEY}, ?2) ON CONFLICT DO NOTHING`, rootId, hash];
  }
}
