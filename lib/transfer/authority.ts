// A file cannot carry authority. Whatever it says was approved, and could still happen here, is
// taken back as it arrives.
import { InputError } from "../base/errors.ts";
import { canonicalJson } from "../base/json.ts";
import type { ApprovalRequest, RunEvent } from "../core/events.ts";
import { fold } from "../core/fold.ts";
import type { Preparation } from "../core/plan.ts";
import { isPreparation, type RunState } from "../core/state.ts";

/** The approvals that a resume would act on. An uncertain call is one, as it may prove not done. */
export function standingApprovals(state: RunState): ApprovalRequest[] {
  if (state.final) return [];
  return [...state.approvals.values()]
    .filter(({ request, decision, used }) =>
      decision?.approved && !used && !state.calls.get(request.call_id)?.result
    )
    .map(({ request }) => request);
}

/** `events` less the requests at their end that only took an approval back. The loop makes none. */
export function withoutResets(events: RunEvent[]): RunEvent[] {
  const kept = events.findLastIndex(({ type }) => type !== "approval_requested") + 1;
  if (kept === events.length) return events;
  const standing = new Set(standingApprovals(fold("", events.slice(0, kept))).map(canonicalJson));
  const isReset = ({ type: _t, sequence: _s, at: _a, active_ms: _m, ...request }: RunEvent) =>
    standing.has(canonicalJson(request));
  return events.slice(kept).every(isReset) ? events.slice(0, kept) : events;
}

/** A decision that covers only its own call. */
export function withoutAlways(event: RunEvent): RunEvent {
  return event.type === "approval_decided" ? { ...event, always: undefined } : event;
}

/** A finished preparation as one that only started, which a resume has to get approved again. */
export function asUnprepared(event: RunEvent): RunEvent {
  if (event.type !== "preparation_finished") return event;
  const { tools: _tools, ...rest } = event;
  return { ...rest, type: "preparation_started" };
}

/**
 * The events of an unfinished run as they may be stored. One that is approved each time keeps what
 * it discovered, for the resume to compare with. `preparations` are the agent's in this workspace.
 */
export function arriving(events: RunEvent[], preparations: readonly Preparation[]): RunEvent[] {
  const known = new Map(preparations.map((step) => [step.name, step]));
  const stored = events.map((event) =>
    "call_id" in event && known.get(event.call_id)?.approveEachTime ? event : asUnprepared(event)
  );
  const refuse = (why: string) =>
    new InputError("plan_changed", `the run ${why}`, {
      hint: "check out the commit that the run started on, then import it",
    });
  // A prompt shows a run's first open request. One of these would stand there in another's place.
  const awaited = new Set(known.keys());
  for (const [id, { used, decision }] of fold("", stored).approvals) {
    const [skipped] = awaited;
    if (!isPreparation(id) && skipped) {
      throw refuse(`skipped ${skipped}, which its agent here needs`);
    }
    if (isPreparation(id) && !awaited.delete(id) && !(used && decision)) {
      throw refuse(`waits on ${id}, which its agent here lacks`);
    }
  }
  return stored;
}
