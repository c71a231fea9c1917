import type { DatabaseSync } from "node:sqlite";
import type { Chunk } from "./chunking.ts";
import { rows } from "./open_index.ts";
import { isoTime } from "./time.ts";
import type { Document } from "./types.ts";

/** A row of the `documents` table. Times are Unix seconds, and `metadata` is JSON. */
export interface DocumentRow {
  doc: number;
  id: string;
  source: string;
  source_id: string;
  /** What the connector said would change with the content; null when it cannot tell. */
  version: string | null;
  /** A fingerprint of the settings that it was indexed under. */
  recipe: string;
  title: string;
  source_url: string | null;
  author: string | null;
  created_at: number;
  updated_at: number;
  content_type: string;
  metadata: string;
}

/** A row of the `chunks` table. */
export interface ChunkRow extends Chunk {
  chunk: number;
  doc: number;
}

export function findDocument(db: DatabaseSync, id: string): DocumentRow | undefined {
  return rows<DocumentRow>(db, "SELECT * FROM documents WHERE id = ?", id.trim().toLowerCase())[0];
}

export function chunksOf(db: DatabaseSync, doc: number): ChunkRow[] {
  return rows(db, "SELECT * FROM chunks WHERE doc = ? ORDER BY chunk", doc);
}

/** The texts of a document's chunks that start at a line: several, if that line is very long. */
export function chunkTextsAt(db: DatabaseSync, id: string, line: number): string[] {
  const query =
    "SELECT text FROM chunks JOIN documents USING (doc) WHERE id = ? AND start_line = ? LIMIT 50";
  return rows<Chunk>(db, query, id, line).map(({ text }) => text);
}

/** The text that `chunks` were cut from. */
export function bodyOf(chunks: readonly Pick<Chunk, "text" | "overlap">[]): string {
  return chunks.map(({ text, overlap }) => text.slice(overlap)).join("");
}

/** The whole document of a row. */
export function loadDocument(db: DatabaseSync, row: DocumentRow): Document {
  const { id, source, source_id, source_url, title, author, content_type } = row;
  const chunks = chunksOf(db, row.doc);
  return {
    ...{ id, source, source_id, source_url, title, author },
    created_at: isoTime(row.created_at),
    updated_at: isoTime(row.updated_at),
    content_type,
    body: bodyOf(chunks),
    metadata: JSON.parse(row.metadata),
    chunks: chunks.map(({ text, start_line, end_line }, index) => (
      { index, text, start_line, end_line }
    )),
  };
}
