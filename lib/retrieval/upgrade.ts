import type { DatabaseSync } from "node:sqlite";
import { sleep } from "../base/async.ts";
import { transaction } from "../base/sqlite.ts";
import type { ChunkRow, DocumentRow } from "./documents.ts";
import { INSERT_WORDS, wordsInserter } from "./keyword/insert.ts";
import { marksOf } from "./keyword/marks.ts";
import { rows, scalar } from "./open_index.ts";

const BATCH_CHUNKS = 1000;

type OldChunk = ChunkRow & Pick<DocumentRow, "title" | "source_id">;

function unmarkedUpTo(db: DatabaseSync): number {
  return scalar(db, "SELECT up_to FROM unmarked");
}

function markBatch(db: DatabaseSync): void {
  const batch = rows<OldChunk>(
    db,
    `SELECT chunk, start_line, text, title, source_id FROM chunks CROSS JOIN documents USING (doc)
      WHERE chunk <= ? ORDER BY chunk DESC LIMIT ${BATCH_CHUNKS}`,
    unmarkedUpTo(db),
  ).reverse();
  const marked = batch
    .map((row) => ({ ...row, marks: marksOf(row.text, row.source_id, row.start_line) }))
    .filter(({ marks }) => marks);
  const remove = db.prepare("DELETE FROM chunk_words WHERE rowid = ?");
  const insert = db.prepare(INSERT_WORDS);
  for (const { chunk } of marked) remove.run(chunk);
  for (const { chunk, text, marks, title, source_id } of marked) {
    wordsInserter(insert, title, source_id)(chunk, text, marks);
  }
  db.prepare("UPDATE unmarked SET up_to = ?").run((batch[0]?.chunk ?? 1) - 1);
}

/**
 * Gives the chunks that format 1 stored their marks. It works from the stored text, so it needs no
 * source, and chunks keep their ids and so their vectors. An interrupted upgrade goes on next time.
 */
export async function markOldChunks(db: DatabaseSync, signal?: AbortSignal): Promise<void> {
  while (unmarkedUpTo(db) > 0) {
    transaction(db, () => markBatch(db));
    await sleep(0, signal);
  }
}
