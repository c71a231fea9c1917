import { fingerprint } from "../../base/hash.ts";
import { type Redact, redactDeep } from "../../base/secrets.ts";
import { redactedReplay } from "../../models/redact_replay.ts";
import type { Identity } from "../../resolve/identity.ts";
import { redactedCall } from "../../tools/admit.ts";
import type { RunEvent, RunStarted } from "../events.ts";
import type { Journal, RunRow } from "../journal.ts";

/** One run's events, with long outputs in place. */
export interface RunHistory {
  id: string;
  events: RunEvent[];
}

/** A whole tree, apart from any journal. */
export interface History {
  plan: Identity;
  /** The root first, and each parent before its children. */
  runs: RunHistory[];
}

export function startOf({ events }: RunHistory): RunEvent & RunStarted {
  return events[0] as RunEvent & RunStarted;
}

/** The tree that `row` belongs to, as of one moment. */
export function readHistory(journal: Journal, row: RunRow): History {
  return journal.transaction(() => {
    const runs = journal.tree(row.root).map(({ id, key }) => ({ id, events: journal.events(key) }));
    return { plan: journal.plan(startOf(runs[0]!).plan), runs };
  });
}

/** The fields that hold no free text, and that a secret such as "completed" must not change. */
const STRUCTURAL = new Set(["type", "at", "status", "stop", "via", "outcome", "capabilities"]);

export function redactedPlan({ workspace, ...parts }: Identity, redact: Redact): Identity {
  return { workspace, ...redactDeep(parts, redact) };
}

/** A history less the secrets that are set now, some of which may not have been when it was made. */
export function redactedHistory(history: History, redact: Redact): History {
  const plan = redactedPlan(history.plan, redact);
  const hash = fingerprint(plan);
  const hide = (event: RunEvent) =>
    Object.fromEntries(
      Object.entries(event).map(([key, value]) => {
        if (key === "plan") return [key, hash];
        return [key, STRUCTURAL.has(key) ? value : redactDeep(value, redact)];
      }),
    ) as RunEvent;
  const hideAll = (events: RunEvent[]) => {
    const ended = new Set(events.flatMap((it) => it.type === "tool_finished" ? it.call_id : []));
    return events.map((event) => {
      if (event.type !== "model_responded") return hide(event);
      // A call that has yet to run must not do so with a mark in its arguments.
      const calls = event.calls.map((it) => ended.has(it.id) ? it : redactedCall(it, redact));
      return hide({ ...event, calls, replay: redactedReplay(event.replay, redact) });
    });
  };
  return { plan, runs: history.runs.map(({ id, events }) => ({ id, events: hideAll(events) })) };
}
