// Makes the summaries of an older file anew from its events.
import type { RunEvent } from "../../core/events.ts";
import { foldTree } from "../../core/fold.ts";
import type { EventRow } from "../journal.ts";
import { formerAlias } from "../listing.ts";
import { eventsOf, summaryOf } from "../rows.ts";
import { type Dialect, KEY, type Value } from "../sql/store.ts";
import { summaryStatements } from "../sql/summaries.ts";

interface Queries {
  dialect: Dialect;
  query<Row>(sql: string, ...values: Value[]): Row[];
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
  for (const [id, state] of foldTree(runs)) {
    for (const statement of summaryStatements(db.dialect, runs[0]!.id, id, summaryOf(state))) {
      db.query(...statement);
    }
  }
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
