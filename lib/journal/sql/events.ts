// Reading a run's rows, and the statements that store a batch.
import { type Awaitable, got, type Steps, stepwise } from "../../base/async.ts";
import type { RunEvent } from "../../core/events.ts";
import type { Batch, EventRow, KeepOutput } from "../journal.ts";
import { eventReader } from "../rows.ts";
import { type Dialect, KEY, type Queries, type Statement } from "./store.ts";
import { summaryStatements } from "./summaries.ts";

/** How much of a run's rows is in memory at a time, when its outputs are not kept. */
const PAGE_BYTES = 500_000;
/** A database and its client each copy a value several times, so a blob is stored in parts. */
const PART_BYTES = 262_144;

/** A run's rows after the sequence `after`, up to `last`. */
export function rowsAfter(
  db: Queries,
  id: string,
  after: number,
  last = 2 ** 31 - 1,
): Awaitable<EventRow[]> {
  return db.query(
    `SELECT sequence, type, at, active_ms, data FROM events
      WHERE run = ${KEY} AND sequence > ?2 AND sequence <= ?3 ORDER BY sequence`,
    ...[id, after, last],
  );
}

/** The last sequence of each full page of a run's rows. */
function* pageEnds(db: Queries, id: string): Steps<number[]> {
  const rows = yield* got(db.query<{ sequence: number; size: number }>(
    `SELECT sequence, octet_length(data) AS size FROM events WHERE run = ${KEY} ORDER BY sequence`,
    id,
  ));
  let filled = 0;
  return rows.flatMap(({ sequence, size }) => {
    if ((filled += size) < PAGE_BYTES) return [];
    filled = 0;
    return sequence;
  });
}

/** All of a run's events. It may take several queries, so `db` has to be a transaction. */
export function* readEvents(db: Queries, id: string, keep?: KeepOutput): Steps<RunEvent[]> {
  const eventOf = eventReader(keep);
  const events: RunEvent[] = [];
  for (const last of [...keep ? yield* pageEnds(db, id) : [], undefined]) {
    const rows = yield* got(rowsAfter(db, id, events.at(-1)?.sequence ?? 0, last));
    for (const row of rows) events.push(eventOf(row));
  }
  return events;
}

function* readBlob(db: Queries, hash: string): Steps<Uint8Array | undefined> {
  let whole: Uint8Array | undefined;
  for (let start = 0; start < (whole?.length ?? 1);) {
    const [part] = yield* got(db.query<{ size: number; content: Uint8Array }>(
      "SELECT size, content FROM blobs WHERE hash = ?1 AND start = ?2",
      ...[hash, start],
    ));
    if (!part || part.content.length === part.size) return part?.content;
    // It was pruned, and stored anew, between two of these queries.
    if ((whole ??= new Uint8Array(part.size)).length !== part.size) return;
    whole.set(part.content, start);
    start += part.content.length;
  }
  return whole;
}

export function blobOf(db: Queries, hash: string): Awaitable<Uint8Array | undefined> {
  return stepwise(readBlob(db, hash));
}

/** A blob that is there under other secrets has another size, and must get none of these parts. */
function* blobStatements(hash: string, bytes: Uint8Array): Generator<Statement> {
  const [first, later] = [
    "INSERT INTO blobs VALUES (?1, ?2, ?3, ?4) ON CONFLICT DO NOTHING",
    `INSERT INTO blobs SELECT hash, ?2, size, ?4 FROM blobs
      WHERE hash = ?1 AND start = 0 AND size = ?3 ON CONFLICT DO NOTHING`,
  ];
  for (let start = 0; start === 0 || start < bytes.length; start += PART_BYTES) {
    const part = bytes.subarray(start, start + PART_BYTES);
    yield [start ? later : first, hash, start, bytes.length, part];
  }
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
    yield* blobStatements(hash, blobs.get(hash)!);
    yield [`INSERT INTO blob_uses VALUES (${KEY}, ?2) ON CONFLICT DO NOTHING`, rootId, hash];
  }
}
