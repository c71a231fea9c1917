import { CtxError } from "../base/errors.ts";
import { own } from "../base/json.ts";
import type { RunEvent } from "../core/events.ts";
import { foldTree } from "../core/fold.ts";
import { REOPEN } from "../core/plan.ts";
import { saidBy } from "../core/result.ts";
import type { CallState, RunState } from "../core/state.ts";
import { type Model, ModelError } from "../models/model.ts";
import type { Plan, ToolPlan } from "../resolve/plan.ts";
import type { ApprovalHandler } from "../runtime/options.ts";
import type { CommittedEvent } from "../runtime/owned_tree.ts";
import { type Backend, OutcomeUnknown, type ToolResult } from "../tools/backend.ts";
import type { History } from "../transfer/history.ts";
import { type Difference, instructionsDifference, resultDifference } from "./differences.ts";
import { OwnChanges } from "./own_changes.ts";

/** What the model answered, as far as the run went on from it in one piece. */
function answersOf({ events }: RunState): RunEvent[] {
  return events.filter((event) =>
    event.type === "model_responded" || event.type === "context_summarized" ||
    (event.type === "context_compacted" && event.reason === "overflow")
  );
}

/** Whether a call read on in the output of a program, which a replay does not run. */
function pagesLongOutput({ calls }: RunState, { name, started }: CallState): boolean {
  return name === REOPEN &&
    calls.values().some(({ number, result }) =>
      number === started?.arguments.result && result?.whole
    );
}

/** Stands in for the model, the operator and every tool with side effects, and watches the rest. */
export class Playback {
  /** How much of the record was played. */
  readonly played = { model_turns: 0, calls_compared: 0, calls_from_record: 0, calls_affected: 0 };
  readonly root: RunState;
  difference: Difference | undefined;
  readonly #plan: Plan;
  readonly #changes: OwnChanges;
  /** Each recorded run's answers that have not been given again yet. */
  readonly #answers: Map<RunState | undefined, RunEvent[]>;
  /** The recorded runs, by the id of the run that plays each again. */
  readonly #playing = new Map<string, RunState | undefined>();
  readonly #fromRecord = new Set<unknown>();
  readonly #stop = new AbortController();

  constructor(history: History, plan: Plan, workspaceRoot: string) {
    const states = [...foldTree(history.runs).values()];
    this.root = states[0]!;
    this.#plan = plan;
    this.#answers = new Map(states.map((state) => [state, answersOf(state)]));
    this.#changes = new OwnChanges(states, workspaceRoot);
  }

  /** Aborts at a difference, and where the record ends before its run did. */
  get signal(): AbortSignal {
    return this.#stop.signal;
  }

  get hasAnswersLeft(): boolean {
    return this.#answers.values().some((answers) => answers.length > 0);
  }

  /** The record has nothing more: the run fails as it did then, or the replay is over. */
  #ended(runId: string): unknown {
    const { final, status, error } = this.#playing.get(runId) ?? {};
    if (final && error?.code === "provider_rejected") {
      // Only a filtered request ends a child for good, as this one was ended.
      return new ModelError(error.code, error.message, { ...error, filtered: true });
    }
    if (final && status === "failed") return new CtxError(error!.code, error!.message, error);
    this.#stop.abort();
    return this.signal.reason;
  }

  modelOf(runId: string): Model {
    const answers = this.#answers.get(this.#playing.get(runId)) ?? [];
    const respond: Model["respond"] = async (request, options) => {
      const event = this.signal.aborted ? undefined : answers.shift();
      if (!event) throw this.#ended(runId);
      if (!("usage" in event)) throw new ModelError("context_overflow", "the request was too long");
      this.played.model_turns++;
      if (event.type === "context_summarized") return { ...event, calls: [], stop: "end" };
      if (event.stop !== "length" || answers.length === 0) return event;
      // The operator resumed the run to get the rest, which a replay has to do without asking.
      const rest = await respond(request, options);
      return { ...rest, text: event.text + rest.text };
    };
    return { respond };
  }

  /** Only reads really run, so any call may be approved. A recorded denial is given again. */
  readonly approver: ApprovalHandler = ({ run_id, call_id }) => {
    const decision = this.#playing.get(run_id)?.approvals.get(call_id)?.decision;
    return decision?.approved === false ? decision : true;
  };

  /** A backend with none of the tool's code. */
  backendOf({ name, parameters, preparation }: ToolPlan): Backend {
    const call = (runId: string, callId: string): ToolResult | string => {
      const recorded = this.#playing.get(runId)?.calls.get(callId);
      const result = recorded?.result;
      if (!result) throw new CtxError("not_recorded", "it has no result");
      // A call that was denied then and gets this far now is a difference, and is compared.
      if (result.status === "denied") return "[this call would run]";
      this.#fromRecord.add(result);
      this.#changes.skip(recorded);
      this.played.calls_from_record++;
      // A replay has no blobs. A stand-in makes the run offer its tool for paging, as it did then.
      const whole = result.whole && result.output;
      if (result.status === "ok") return { content: result.output, whole };
      const said = saidBy(result);
      throw result.status === "unknown"
        ? new OutcomeUnknown(said, whole)
        : new CtxError("tool", said);
    };
    return {
      prepare: ({ runId }) => {
        const found = own(this.#playing.get(runId)?.discovered.get(preparation!.name) ?? {}, name);
        return found || parameters ? Promise.resolve(found) : Promise.reject(this.#ended(runId));
      },
      propose: (_args, { runId, callId }) => ({
        diff: () => "",
        carryOut: () => Promise.try(call, runId, callId),
      }),
    };
  }

  /** Follows the replay's events, and compares each result that did not come from the record. */
  readonly onEvent = (event: CommittedEvent): void => {
    if (event.type === "run_started") {
      const parent = this.#playing.get(event.parent_id ?? "");
      this.#playing.set(
        event.run_id,
        event.parent_id ? parent?.children.get(event.parent_call_id!) : this.root,
      );
      const recorded = this.#playing.get(event.run_id)?.start;
      this.difference ??= recorded && instructionsDifference(recorded, event);
      if (this.difference) this.#stop.abort();
    }
    if (event.type !== "tool_finished" || this.signal.aborted) return;
    const call = this.#playing.get(event.run_id)?.calls.get(event.call_id);
    if (!call?.result || this.#fromRecord.has(call.result)) return;
    if (pagesLongOutput(this.#playing.get(event.run_id)!, call)) {
      return void this.played.calls_from_record++;
    }
    const tool = this.#plan.agents.get(event.agent)!.tools.find(({ name }) => name === call.name);
    const caution = this.played.calls_from_record
      ? " (earlier side effects were not repeated)"
      : "";
    const difference = resultDifference(
      `agent ${event.agent}: the result of ${call.name}, call ${call.number}, changed${caution}`,
      call.result,
      event,
    );
    const isRanked = tool?.sources !== undefined;
    if (difference && event.status !== "denied" && this.#changes.explain(call, event, isRanked)) {
      this.played.calls_affected++;
      return;
    }
    this.played.calls_compared++;
    this.difference = difference;
    if (difference) this.#stop.abort();
  };
}
