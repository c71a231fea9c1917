// What is known of a run. `fold.ts` makes it from the run's events, and from nothing else.
import type { AssistantMessage, TokenUsage } from "../models/model.ts";
import type {
  ApprovalRequest,
  CallResult,
  Citation,
  Decision,
  Discovered,
  EventOf,
  FileChange,
  ImageRef,
  Passage,
  PinnedText,
  RequestedCall,
  RunError,
  RunEvent,
} from "./events.ts";
import { DELEGATE } from "./plan.ts";

/** Where a run can stand. */
export const RUN_STATUSES = [
  "running",
  "waiting_approval",
  "needs_reconciliation",
  "interrupted",
  "completed",
  "failed",
  "cancelled",
] as const;

/** Where a run stands. */
export type RunStatus = (typeof RUN_STATUSES)[number];

/** What a run has spent. `input_tokens` includes the cached ones; cost is null without a price. */
export interface Usage extends TokenUsage {
  model_turns: number;
  cost_usd: number | null;
  /** When only some of the turns had a price, how many the cost leaves out. */
  unpriced_turns?: number;
}

/** A message as the state holds it. Images and attachments are fetched when it is sent. */
export type Said =
  | { role: "user"; text: string; images?: ImageRef[]; attached?: PinnedText }
  | AssistantMessage
  | { role: "tool"; callId: string; text: string; images?: ImageRef[]; isError: boolean };

/** One tool call, as far as it has come. */
export interface CallState extends RequestedCall {
  /** Its place among the run's calls, from 1. */
  number: number;
  /** The latest attempt, unless that proved to have done nothing. */
  started?: EventOf<"tool_started">;
  /** Whether that attempt began after the run last stopped, and has no result yet. */
  running: boolean;
  attempts: number;
  /** What its attempts that were cut short changed. */
  leftBehind?: FileChange[];
  result?: CallResult & { at: string };
  /** Where its result stands in `messages`, once the whole turn has results. */
  messageIndex?: number;
  /** Whether the model now sees a stub in place of the result. */
  shortened?: boolean;
  /** Whether that happened before the model was sent the result. */
  unread?: boolean;
  /** A note of the run's own that follows the result, or its stub. */
  note?: string;
}

/** The latest request for a call or a preparation. */
export interface ApprovalState {
  request: ApprovalRequest;
  decision?: Decision;
  /** The event that asked. */
  sequence: number;
  /** Set once a preparation has started under it, since it covers one start. */
  used?: boolean;
}

/** A call that an earlier run of the conversation, or a child of one, started. */
export interface Effect {
  call: EventOf<"tool_started">;
  /** Whether the conversation knows how it ended. Within a run, those that it does not come last. */
  known: boolean;
}

/** The conversation that a follow-up starts with. */
export interface Inheritance extends
  Pick<
    RunState,
    "messages" | "bytes" | "start" | "rewrittenBefore" | "summarizedTurns" | "measured"
  > {
  calls: Map<string, CallState>;
  effects: Effect[];
  shown: Passage[];
  /** Nothing else will use it, so a run may change it in place. A long chain then folds in linear time. */
  isSpare?: boolean;
}

export interface RunState {
  readonly id: string;
  readonly parent?: RunState;
  /** By the id of the call that started each. */
  readonly children: Map<string, RunState>;
  /** What the run and all below it have spent. */
  spent: Usage;
  /** The model requests in flight at and below the run, by the id of the run that made each. */
  readonly holds: Map<string, EventOf<"model_requested">["holds"]>;

  readonly events: RunEvent[];
  readonly start: EventOf<"run_started">;
  /** The event with which the present process began to drive it. */
  resumedAt: number;
  status: RunStatus;
  /** Whether nothing more can ever happen. */
  final: boolean;
  /** Given to a follow-up that is to be driven. One that is only looked at does without. */
  readonly inherited?: Inheritance;
  /** The calls in the inherited conversation, by id. */
  earlierCalls: Map<string, CallState>;
  messages: Said[];
  /** Where the run's own input stands in `messages`. */
  taskAt: number;
  /** How many of the model's turns a summary stands for. */
  summarizedTurns: number;
  /** How often the provider has refused a request's size, with no result left to shorten. */
  overflows: number;
  /** About how many bytes `messages` take in a request. */
  bytes: number;
  calls: Map<string, CallState>;
  /** The latest response, until it has been acted on in full. */
  turn?: { response: EventOf<"model_responded">; calls: CallState[] };
  approvals: Map<string, ApprovalState>;
  /** The requests that were approved with `always`. */
  always: ApprovalState[];
  /** The preparations that the present process has done. */
  prepared: Set<string>;
  /** What each preparation found, by tool. */
  discovered: Map<string, Record<string, Discovered>>;
  /** What the run has spent without its children. */
  usage: Usage;
  /** The provider's count for the latest request, and what `bytes` was then. */
  measured?: { tokens: number; bytes: number };
  /** How many messages there were when what stands before the next one last changed. */
  rewrittenBefore?: number;
  /** The latest warning about its budgets. */
  warned?: "few" | "last";
  repairs: number;
  /** The start of an answer that was cut off, which the next response goes on with. */
  answerSoFar: string;
  output?: { text: string; structured: boolean; citations: Citation[] };
  error?: RunError;
}

export const NO_USAGE: Usage = {
  model_turns: 0,
  input_tokens: 0,
  cached_input_tokens: 0,
  output_tokens: 0,
  cost_usd: null,
};

export function unpricedTurns({ cost_usd, model_turns, unpriced_turns = 0 }: Usage): number {
  return cost_usd === null ? model_turns : unpriced_turns;
}

export function addUsage(a: Usage, b: Usage): Usage {
  const written = (a.cache_write_tokens ?? 0) + (b.cache_write_tokens ?? 0);
  const unpriced = (a.cost_usd ?? b.cost_usd) === null ? 0 : unpricedTurns(a) + unpricedTurns(b);
  return {
    model_turns: a.model_turns + b.model_turns,
    input_tokens: a.input_tokens + b.input_tokens,
    cached_input_tokens: a.cached_input_tokens + b.cached_input_tokens,
    ...written && { cache_write_tokens: written },
    output_tokens: a.output_tokens + b.output_tokens,
    // Rounded, so that sums of prices print as a person would write them.
    cost_usd: b.cost_usd === null
      ? a.cost_usd
      : Math.round(((a.cost_usd ?? 0) + b.cost_usd) * 1e12) / 1e12,
    ...unpriced && { unpriced_turns: unpriced },
  };
}

/** A run or a plan with those above it, the root last. */
export function ancestry<Node extends { readonly parent?: Node }>(node: Node): Node[] {
  return node.parent ? [node, ...ancestry(node.parent)] : [node];
}

export function rootOf(state: RunState): RunState {
  return state.parent ? rootOf(state.parent) : state;
}

/** A run and all below it, each parent before its children. */
export function subtree(state: RunState): RunState[] {
  return [state, ...state.children.values().flatMap(subtree)];
}

/** Every call of the conversation, in order. */
export function allCalls({ earlierCalls, calls }: RunState): CallState[] {
  return [...earlierCalls.values(), ...calls.values()];
}

export function findCall({ earlierCalls, calls }: RunState, id: string): CallState | undefined {
  return calls.get(id) ?? earlierCalls.get(id);
}

/** The calls of the latest turn that have no result yet, in order. */
export function openCalls(state: RunState): CallState[] {
  return state.turn?.calls.filter((call) => !call.result) ?? [];
}

/** The call that started, may have had an effect, and has no result. Live, it is just running. */
export function uncertainCall(state: RunState): CallState | undefined {
  return openCalls(state).find(({ started }) => started && !started.repeatable);
}

/** Whether the run's tree works on a private copy of the workspace. */
export function isStaged(state: RunState): boolean {
  return rootOf(state).start.staged !== undefined;
}

/** Whether a call that is cut short leaves nothing behind: all that it can change is a private copy. */
export function rollsBack(state: RunState, { started }: CallState): boolean {
  return started?.contained === true && isStaged(state);
}

/** The request that waits for a decision. A run asks one thing at a time. */
export function pendingApproval(state: RunState): ApprovalState | undefined {
  if (state.final) return;
  return state.approvals.values().find(({ request, decision }) =>
    !decision && !state.calls.get(request.call_id)?.result
  );
}

/** Preparations are approved under ids that no call can have. */
export function isPreparation(id: string): boolean {
  return id.startsWith("runtime.");
}

/** How many of its children a run has at work. */
export function runningChildren(state: RunState): number {
  return openCalls(state).filter(({ name, running }) => running && name === DELEGATE).length;
}

/** Whether another run of the tree works at the same time as this one. */
export function hasCompany(state: RunState): boolean {
  return ancestry(state).slice(1).some((above) => runningChildren(above) > 1);
}
