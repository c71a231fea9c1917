// One run and its children as the page and the report show them.
import { fingerprint } from "../../base/hash.ts";
import type { Workspace } from "../../config/workspace.ts";
import { type PendingCall, recordOf } from "../../core/record.ts";
import { type Span, spans } from "../../core/spans.ts";
import { rootOf } from "../../core/state.ts";
import { loadRun } from "../../host/history.ts";
import type { RunView, ShownCall } from "./shapes.ts";

/** The command that resumes the tree with this root. */
export type ResumeCommand = (rootId: string) => string;

export function shownCall(call: PendingCall): ShownCall {
  return { ...call, seen: fingerprint(call) };
}

function idOf({ run, began, kind }: Span): string {
  return `${run.id.slice(-12)}.${began.sequence}${kind === "pause" ? ".pause" : ""}`;
}

/** The view of a run, and its spans by the ids of its steps. */
export async function readRunView(
  workspace: Workspace,
  id: string,
  resumeCommand: ResumeCommand,
): Promise<{ view: RunView; spans: Map<string, Span> }> {
  const { state, live } = await loadRun(workspace, id);
  const record = recordOf(state, live);
  const all = new Map(spans(state, live).map((span) => [idOf(span), span]));
  const view = {
    run: { ...record, pending: record.pending.map(shownCall) },
    live: live && !state.final,
    resume: live || state.final ? null : resumeCommand(rootOf(state).id),
    steps: [...all].map((
      [id, { text: _text, run: _run, began: _began, ended: _ended, child: _child, ...step }],
    ) => ({ id, ...step })),
    now: Date.now(),
  };
  return { view, spans: all };
}
