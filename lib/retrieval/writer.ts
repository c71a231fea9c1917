import type { DatabaseSync, StatementSync } from "node:sqlite";
import { transaction } from "../base/sqlite.ts";
import type { ChunkRow, DocumentRow } from "./documents.ts";
import { erase } from "./erase.ts";
import type { Ingested, Unusable } from "./ingest.ts";
import { INSERT_WORDS, wordsInserter } from "./keyword/insert.ts";
import { marksOf } from "./keyword/marks.ts";

/** What storing a document comes to. */
export type Change = "added" | "updated" | "unchanged";

/** The only code that changes documents. Each method is one transaction. */
export class IndexWriter {
  readonly #db: DatabaseSync;
  readonly #statements = new Map<string, StatementSync>();
  /** The chunks that the open transaction has deleted. */
  readonly #dropped: number[] = [];

  constructor(db: DatabaseSync) {
    this.#db = db;
  }

  /** What storing `document` would come to. */
  compare(document: Ingested): Change {
    return this.#compare(document, this.#find(document.id));
  }

  /** Stores a batch. With `rewrite`, even a document whose text is the same is indexed anew. */
  store(batch: readonly (Ingested | Unusable)[], rewrite: boolean): Change[] {
    return transaction(this.#db, () => {
      const changes: Change[] = [];
      const fresh: [number, Ingested, Map<string, number>?][] = [];
      for (const source of new Set(batch.map(({ source }) => source))) {
        this.#sql("INSERT OR IGNORE INTO sources (name) VALUES (?)").run(source);
      }
      for (const entry of batch) {
        if ("reason" in entry) {
          this.#skip(entry);
          continue;
        }
        const old = this.#find(entry.id);
        const change = this.#compare(entry, old);
        changes.push(change);
        const doc = this.#describe(entry, old, change);
        if (change === "unchanged" && !rewrite) continue;
        fresh.push([doc, entry, old && this.#vectorsByText(doc)]);
        if (old) this.#dropChunks(doc);
      }
      // All inserts come last: FTS5 writes out a segment whenever a delete comes between them.
      for (const work of fresh) this.#addChunks(...work);
      erase(this.#db, this.#dropped.splice(0), "edit");
      return changes;
    });
  }

  /** Removes items of a source, given their `source_id` and document id. */
  remove(source: string, items: readonly { source_id: string; id: string }[]): void {
    transaction(this.#db, () => {
      for (const { source_id, id } of items) {
        this.#dropDocument(id);
        this.#unskip(source, source_id);
      }
      erase(this.#db, this.#dropped.splice(0), "removal");
    });
  }

  /** Records how a sync ended. */
  finish(source: string, error: string | null): void {
    this.#sql(`INSERT INTO sources VALUES (?1, iif(?2 IS NULL, unixepoch(), NULL), ?2)
      ON CONFLICT DO UPDATE SET error = ?2, synced_at = coalesce(excluded.synced_at, synced_at)`)
      .run(source, error);
  }

  /** Removes a source and all that it holds. */
  forget(source: string): void {
    transaction(this.#db, () => {
      const documents = this.#sql("SELECT id FROM documents WHERE source = ?").all(source);
      for (const { id } of documents) this.#dropDocument(id as string);
      this.#sql("DELETE FROM skipped WHERE source = ?").run(source);
      this.#sql("DELETE FROM sources WHERE name = ?").run(source);
      erase(this.#db, this.#dropped.splice(0), "removal");
    });
  }

  #sql(text: string): StatementSync {
    let statement = this.#statements.get(text);
    if (!statement) this.#statements.set(text, statement = this.#db.prepare(text));
    return statement;
  }

  #find(id: string): DocumentRow | undefined {
    return this.#sql("SELECT * FROM documents WHERE id = ?").get(id) as DocumentRow | undefined;
  }

  #compare({ title, chunks }: Ingested, old: DocumentRow | undefined): Change {
    if (!old) return "added";
    const stored = this.#sql("SELECT overlap, text FROM chunks WHERE doc = ? ORDER BY chunk")
      .all(old.doc) as unknown as ChunkRow[];
    const same = old.title === title && stored.length === chunks.length &&
      stored.every(({ text, overlap }, i) =>
        text === chunks[i]!.text && overlap === chunks[i]!.overlap
      );
    return same ? "unchanged" : "updated";
  }

  #describe(entry: Ingested, old: DocumentRow | undefined, change: Change): number {
    const { id, source, source_id, version, recipe, title, source_url, author } = entry;
    const updated = entry.updated_at ??
      (change === "unchanged" ? old!.updated_at : Math.floor(Date.now() / 1000));
    const created = entry.created_at ?? Math.min(old?.created_at ?? updated, updated);
    this.#unskip(source, source_id);
    // Not REPLACE, which journals every page that it touches.
    if (old) this.#sql("DELETE FROM documents WHERE doc = ?").run(old.doc);
    const { lastInsertRowid } = this.#sql(
      "INSERT INTO documents VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
    ).run(
      ...[old?.doc ?? null, id, source, source_id, version, recipe, title, source_url, author],
      ...[created, updated, entry.content_type, entry.metadata],
    );
    return Number(lastInsertRowid);
  }

  /** With these, an edit leaves the rest of its file in reach of semantic search. */
  #vectorsByText(doc: number): Map<string, number> {
    const linked = this.#sql(
      "SELECT text, vector FROM chunks JOIN chunk_vectors USING (chunk) WHERE doc = ?",
    ).all(doc);
    return new Map(linked.map(({ text, vector }) => [text as string, vector as number]));
  }

  #addChunks(doc: number, document: Ingested, vectors?: Map<string, number>): void {
    const { title, source_id, chunks } = document;
    const addChunk = this.#sql("INSERT INTO chunks VALUES (NULL, ?, ?, ?, ?, ?)");
    const addWords = wordsInserter(this.#sql(INSERT_WORDS), title, source_id);
    for (const { start_line, end_line, overlap, text } of chunks) {
      const { lastInsertRowid } = addChunk.run(doc, start_line, end_line, overlap, text);
      addWords(lastInsertRowid, text, marksOf(text, source_id, start_line));
      const vector = vectors?.get(text);
      if (vector) this.#sql("INSERT INTO chunk_vectors VALUES (?, ?)").run(lastInsertRowid, vector);
    }
  }

  #skip({ id, source, source_id, version, recipe, reason, transient }: Unusable): void {
    if (!transient) this.#dropDocument(id);
    this.#sql("REPLACE INTO skipped VALUES (?, ?, ?, ?, ?)")
      .run(source, source_id, transient ? null : version, recipe, reason);
  }

  #unskip(source: string, sourceId: string): void {
    this.#sql("DELETE FROM skipped WHERE source = ? AND source_id = ?").run(source, sourceId);
  }

  #dropDocument(id: string): void {
    const old = this.#find(id);
    if (!old) return;
    this.#dropChunks(old.doc);
    this.#sql("DELETE FROM documents WHERE doc = ?").run(old.doc);
  }

  #dropChunks(doc: number): void {
    for (const { chunk } of this.#sql("SELECT chunk FROM chunks WHERE doc = ?").all(doc)) {
      this.#dropped.push(chunk as number);
      this.#sql("DELETE FROM chunk_words WHERE rowid = ?").run(chunk!);
      this.#sql("DELETE FROM chunk_vectors WHERE chunk = ?").run(chunk!);
      this.#sql("DELETE FROM chunks WHERE chunk = ?").run(chunk!);
    }
  }
}
