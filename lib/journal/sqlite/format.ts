import type { DatabaseFormat } from "../../base/sqlite.ts";

/** `runs.sqlite`. Events are the record; the other columns exist to find runs quickly. */
export const JOURNAL_FORMAT: DatabaseFormat = {
  label: "journal",
  applicationId: 0x63747872, // "ctxr"
  synchronous: "FULL",
  // Lets `prune` give pages back without rewriting the file.
  beforeCreate: "PRAGMA auto_vacuum = INCREMENTAL",
  relocateHint: "move it away, or set CTX_STATE_DIR to another folder",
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
    DROP INDEX runs_unfinished;
    CREATE INDEX runs_unfinished ON runs (root) WHERE ended IS NULL;
    CREATE INDEX runs_running ON runs (root) WHERE record IS NULL;

    -- Files and images, under the SHA-256 of their bytes and in the form of journal/blobs.ts.
    CREATE TABLE blobs (hash TEXT PRIMARY KEY, content BLOB NOT NULL) STRICT;
    CREATE TABLE blob_uses (
      root INTEGER NOT NULL,
      hash TEXT NOT NULL,
      PRIMARY KEY (root, hash)
    ) STRICT, WITHOUT ROWID;
  `,
  ],
};
