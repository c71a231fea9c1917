import type { DatabaseFormat } from "../base/sqlite.ts";

/**
 * A document's text is stored once, as its chunks: each starts with `overlap` UTF-16 units repeated
 * from the one before, and the rest of them tile the body exactly. The FTS table holds no text.
 *
 * A vector belongs to a text (by `hash`), not to a chunk, so it outlives edits elsewhere in its file
 * and renames. Its row never changes and its id is never reused, which the sidecar relies on.
 */
const FORMAT_1 = `
  CREATE TABLE sources (name TEXT PRIMARY KEY, synced_at INTEGER, error TEXT) WITHOUT ROWID;
  CREATE TABLE documents (
    doc INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    source TEXT NOT NULL,
    source_id TEXT NOT NULL,
    version TEXT,
    recipe TEXT NOT NULL,
    title TEXT NOT NULL,
    source_url TEXT,
    author TEXT,
    created_at INTEGER NOT NULL,
    updated_at INTEGER NOT NULL,
    content_type TEXT NOT NULL,
    metadata TEXT NOT NULL
  );
  CREATE INDEX documents_by_source ON documents (source, updated_at);
  CREATE TABLE skipped (
    source TEXT NOT NULL,
    source_id TEXT NOT NULL,
    version TEXT,
    recipe TEXT NOT NULL,
    reason TEXT NOT NULL,
    PRIMARY KEY (source, source_id)
  ) WITHOUT ROWID;
  CREATE TABLE chunks (
    chunk INTEGER PRIMARY KEY AUTOINCREMENT,
    doc INTEGER NOT NULL,
    start_line INTEGER NOT NULL,
    end_line INTEGER NOT NULL,
    overlap INTEGER NOT NULL,
    text TEXT NOT NULL
  );
  CREATE INDEX chunks_by_doc ON chunks (doc);
  CREATE VIRTUAL TABLE chunk_words USING fts5 (
    title, path, text, parts, content = '', contentless_delete = 1,
    tokenize = "porter unicode61 remove_diacritics 2 categories 'L* N* Co M*'"
  );
  INSERT INTO chunk_words (chunk_words, rank) VALUES ('hashsize', 33554432);
  INSERT INTO chunk_words (chunk_words, rank) VALUES ('automerge', 8);
  CREATE TABLE vector_space (id TEXT NOT NULL, model TEXT NOT NULL, dims INTEGER NOT NULL);
  CREATE TABLE vectors (
    vector INTEGER PRIMARY KEY AUTOINCREMENT,
    hash BLOB NOT NULL UNIQUE,
    data BLOB NOT NULL
  );
  CREATE TABLE chunk_vectors (chunk INTEGER PRIMARY KEY, vector INTEGER NOT NULL);
  CREATE INDEX chunks_by_vector ON chunk_vectors (vector);
`;

/**
 * From format 2 on, a chunk's `parts` also hold its marks (keyword/marks.ts). The chunks up to
 * `unmarked.up_to` are older, and a sync adds theirs (upgrade.ts). Searching needs neither addition.
 */
const FORMAT_2 = `
  CREATE TABLE unmarked (up_to INTEGER NOT NULL);
  INSERT INTO unmarked SELECT coalesce(max(chunk), 0) FROM chunks;
  CREATE INDEX documents_by_path ON documents (source, source_id);
`;

/** The index database. */
export const INDEX_FORMAT: DatabaseFormat = {
  label: "index",
  applicationId: 0x63747869, // "ctxi"
  migrations: [FORMAT_1, FORMAT_2],
  readableFrom: 1,
  // A power cut can lose the last batch, which the next sync redoes; it cannot damage the file.
  synchronous: "NORMAL",
  // Chunks of about 3 KB would leave a third of each 4 KB page empty.
  beforeCreate: "PRAGMA page_size = 16384",
  relocateHint: "set [db] path in .ctx/config.toml to another file",
};
