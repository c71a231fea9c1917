// All that the journal holds about one run.
import { InputError } from "../base/errors.ts";
import { sha256Hex } from "../base/hash.ts";
import type { JsonObject } from "../base/json.ts";
import { utf8 } from "../base/text.ts";
import type { CallResult, Decision, RunEvent } from "../core/events.ts";
import { bindingIn } from "../core/listed_as.ts";
import { recordOf, type RunRecord } from "../core/record.ts";
import { ancestry, type CallState, rootOf, type RunState, type Usage } from "../core/state.ts";
import type { LoadedRun } from "./history.ts";

/** An inspection leaves out an output longer than this, and lists it as an artifact. */
const ARTIFACT_BYTES = 64 * 1024;

/** One tool call, from the model's request to its result. */
export interface ToolInvocation
  extends Pick<CallResult, "images" | "whole" | "details" | "touched"> {
  call_id: string;
  tool: string;
  /** The effective arguments; null for a call that was refused before it had any. */
  arguments: JsonObject | null;
  /** The arguments as the model wrote them. */
  requested: string;
  status: CallResult["status"] | "pending" | "started";
  /** What the model was given; null until there is a result, and when it is an artifact. */
  output: string | null;
  truncated: boolean;
  attempts: number;
  approval: Decision | null;
  /** The snapshot of the binding that it ran under, with its hash. */
  binding: JsonObject | null;
  started_at: string | null;
  finished_at: string | null;
}

/** An output over 64 KiB. `id` is the sequence of the event that it belongs to. */
export interface Artifact {
  id: number;
  call_id: string | null;
  bytes: number;
  sha256: string;
}

/** A descendant's record, with what that agent alone spent. */
export interface ChildRun extends RunRecord {
  parent_call_id: string;
  own_usage: Usage;
  children: ChildRun[];
}

/** All that the journal holds about a run. */
export interface Inspection {
  run: RunRecord;
  /** What this run spent without its children. */
  own_usage: Usage;
  /** An event whose output is an artifact has `artifact` in its place. */
  events: (RunEvent & { artifact?: Pick<Artifact, "bytes" | "sha256"> })[];
  tool_invocations: ToolInvocation[];
  artifacts: Artifact[];
  lineage: {
    root_id: string;
    parent_id: string | null;
    parent_call_id: string | null;
    depth: number;
  };
  children: ChildRun[];
  /** Pass it as `afterSequence` for the next page; null on the last. */
  next_after_sequence: number | null;
}

/** Which events to give; all by default. The rest of an inspection always covers the whole run. */
export interface InspectOptions {
  afterSequence?: number;
  limit?: number;
}

function artifactOf(event: RunEvent): Artifact | undefined {
  const bytes = "output" in event && event.output.length * 3 > ARTIFACT_BYTES && utf8(event.output);
  if (!bytes || bytes.length <= ARTIFACT_BYTES) return;
  const call_id = "call_id" in event ? event.call_id : null;
  return { id: event.sequence, call_id, bytes: bytes.length, sha256: sha256Hex(bytes) };
}

function invocationOf(
  { state, plan }: LoadedRun,
  call: CallState,
  isArtifact: boolean,
): ToolInvocation {
  const { started, result } = call;
  const approval = state.approvals.get(call.id);
  return {
    call_id: call.id,
    tool: call.name,
    arguments: started?.arguments ?? approval?.request.arguments ?? null,
    requested: call.arguments,
    status: result?.status ?? (started ? "started" : "pending"),
    output: isArtifact ? null : result?.output ?? null,
    images: result?.images,
    whole: result?.whole,
    details: result?.details,
    touched: result?.touched,
    truncated: result?.truncated ?? false,
    attempts: call.attempts,
    approval: approval?.decision ?? null,
    binding: started
      ? { hash: started.binding, ...bindingIn(plan, state.start.agent, call.name) }
      : null,
    started_at: started?.at ?? null,
    finished_at: result?.at ?? null,
  };
}

export function inspection(
  run: LoadedRun,
  { afterSequence = 0, limit = Infinity }: InspectOptions = {},
): Inspection {
  const { state, live } = run;
  const artifacts = state.events.flatMap((event) => artifactOf(event) ?? []);
  const events = state.events.slice(afterSequence, afterSequence + limit).map((event) => {
    const { bytes, sha256 } = artifacts.find(({ id }) => id === event.sequence) ?? {};
    return sha256 ? { ...event, output: undefined!, artifact: { bytes: bytes!, sha256 } } : event;
  });
  const below = (parent: RunState): ChildRun[] =>
    [...parent.children].map(([parent_call_id, child]) => ({
      ...recordOf(child, live),
      parent_call_id,
      own_usage: child.usage,
      children: below(child),
    }));
  const end = afterSequence + events.length;
  return {
    run: recordOf(state, live),
    own_usage: state.usage,
    events,
    tool_invocations: [...state.calls.values()].map((call) =>
      invocationOf(run, call, artifacts.some(({ call_id }) => call_id === call.id))
    ),
    artifacts,
    lineage: {
      root_id: rootOf(state).id,
      parent_id: state.start.parent_id ?? null,
      parent_call_id: state.start.parent_call_id ?? null,
      depth: ancestry(state).length - 1,
    },
    children: below(state),
    next_after_sequence: end < state.events.length ? end : null,
  };
}

/** The content of one of a run's artifacts. */
export function artifactContent({ state }: LoadedRun, id: number): string {
  const event = state.events[id - 1];
  if (event && "output" in event && artifactOf(event)) return event.output;
  throw new InputError("not_found", `the run ${state.id} has no artifact ${id}`, {
    hint: `\`ctx agent inspect ${state.id}\` lists its artifacts`,
  });
}
