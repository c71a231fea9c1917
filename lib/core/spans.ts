// A run as a timeline: each intent paired with its result, and its children's steps in their place.
import { oneLine } from "../base/text.ts";
import type { RunEvent } from "./events.ts";
import { recordOf } from "./record.ts";
import {
  ownSpans,
  type Span,
  type SpanStatus,
  SUMMARY_WIDTH,
  type TreeTimes,
} from "./own_spans.ts";
import { rootOf, type RunState, type RunStatus, subtree } from "./state.ts";

export type { Span, SpanStatus };

const CHILD_STATUSES: Record<RunStatus, SpanStatus> = {
  running: "running",
  waiting_approval: "waiting",
  needs_reconciliation: "waiting",
  interrupted: "stopped",
  completed: "ok",
  failed: "error",
  cancelled: "stopped",
};

/** Whether an event shows that a process was driving the run. Outsiders write the others too. */
function isWork(event: RunEvent): boolean {
  if (event.type === "run_paused") return event.status !== "needs_reconciliation";
  return event.type !== "approval_decided" && event.type !== "tool_reconciled";
}

function timesOf(root: RunState, live: boolean): TreeTimes {
  const timeOf = ({ at }: RunEvent) => Date.parse(at);
  const resumes = root.events.filter(({ type }) => type === "run_resumed").map(timeOf);
  let work: number[] | undefined;
  return {
    live,
    lastBefore(time) {
      work ??= subtree(root).flatMap(({ events }) => events.filter(isWork).map(timeOf))
        .sort((a, b) => a - b);
      return work.findLast((at) => at < time) ?? time;
    },
    takenOver: (time) => resumes.findLast((at) => at <= time) ?? time,
  };
}

/** Makes the call that started a child stand for that child, from its first attempt to its end. */
function asChild(span: Span, child: RunState, live: boolean): Span {
  const { agent, status, usage, input, updated_at } = recordOf(child, live);
  const goesOn = live && (status === "running" || status === "waiting_approval");
  return {
    ...span,
    kind: "agent",
    title: agent,
    summary: oneLine(input, SUMMARY_WIDTH),
    status: CHILD_STATUSES[status],
    end: goesOn ? null : Date.parse(updated_at),
    tokens: usage.input_tokens + usage.output_tokens,
    cost: usage.cost_usd ?? undefined,
    child,
  };
}

/** The steps of a run and of all below it. `live` is whether a living process drives its tree. */
export function spans(state: RunState, live = false): Span[] {
  const times = timesOf(rootOf(state), live);
  const below = (run: RunState, depth: number): Span[] => {
    const shown = new Set<RunState>();
    return ownSpans(run, depth, times).flatMap((span) => {
      const child = span.began.type === "tool_started" && run.children.get(span.began.call_id);
      if (!child) return span;
      if (shown.has(child)) return [];
      shown.add(child);
      return [asChild(span, child, live), ...below(child, depth + 1)];
    });
  };
  return below(state, 0);
}
