import { fingerprint } from "../base/hash.ts";
import { type Redact, redactDeep } from "../base/secrets.ts";
import type { EventOf, RunEvent } from "../core/events.ts";
import type { RunHistory } from "../core/fold.ts";
import { inheritance } from "../core/inheritance.ts";
import type { Inheritance } from "../core/state.ts";
import { earlierTrees } from "../journal/earlier.ts";
import type { Journal, KeepOutput, StoredTree } from "../journal/journal.ts";
import { redactedReplay } from "../models/redact_replay.ts";
import type { Identity } from "../resolve/identity.ts";
import { redactedCall } from "../runtime/redacted_call.ts";

/** A whole tree, apart from any journal. */
export interface History {
  plan: Identity;
  /** The root first, and each parent before its children. */
  runs: RunHistory[];
  /** For a follow-up, the trees that hold its conversation, oldest first. */
  earlier?: History[];
}

export function historyOf({ plan, runs }: StoredTree): History {
  return { plan, runs };
}

/** A stored tree, with those that it goes on from. */
export async function withEarlier(
  journal: Journal,
  history: History,
  keep?: KeepOutput,
): Promise<History> {
  const trees = await earlierTrees(journal, startOf(history).continues, { keep });
  return trees.length ? { ...history, earlier: trees.map(historyOf) } : history;
}

/** An event with what `change` makes of its output, if it is a tool's result. */
export function withOutput(event: RunEvent, change: (output: string) => string): RunEvent {
  return event.type === "tool_finished" ? { ...event, output: change(event.output) } : event;
}

/** A history with what `change` makes of each event. */
export function mapEvents(history: History, change: (event: RunEvent) => RunEvent): History {
  const runs = history.runs.map(({ id, events }) => ({ id, events: events.map(change) }));
  return { plan: history.plan, runs, earlier: history.earlier?.map((it) => mapEvents(it, change)) };
}

/** The runs of a tree, after those of the trees that it goes on from. */
export function allRuns({ runs, earlier = [] }: History): RunHistory[] {
  return [...earlier.flatMap(allRuns), ...runs];
}

/** The conversation that a tree's root starts with, if it is a follow-up. */
export function inheritedIn(history: History): Inheritance | undefined {
  const { continues } = startOf(history);
  const runs = (history.earlier ?? []).flatMap(allRuns);
  return continues && inheritance(continues, new Map(runs.map(({ id, events }) => [id, events])));
}

/** The start of a tree's root. */
export function startOf({ runs }: History): EventOf<"run_started"> {
  return runs[0]!.events[0] as EventOf<"run_started">;
}

/** The hashes of the blobs that these runs name. */
export function blobsOf(runs: readonly RunHistory[]): Set<string> {
  const named = (event: RunEvent) => [
    ...event.type === "run_started" && event.staged
      ? [event.staged.base, ...event.staged.carried?.flatMap((it) => [it.before, it.after]) ?? []]
      : [],
    ...("images" in event && event.images || []).map(({ blob }) => blob),
    ...event.type === "run_started"
      ? [event.attached, event.instructions].map((text) => text?.blob ?? null)
      : [],
    ..."whole" in event && event.whole ? [event.whole] : [],
    ...("touched" in event && event.touched || "intends" in event && event.intends || [])
      .flatMap(({ before, after }) => [before, after]),
  ];
  return new Set(
    runs.flatMap(({ events }) => events.flatMap(named)).filter((hash) => hash !== null),
  );
}

/** The fields that hold no free text, and that a secret such as "completed" must not change. */
const STRUCTURAL = new Set([
  ...["type", "at", "status", "stop", "via", "outcome", "capabilities", "always", "budget"],
  ...["continues", "images", "whole", "intends", "touched", "staged"],
]);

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
  const earlier = history.earlier?.map((tree) => redactedHistory(tree, redact));
  return {
    plan,
    earlier,
    runs: history.runs.map(({ id, events }) => ({ id, events: hideAll(events) })),
  };
}
