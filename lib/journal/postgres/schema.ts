// Each workspace has a schema of its own, with the tables of sqlite/format.ts and two more.
import type { Dialect } from "../sql/store.ts";

// PostgreSQL's JSON functions refuse a text with \u0000 anywhere in it, so patterns find the fields.
export const POSTGRES: Dialect = {
  nextKey: "nextval('@.keys')",
  position: "strpos",
  planHash: `substring(data FROM '"plan":"([^"]*)"')`,
  passed: `verdict ~ '[{,]"passed":true'`,
  // Commits land in any order, so no row is the latest. A run that is not running is rewritten with
  // each event, which gives its row a new `xmin`.
  lastChange: `SELECT sum(xmin::text::bigint) || '@' || coalesce(sum(CASE WHEN record IS NULL
    THEN (SELECT max(sequence) FROM events WHERE run = key) END), 0) AS tag FROM runs`,
};

const TABLE =
  /\b(FROM|JOIN|INTO|UPDATE) (runs|events|plans|blobs|blob_uses|listings|spending|owners|receipts)\b/g;

/**
 * A statement for one schema, for which `@.` stands too. Names are spelled out because a pooler
 * would not keep a `search_path`.
 */
export function inSchema(schema: string, sql: string): string {
  return sql.replace(TABLE, "$1 @.$2").replaceAll("@.", `${schema}.`).replace(/\?(?=\d)/g, "$");
}

/** The code of the error that `refuse()` raises. */
export const REFUSED = "CTX01";

/** Entry N takes a schema from format N to N + 1. */
export const MIGRATIONS: readonly string[] = [
  `
  CREATE TABLE @.format (version integer NOT NULL, workspace text NOT NULL);
  CREATE SEQUENCE @.keys;
  CREATE TABLE @.runs (
    key bigint PRIMARY KEY,
    id text COLLATE "C" NOT NULL UNIQUE,
    root bigint NOT NULL,
    agent text COLLATE "C" NOT NULL,
    run_key text,
    status text NOT NULL,
    record text,
    cancelled_by text,
    ended bigint,
    continues text COLLATE "C",
    -- Unique, like a B-tree's key but of any length.
    EXCLUDE USING hash (run_key WITH =)
  );
  CREATE INDEX ON @.runs (root DESC, key);
  CREATE INDEX ON @.runs (root) WHERE continues IS NOT NULL;
  CREATE INDEX ON @.runs (root) WHERE ended IS NULL;
  CREATE INDEX ON @.runs (root) WHERE record IS NULL;
  CREATE TABLE @.events (
    run bigint,
    sequence integer,
    type text NOT NULL,
    at bigint NOT NULL,
    active_ms bigint NOT NULL,
    data text NOT NULL,
    PRIMARY KEY (run, sequence)
  );
  CREATE TABLE @.plans (hash text PRIMARY KEY, identity text NOT NULL);
  CREATE TABLE @.blobs (
    hash text NOT NULL,
    start integer NOT NULL,
    size integer NOT NULL,
    content bytea NOT NULL,
    PRIMARY KEY (hash, start)
  );
  CREATE TABLE @.blob_uses (root bigint, hash text, PRIMARY KEY (root, hash));
  CREATE TABLE @.listings (
    run bigint PRIMARY KEY,
    model text NOT NULL,
    started bigint NOT NULL,
    batch text,
    verdict text,
    text text NOT NULL
  );
  CREATE INDEX ON @.listings USING hash (batch);
  CREATE TABLE @.spending (
    run bigint,
    part integer,
    agent text NOT NULL,
    model text NOT NULL,
    at bigint NOT NULL,
    runs integer NOT NULL,
    turns integer NOT NULL,
    unpriced_turns integer NOT NULL,
    input float8 NOT NULL,
    cached float8 NOT NULL,
    written float8 NOT NULL,
    output float8 NOT NULL,
    cost float8,
    PRIMARY KEY (run, part)
  );

  CREATE TABLE @.owners (
    root text PRIMARY KEY,        -- the id of the tree's root
    token text NOT NULL,          -- new with each lease
    machine text NOT NULL,
    expires timestamptz NOT NULL, -- by the server's clock, the only one that counts
    appended integer NOT NULL     -- the number of the lease's last stored batch
  );
  -- One for each other write, by which a client that lost its connection learns that it is stored.
  CREATE TABLE @.receipts (token text PRIMARY KEY, at timestamptz NOT NULL DEFAULT now());

  CREATE FUNCTION @.refuse() RETURNS void LANGUAGE plpgsql AS $$ BEGIN
    RAISE 'another writer came first' USING ERRCODE = '${REFUSED}';
  END $$;

  -- Begins a write to one tree, or with NULL to all of them.
  CREATE FUNCTION @.enter(tree text) RETURNS void LANGUAGE plpgsql AS $$ BEGIN
    SET LOCAL lock_timeout = '2s';
    IF current_setting('synchronous_commit') = 'off' THEN SET LOCAL synchronous_commit = on; END IF;
    IF tree IS NULL THEN
      PERFORM pg_advisory_xact_lock(hashtextextended('@.', 0));
    ELSE
      PERFORM pg_advisory_xact_lock_shared(hashtextextended('@.', 0));
      PERFORM pg_advisory_xact_lock(hashtextextended('@.' || tree, 0));
    END IF;
  END $$;
  `,
];
