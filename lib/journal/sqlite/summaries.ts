// The tables that exist to find and sum runs. All but a verdict can be made again from the events.
import type { SQLInputValue } from "node:sqlite";
import type { RunEvent } from "../../core/events.ts";
import { foldTree } from "../../core/fold.ts";
import { unpricedTurns } from "../../core/state.ts";
import type {
  BatchLine,
  EventRow,
  RunFilter,
  RunSummary,
  Spending,
  UsageFilter,
} from "../journal.ts";
import { formerAlias } from "../listing.ts";
import { eventsOf, summaryOf } from "../rows.ts";

export interface Queries {
  query<Row>(sql: string, ...values: SQLInputValue[]): Row[];
}

/** The key of the run whose id is the statement's first value. */
export const KEY = "(SELECT key FROM runs WHERE id = ?1)";

export function storeSummary(db: Queries, rootId: string, id: string, summary: RunSummary): void {
  const { agent, runKey = null, status, record, ended = null, listing, spending = [] } = summary;
  const [{ key }] = db.query(
    `INSERT INTO runs (key, id, root, agent, run_key, status, record, ended, continues)
      SELECT next, ?2, coalesce(${KEY}, next), ?3, ?4, ?5, ?6, ?7, ?8
      FROM (SELECT coalesce(max(key), 0) + 1 AS next FROM runs) WHERE true
      ON CONFLICT (id) DO UPDATE SET status = ?5, record = ?6, ended = ?7 RETURNING key`,
    ...[rootId, id, agent, runKey, status, record ? JSON.stringify(record) : null, ended],
    summary.continues ?? null,
  ) as [{ key: number }];
  const { model, started, batch = null, text } = listing;
  db.query(
    `INSERT INTO listings (run, model, started, batch, text) VALUES (?1, ?2, ?3, ?4, ?5)
      ON CONFLICT (run) DO UPDATE SET text = ?5 WHERE text != ?5`,
    ...[key, model, started, batch, text],
  );
  db.query("DELETE FROM spending WHERE run = ?", key);
  spending.forEach(({ at, runs, usage }, part) =>
    db.query(
      "INSERT INTO spending VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
      ...[key, part, agent, model, at, runs, usage.model_turns, unpricedTurns(usage)],
      ...[usage.input_tokens, usage.cached_input_tokens, usage.cache_write_tokens ?? 0],
      ...[usage.output_tokens, usage.cost_usd],
    )
  );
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
): { id: string; root: string; record: string | null }[] {
  const { status, search = [], unfinished, unfinishedRoots, limit = Infinity } = filter;
  const given = (Object.keys(CONDITIONS) as (keyof typeof CONDITIONS)[])
    .filter((name) => filter[name] !== undefined);
  const parts = [search].flat();
  const conditions = [
    ...given.map((name) => CONDITIONS[name]),
    ...parts.map(() => "instr(text, ?)"),
  ];
  if (unfinished) conditions.push("ended IS NULL");
  if (unfinishedRoots) conditions.push("ended IS NULL AND key = root");
  return db.query(
    `SELECT id, root, record FROM runs LEFT JOIN listings ON run = key
      WHERE ${conditions.join(" AND ") || "true"} ORDER BY root DESC, key
      LIMIT ? ${status ? "+ (SELECT count(*) FROM runs WHERE record IS NULL)" : ""}`,
    ...given.map((name) => filter[name]!),
    ...parts,
    Math.min(limit, 2 ** 31),
  );
}

export function sums(db: Queries, { agent, model, since, until }: UsageFilter): Spending[] {
  type Row = Omit<Spending, "usage"> & Spending["usage"];
  return db.query<Row>(
    `SELECT agent, model, at / 86400000 AS day, sum(runs) AS runs, sum(turns) AS model_turns,
        sum(unpriced_turns) AS unpriced_turns, total(input) AS input_tokens,
        total(cached) AS cached_input_tokens, total(written) AS cache_write_tokens,
        total(output) AS output_tokens, sum(cost) AS cost_usd
      FROM spending WHERE (?1 IS NULL OR agent = ?1) AND (?2 IS NULL OR model = ?2)
        AND (?3 IS NULL OR at >= ?3) AND (?4 IS NULL OR at < ?4)
      GROUP BY day, agent, model`,
    ...[agent, model, since, until].map((value) => value ?? null),
  ).map(({ agent, model, day, runs, ...usage }) => ({ agent, model, day, runs, usage }));
}

export function batchLines(db: Queries, limit: number): BatchLine[] {
  return db.query<BatchLine>(
    `SELECT batch AS id, min(agent) AS agent, min(started) AS started, count(*) AS runs,
        count(*) FILTER (WHERE verdict ->> 'passed') AS passed,
        count(*) FILTER (WHERE NOT verdict ->> 'passed') AS failed
      FROM listings JOIN runs ON key = run WHERE batch IS NOT NULL
      GROUP BY batch ORDER BY max(run) DESC LIMIT ?`,
    limit,
  ).map((line) => ({ ...line }));
}

function summariseTree(db: Queries, root: number): void {
  const runs = db.query<{ id: string }>("SELECT id FROM runs WHERE root = ? ORDER BY key", root)
    .map(({ id }) => {
      const rows = `SELECT * FROM events WHERE run = ${KEY} ORDER BY sequence`;
      return { id, events: eventsOf(db.query<EventRow>(rows, id)) };
    });
  type Start = Extract<RunEvent, { type: "run_started" }>;
  const starts = runs.map(({ events }) => events[0] as Start);
  const [plan] = db.query<{ identity: string }>(
    "SELECT identity FROM plans WHERE hash = ?",
    starts[0]!.plan,
  );
  starts.forEach((start, at) => {
    if (start.alias !== undefined) return;
    start.alias = formerAlias(JSON.parse(plan!.identity), starts[0]!, start);
    db.query(
      `UPDATE events SET data = json_set(data, '$.alias', ?2) WHERE run = ${KEY} AND sequence = 1`,
      ...[runs[at]!.id, start.alias],
    );
  });
  for (const [id, state] of foldTree(runs)) storeSummary(db, runs[0]!.id, id, summaryOf(state));
}

/** Makes every run's summary anew from its events, after a migration. */
export function summariseAll(db: Queries): void {
  for (const { key } of db.query<{ key: number }>("SELECT key FROM runs WHERE key = root")) {
    try {
      summariseTree(db, key);
    } catch (error) {
      // One damaged run keeps its old summary, and must not lock the others away.
      const isDamage = error instanceof SyntaxError || error instanceof TypeError ||
        (error as { code?: string }).code === "damaged_run";
      if (!isDamage) throw error;
    }
  }
}
