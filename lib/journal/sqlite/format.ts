import type { StatementSync } from "node:sqlite";
import type { DatabaseFormat } from "../../base/sqlite.ts";
import type { Dialect } from "../sql/store.ts";
import { summariseAll } from "./upgrade.ts";

export const SQLITE: Dialect = {
  nextKey: "(SELECT coalesce(max(key), 0) + 1 FROM runs)",
  position: "instr",
  planHash: "data ->> 'plan'",
  passed: "verdict ->> 'passed'",
  lastChange: "SELECT rowid || '@' || at AS tag FROM events ORDER BY rowid DESC LIMIT 1",
};

/**
 * `runs.sqlite`. Events are the record; the other columns exist to find runs quickly.
 * postgres/schema.ts has the same tables, with their columns in the same order.
 */
export const JOURNAL_FORMAT: DatabaseFormat = {
  label: "journal",
  applicationId: 0x63747872, // "ctxr"
  synchronous: "FULL",
  // Syncing a file that grows costs more than syncing one that is written over.
  logPages: 250,
  // Lets `prune` give pages back without rewriting the file.
  beforeCreate: "PRAGMA auto_vacuum = INCREMENTAL",
  relocateHint: "move it away, or set CTX_STATE_DIR to another folder",
  rebuild(db) {
    const prepared = new Map<string, StatementSync>();
    summariseAll({
      dialect: SQLITE,
      query: (sql, ...values) =>
        prepared.getOrInsertComputed(sql, () => db.prepare(sql)).all(...values) as never[],
    });
  },
  migrations: [
    `
    CREATE TABLE runs (
      key INTEGER PRIMARY KEY,
      id TEXT NOT NULL UNIQUE,
      root INTEGER NOT NULL,      -- the key of its tree's root, which may be its own
      agent TEXT NOT NULL,
      run_key TEXT,
      status TEXT NOT NULL,       -- as of the last event; a 'running' run may have lost its owner
      record TEXT,                -- the run's record, kept once it can no longer change
      cancelled_by TEXT           -- a request that the owner, or the next one, carries out
    ) STRICT;
    CREATE INDEX runs_by_tree ON runs (root DESC, key);
    CREATE INDEX runs_unfinished ON runs (root) WHERE record IS NULL;
    CREATE UNIQUE INDEX runs_by_run_key ON runs (run_key) WHERE run_key IS NOT NULL;

    CREATE TABLE events (
      run INTEGER NOT NULL,
      sequence INTEGER NOT NULL,
      type TEXT NOT NULL,
      at INTEGER NOT NULL,        -- Unix milliseconds
      active_ms INTEGER NOT NULL,
      data TEXT NOT NULL,         -- JSON: the event's other fields
      PRIMARY KEY (run, sequence)
    ) STRICT;

    -- An event's output when it is over 64 KiB; the event then holds a reference.
    CREATE TABLE artifacts (
      run INTEGER NOT NULL,
      sequence INTEGER NOT NULL,
      content BLOB NOT NULL,
      PRIMARY KEY (run, sequence)
    ) STRICT;

    -- Plan identities, with each binding's snapshot, shared by all the runs that had them.
    CREATE TABLE plans (hash TEXT PRIMARY KEY, identity TEXT NOT NULL) STRICT;
  `,
    `
    -- A long output moves into its event.
    UPDATE events
      SET data = json_set(json_remove(data, '$.artifact'), '$.output', CAST(content AS TEXT))
      FROM artifacts WHERE artifacts.run = events.run AND artifacts.sequence = events.sequence;
    DROP TABLE artifacts;

    -- A record is now kept whenever its run is not running, so this tells those that have ended.
    ALTER TABLE runs ADD COLUMN ended INTEGER;  -- Unix milliseconds
    UPDATE runs SET ended = (SELECT at FROM events WHERE run = key ORDER BY sequence DESC LIMIT 1)
      WHERE record IS NOT NULL;
    ALTER TABLE runs ADD COLUMN continues TEXT;  -- the id of the run that it goes on from
    UPDATE runs SET record = json_insert(record, '$.continues', NULL) WHERE record IS NOT NULL;
    CREATE INDEX runs_continuing ON runs (root) WHERE continues IS NOT NULL;
    DROP INDEX runs_unfinished;
    CREATE INDEX runs_unfinished ON runs (root) WHERE ended IS NULL;
    CREATE INDEX runs_running ON runs (root) WHERE record IS NULL;

    -- Files and images, under the SHA-256 of their bytes and in the form of journal/blobs.ts.
    -- A row holds the part from \`start\` on of a blob of \`size\` bytes.
    CREATE TABLE blobs (
      hash TEXT NOT NULL,
      start INTEGER NOT NULL,
      size INTEGER NOT NULL,
      content BLOB NOT NULL,
      PRIMARY KEY (hash, start)
    ) STRICT;
    CREATE TABLE blob_uses (
      root INTEGER NOT NULL,
      hash TEXT NOT NULL,
      PRIMARY KEY (root, hash)
    ) STRICT, WITHOUT ROWID;

    -- Apart from the records, so that a search or a sum reads only what it needs.
    CREATE TABLE listings (
      run INTEGER PRIMARY KEY,
      model TEXT NOT NULL,
      started INTEGER NOT NULL,   -- Unix milliseconds
      batch TEXT,
      verdict TEXT,               -- JSON
      text TEXT NOT NULL          -- the input and the answer, in the form of journal/listing.ts
    ) STRICT;
    CREATE INDEX listings_by_batch ON listings (batch) WHERE batch IS NOT NULL;
    CREATE TABLE spending (
      run INTEGER NOT NULL,
      part INTEGER NOT NULL,
      agent TEXT NOT NULL,
      model TEXT NOT NULL,
      at INTEGER NOT NULL,        -- Unix milliseconds
      runs INTEGER NOT NULL,
      turns INTEGER NOT NULL,
      unpriced_turns INTEGER NOT NULL,
      input REAL NOT NULL,        -- tokens, as are the next three
      cached REAL NOT NULL,
      written REAL NOT NULL,
      output REAL NOT NULL,
      cost REAL,
      PRIMARY KEY (run, part)
    ) STRICT, WITHOUT ROWID;
  `,
  ],
};
