// One run and its children as the page and the report show them.
import { fingerprint } from "../../base/hash.ts";
import { type PendingCall, recordOf, type RunRecord, standsAt } from "../../core/record.ts";
import { type Span, spans } from "../../core/spans.ts";
import { rootOf } from "../../core/state.ts";
import type { LoadedRun } from "../../host/history.ts";
import { answerBlock, askedBlocks, exitCodeOf } from "./blocks.ts";
import type { RunView, ShownCall, ShownStatus, Standing, Step } from "./shapes.ts";

/** The command that resumes the tree with this root. */
export type ResumeCommand = (root: Pick<RunRecord, "id" | "agent">) => string;

export function shownCall(call: PendingCall): ShownCall {
  return { ...call, seen: fingerprint(call) };
}

/** A record's status tells how the run stopped. The page tells what it waits for now. */
export function shownStatus(run: RunRecord): ShownStatus {
  if (run.status === "waiting_approval" && run.pending.length === 0) return "paused";
  const waits = run.status === "interrupted" && standsAt(run, "needs_reconciliation");
  return waits ? "needs_reconciliation" : run.status;
}

export function standingOf({ state, live }: LoadedRun, resumeCommand: ResumeCommand): Standing {
  const { id, start: { agent } } = rootOf(state);
  const record = recordOf(state, live);
  return {
    status: shownStatus(record),
    waits: record.pending.length > 0,
    live: live && !state.final,
    resume: live || state.final ? null : resumeCommand({ id, agent }),
  };
}

export function stepId({ run, began, kind }: Span): string {
  return `${run.id.slice(-12)}.${began.sequence}${kind === "pause" ? ".pause" : ""}`;
}

function lengthOf({ kind, status, ended, began }: Span): Step["length"] {
  if (kind === "pause") {
    const isKnown = began.type === "run_paused" && began.status !== "needs_reconciliation";
    return isKnown ? undefined : "at most";
  }
  const isWork = kind === "tool" || kind === "model";
  return status === "unknown" || (isWork && status === "stopped" && !ended) ? "unknown" : undefined;
}

export function stepOf(span: Span): Step {
  const { text: _text, run: _run, began: _began, ended, child, ...step } = span;
  const code = ended?.type === "tool_finished" && step.status === "ok" && exitCodeOf(ended);
  return {
    id: stepId(span),
    ...step,
    ...code && { status: "error", flag: `exit ${code}` },
    length: lengthOf(span),
    ...child?.spent.unpriced_turns && { isCostPartial: true },
  };
}

/** A run, its view, and its spans by the ids of its steps. */
export interface ReadRun extends LoadedRun {
  view: RunView;
  spans: Map<string, Span>;
}

export function viewOf(loaded: LoadedRun, resumeCommand: ResumeCommand): ReadRun {
  const { state, live } = loaded;
  const { pending, output: _output, output_json: _json, ...run } = recordOf(state, live);
  const all = new Map(spans(state, live).map((span) => [stepId(span), span]));
  const view = {
    ...standingOf(loaded, resumeCommand),
    run,
    pending: pending.map(shownCall),
    asked: askedBlocks(state),
    answer: answerBlock(state),
    steps: [...all.values()].map(stepOf),
    now: Date.now(),
  };
  return { ...loaded, view, spans: all };
}
