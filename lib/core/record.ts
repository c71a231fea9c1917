// A run at a glance, as commands print it and the library gives it.
import type { Json, JsonObject } from "../base/json.ts";
import type { Capability } from "../config/capabilities.ts";
import { type ChangedPath, changedPaths, netChanges } from "./changes.ts";
import type { ApprovalRequest, BatchPlace, Citation, RunError } from "./events.ts";
import {
  isStaged,
  pendingApproval,
  rollsBack,
  type RunState,
  type RunStatus,
  subtree,
  uncertainCall,
  type Usage,
} from "./state.ts";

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
  /** In a shared journal, where an uncertain call ran. */
  machine?: string;
  /** The living processes of an uncertain call. `resume` and `inspect` look for them. */
  running?: number[] | "unknown";
}

/** A run at a glance. `usage`, `pending` and `changes` cover its children too. */
export interface RunRecord {
  id: string;
  agent: string;
  /** The alias that it ran on. */
  model: string;
  status: RunStatus;
  input: string;
  output: string | null;
  /** `output`, parsed, when the agent has an output schema. */
  output_json?: Json;
  /** Each `path:lines` in `output`, and whether the run was shown those lines. */
  citations: Citation[];
  error: RunError | null;
  usage: Usage;
  pending: PendingCall[];
  /** Whether it works on a private copy, so that its changes wait for `apply`. */
  staged: boolean;
  /** What its file tools and sandboxed programs changed; in a staged run, what any tool did. */
  changes: ChangedPath[];
  parent_id: string | null;
  /** For a run that is a case of a batch. */
  batch?: BatchPlace;
  /** The run whose conversation it goes on from. */
  continues: string | null;
  created_at: string;
  updated_at: string;
}

export function modelOf({ alias }: RunState["start"]): string {
  return alias ?? "unknown";
}

/** A request of a run, as the operator sees it. */
export function awaitingApproval({ id, start }: RunState, request: ApprovalRequest): PendingCall {
  const { basis: _basis, ...shown } = request;
  return { ...shown, reason: "approval", run_id: id, agent: start.agent };
}

/** What one run waits for. While the tree has a living owner, a started call is just running. */
function pendingOf(state: RunState, owned: boolean): PendingCall[] {
  const call = owned || state.final ? undefined : uncertainCall(state);
  const started = call && !rollsBack(state, call) && call.started;
  // A call that said what it intends needs the operator only if a resume could not settle it.
  if (started && (!started.intends || state.status === "needs_reconciliation")) {
    const { call_id, tool, arguments: args, machine } = started;
    const { id: run_id, start: { agent } } = state;
    const warning = `It ran on ${machine}, and its program may still be alive there.`;
    const where = machine === undefined ? {} : { machine, warning };
    return [{ call_id, tool, arguments: args, reason: "uncertain", run_id, agent, ...where }];
  }
  const asked = pendingApproval(state);
  return asked ? [awaitingApproval(state, asked.request)] : [];
}

function statusOf({ status }: RunState, pending: PendingCall[], owned: boolean): RunStatus {
  if (status === "running") {
    return !owned ? "interrupted" : pending.length ? "waiting_approval" : "running";
  }
  return status === "needs_reconciliation" && !pending.some(({ reason }) => reason === "uncertain")
    ? "interrupted"
    : status;
}

/** A run that was cut short inside a call is `interrupted`, and needs reconciliation as well. */
export function standsAt(run: Pick<RunRecord, "status" | "pending">, status: RunStatus): boolean {
  return run.status === status ||
    (status === "needs_reconciliation" && run.pending.some(({ reason }) => reason === "uncertain"));
}

/** `owned` is whether a living process drives the run's tree. */
export function recordOf(state: RunState, owned = false): RunRecord {
  const { id, start, output, error } = state;
  const below = subtree(state);
  const pending = state.final ? [] : below.flatMap((each) => pendingOf(each, owned));
  return {
    id,
    agent: start.agent,
    model: modelOf(start),
    status: statusOf(state, pending, owned),
    input: start.input,
    output: output?.text ?? null,
    ...output?.structured && { output_json: JSON.parse(output.text) },
    citations: output?.citations ?? [],
    error: error ?? null,
    usage: state.spent,
    pending,
    staged: isStaged(state),
    changes: changedPaths(netChanges(state)),
    parent_id: start.parent_id ?? null,
    ...start.batch && { batch: start.batch },
    continues: start.continues?.run ?? null,
    created_at: start.at,
    updated_at: below.map(({ events }) => events.at(-1)!.at).reduce((a, b) => a > b ? a : b),
  };
}
