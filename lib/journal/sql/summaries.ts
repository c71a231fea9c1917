// The tables that exist to find and sum runs. All but a verdict can be made again from the events.
import { andThen, type Awaitable } from "../../base/async.ts";
import { unpricedTurns } from "../../core/state.ts";
import type { BatchLine, RunFilter, RunSummary, Spending, UsageFilter } from "../journal.ts";
import { type Dialect, KEY, type Queries, type Statement } from "./store.ts";

export function* summaryStatements(
  { nextKey }: Dialect,
  rootId: string,
  id: string,
  summary: RunSummary,
): Generator<Statement> {
  const { agent, runKey = null, status, record, ended = null, listing, spending = [] } = summary;
  yield [
    `WITH fresh AS (SELECT ${nextKey} AS key)
      INSERT INTO runs (key, id, root, agent, run_key, status, record, ended, continues)
      VALUES ((SELECT key FROM fresh), ?2, coalesce(${KEY}, (SELECT key FROM fresh)),
        ?3, ?4, ?5, ?6, ?7, ?8)
      ON CONFLICT (id) DO UPDATE SET status = ?5, record = ?6, ended = ?7`,
    ...[rootId, id, agent, runKey, status, record ? JSON.stringify(record) : null, ended],
    summary.continues ?? null,
  ];
  const { model, started, batch = null, text } = listing;
  yield [
    `INSERT INTO listings (run, model, started, batch, text) VALUES (${KEY}, ?2, ?3, ?4, ?5)
      ON CONFLICT (run) DO UPDATE SET text = ?5 WHERE listings.text != ?5`,
    ...[id, model, started, batch, text],
  ];
  yield [`DELETE FROM spending WHERE run = ${KEY}`, id];
  for (const [part, { at, runs, usage }] of spending.entries()) {
    yield [
      `INSERT INTO spending VALUES (${KEY}, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12, ?13)`,
      ...[id, part, agent, model, at, runs, usage.model_turns, unpricedTurns(usage)],
      ...[usage.input_tokens, usage.cached_input_tokens, usage.cache_write_tokens ?? 0],
      ...[usage.output_tokens, usage.cost_usd],
    ];
  }
}

const CONDITIONS = {
  agent: "agent = ?",
  status: "(status = ? OR record IS NULL)",
  model: "model = ?",
  batch: "batch = ?",
  since: "started >= ?",
  until: "started < ?",
  after: "(-root, key) > (SELECT -root, key FROM runs WHERE id = ?)",
  continues: "continues = ?",
} satisfies Partial<Record<keyof RunFilter, string>>;

/** The runs that pass a filter, whose `after` is a whole id. */
export function listed(
  db: Queries,
  filter: RunFilter,
): Awaitable<{ id: string; root: number; record: string | null }[]> {
  const { status, search = [], unfinished, unfinishedRoots, limit = Infinity } = filter;
  const given = (Object.keys(CONDITIONS) as (keyof typeof CONDITIONS)[])
    .filter((name) => filter[name] !== undefined);
  const parts = [search].flat();
  const conditions = [
    ...given.map((name) => CONDITIONS[name]),
    ...parts.map(() => `${db.dialect.position}(text, ?) > 0`),
  ].map((condition, at) => condition.replace("?", `?${at + 2}`));
  if (unfinished) conditions.push("ended IS NULL");
  if (unfinishedRoots) conditions.push("ended IS NULL AND key = root");
  return db.query(
    `SELECT id, root, record FROM runs LEFT JOIN listings ON run = key
      WHERE ${conditions.join(" AND ") || "true"} ORDER BY root DESC, key
      LIMIT ?1 ${status ? "+ (SELECT count(*) FROM runs WHERE record IS NULL)" : ""}`,
    Math.min(limit, 2 ** 31),
    ...given.map((name) => filter[name]!),
    ...parts,
  );
}

export function sums(db: Queries, filter: UsageFilter): Awaitable<Spending[]> {
  const found = db.query<Omit<Spending, "usage"> & Spending["usage"]>(
    `SELECT agent, model, at / 86400000 AS day, sum(runs) AS runs, sum(turns) AS model_turns,
        sum(unpriced_turns) AS unpriced_turns, sum(input) AS input_tokens,
        sum(cached) AS cached_input_tokens, sum(written) AS cache_write_tokens,
        sum(output) AS output_tokens, sum(cost) AS cost_usd
      FROM spending WHERE (agent = ?1 OR ?1 IS NULL) AND (model = ?2 OR ?2 IS NULL)
        AND (at >= ?3 OR ?3 IS NULL) AND (at < ?4 OR ?4 IS NULL)
      GROUP BY day, agent, model`,
    ...[filter.agent, filter.model, filter.since, filter.until].map((value) => value ?? null),
  );
  return andThen(
    found,
    (rows) =>
      rows.map(({ agent, model, day, runs, ...usage }) => ({ agent, model, day, runs, usage })),
  );
}

export function batchLines(db: Queries, limit: number): Awaitable<BatchLine[]> {
  const { passed } = db.dialect;
  const found = db.query<BatchLine>(
    `SELECT batch AS id, min(agent) AS agent, min(started) AS started, count(*) AS runs,
        count(*) FILTER (WHERE ${passed}) AS passed,
        count(*) FILTER (WHERE NOT ${passed}) AS failed
      FROM listings JOIN runs ON key = run WHERE batch IS NOT NULL
      GROUP BY batch ORDER BY max(run) DESC LIMIT ?1`,
    limit,
  );
  return andThen(found, (lines) => lines.map((line) => ({ ...line })));
}
