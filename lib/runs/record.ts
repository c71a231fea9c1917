import type { Json, JsonObject } from "../base/json.ts";
import type { Capability } from "../config/capabilities.ts";
import type { ApprovalRequest } from "../tools/call_events.ts";
import type { RunError, RunStatus } from "./events.ts";
import { type Run, subtree, treeUsage } from "./run.ts";
import { pendingApproval, uncertainCall, type Usage } from "./state.ts";

/** A call that waits for the operator. */
export interface PendingCall {
  call_id: string;
  tool: string;
  /** The exact effective arguments, with secrets as references. */
  arguments: JsonObject;
  /** `approval`: it has not run. `uncertain`: it started, and nobody knows whether it finished. */
  reason: "approval" | "uncertain";
  /** The run of the tree that made the call. */
  run_id: string;
  agent: string;
  capabilities?: Capability[];
  diff?: string;
  warning?: string;
  /** The living processes of an uncertain call. `resume` and `inspect` look for them. */
  running?: number[] | "unknown";
}

/** A run at a glance. `usage` and `pending` cover its children too. */
export interface RunRecord {
  id: string;
  agent: string;
  status: RunStatus;
  input: string;
  output: string | null;
  /** `output`, parsed, when the agent has an output schema. */
  output_json?: Json;
  error: RunError | null;
  usage: Usage;
  pending: PendingCall[];
  parent_id: string | null;
  created_at: string;
  updated_at: string;
}

/** A request of `run`, as the operator sees it. */
export function awaitingApproval({ row, state }: Run, request: ApprovalRequest): PendingCall {
  const { basis: _basis, ...shown } = request;
  return { ...shown, reason: "approval", run_id: row.id, agent: state.start.agent };
}

/** What one run waits for. While the tree has a living owner, a started call is just running. */
function pendingOf(run: Run, owned: boolean): PendingCall[] {
  const { row, state } = run;
  const started = owned || state.final ? undefined : uncertainCall(state)?.started;
  if (started) {
    return [{
      call_id: started.call_id,
      tool: started.tool,
      arguments: started.arguments,
      reason: "uncertain",
      run_id: row.id,
      agent: state.start.agent,
    }];
  }
  const request = pendingApproval(state);
  return request ? [awaitingApproval(run, request)] : [];
}

function statusOf({ state: { status } }: Run, pending: PendingCall[], owned: boolean): RunStatus {
  if (status === "running") {
    return !owned ? "interrupted" : pending.length ? "waiting_approval" : "running";
  }
  return status === "needs_reconciliation" && !pending.some(({ reason }) => reason === "uncertain")
    ? "interrupted"
    : status;
}

/** The record of `run`, one of the tree `runs`. */
export function recordOf(runs: readonly Run[], run: Run, owned: boolean): RunRecord {
  const { start, output, error } = run.state;
  const below = subtree(runs, run);
  const pending = run.state.final ? [] : below.flatMap((each) => pendingOf(each, owned));
  return {
    id: run.row.id,
    agent: start.agent,
    status: statusOf(run, pending, owned),
    input: start.input,
    output: output?.text ?? null,
    ...output?.structured ? { output_json: JSON.parse(output.text) } : {},
    error: error ?? null,
    usage: treeUsage(runs, run),
    pending,
    parent_id: start.parent_id ?? null,
    created_at: start.at,
    updated_at: below.map(({ state }) => state.last.at).sort().at(-1)!,
  };
}
