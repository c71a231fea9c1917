import { CtxError } from "../../base/errors.ts";
import { own } from "../../base/json.ts";
import type { Workspace } from "../../config/workspace.ts";
import { type Model, ModelError } from "../../models/model.ts";
import type { Plan, ToolPlan } from "../../resolve/plan.ts";
import type { RequestedCall } from "../../tools/admit.ts";
import { type Backend, OutcomeUnknown } from "../../tools/backend.ts";
import type { RunEvent } from "../events.ts";
import type { ApprovalHandler } from "../options.ts";
import type { CommittedEvent } from "../run_tree.ts";
import { fold, type RunState } from "../state.ts";
import { type Difference, resultDifference } from "./differences.ts";
import type { History } from "./history.ts";
import { OwnChanges } from "./own_changes.ts";

/** One recorded run, and the answers of its model that have not been given again yet. */
interface Track {
  id: string;
  state: RunState;
  answers: RunEvent[];
}

function isAnswer(event: RunEvent): boolean {
  return event.type === "model_responded" ||
    (event.type === "context_compacted" && event.reason === "overflow");
}

/** A call as the model made it. The loop replaced an id that was used before, and names it. */
function asMade({ id, name, arguments: args, fault }: RequestedCall): RequestedCall {
  const reused = /^the call id ("(?:[^"\\]|\\.)*") was used before/.exec(fault ?? "")?.[1];
  // Any other fault is kept: the secret that a call was refused for is no longer in it.
  return { name, arguments: args, ...reused ? { id: JSON.parse(reused) } : { id, fault } };
}

/** Stands in for the model, the operator and every tool with side effects, and watches the rest. */
export class Playback {
  /** How much of the record was played. */
  readonly played = { model_turns: 0, calls_compared: 0, calls_from_record: 0, calls_affected: 0 };
  difference: Difference | undefined;
  readonly #plan: Plan;
  readonly #tracks: Track[];
  readonly #changes: OwnChanges;
  /** By the id of the run that plays it again. */
  readonly #playing = new Map<string, Track | undefined>();
  readonly #fromRecord = new Set<unknown>();
  readonly #stop = new AbortController();
  /** A tree does one thing at a time, so this is the run of the latest event. */
  #current: Track | undefined;

  constructor(history: History, plan: Plan, workspace: Workspace) {
    this.#plan = plan;
    this.#tracks = history.runs.map(({ id, events }) => ({
      id,
      state: fold(events),
      answers: events.filter(isAnswer),
    }));
    this.#changes = new OwnChanges(this.#tracks.map(({ state }) => state), plan, workspace);
  }

  /** Aborts at a difference, and where the record ends before its run did. */
  get signal(): AbortSignal {
    return this.#stop.signal;
  }

  get root(): RunState {
    return this.#tracks[0]!.state;
  }

  get hasAnswersLeft(): boolean {
    return this.#tracks.some(({ answers }) => answers.length > 0);
  }

  /** The record has nothing more: the run fails as it did then, or the replay is over. */
  #ended(): unknown {
    const { final, status, error } = this.#current?.state ?? {};
    if (final && status === "failed") return new CtxError(error!.code, error!.message, error);
    this.#stop.abort();
    return this.signal.reason;
  }

  readonly model: Model = {
    respond: () => {
      const event = this.signal.aborted ? undefined : this.#current?.answers.shift();
      if (!event) return Promise.reject(this.#ended());
      if (event.type !== "model_responded") {
        return Promise.reject(new ModelError("context_overflow", "the request was too long"));
      }
      this.played.model_turns++;
      const { text, stop, usage, calls } = event;
      return Promise.resolve({ text, stop, usage, calls: calls.map(asMade) });
    },
  };

  /** A yes is harmless, since only reads run. A recorded no is given again. */
  readonly approver: ApprovalHandler = ({ run_id, call_id }) => {
    const decision = this.#playing.get(run_id)?.state.approvals.get(call_id)?.decision;
    return decision?.approved === false ? decision : true;
  };

  /** A backend with none of the tool's code. */
  backendOf({ name, parameters, preparation }: ToolPlan): Backend {
    return {
      prepare: () => {
        const found = own(this.#current?.state.discovered.get(preparation!.name) ?? {}, name);
        return found || parameters ? Promise.resolve(found) : Promise.reject(this.#ended());
      },
      call: (_args, { runId, callId }) => {
        const call = this.#playing.get(runId)?.state.calls.get(callId);
        const result = call?.result;
        if (!result) return Promise.reject(new CtxError("not_recorded", "it has no result"));
        // A call that was denied then and gets this far now is a difference, and is compared.
        if (result.status === "denied") return Promise.resolve("[this call would run]");
        this.#fromRecord.add(result);
        this.#changes.skip(call);
        this.played.calls_from_record++;
        if (result.status === "ok") return Promise.resolve(result.output);
        const message = result.output.replace(/^error: /, "");
        return Promise.reject(
          result.status === "unknown" ? new OutcomeUnknown(message) : new CtxError("tool", message),
        );
      },
    };
  }

  /** Follows the replay's journal, and compares each result that did not come from the record. */
  readonly onEvent = (event: CommittedEvent): void => {
    if (event.type === "run_started") {
      const parent = this.#playing.get(event.parent_id ?? "");
      const isRecordOf = ({ state: { start } }: Track) =>
        start.parent_id === parent?.id && start.parent_call_id === event.parent_call_id;
      this.#playing.set(event.run_id, this.#tracks.find(isRecordOf));
    }
    this.#current = this.#playing.get(event.run_id);
    if (event.type !== "tool_finished" || this.signal.aborted) return;
    const call = this.#current?.state.calls.get(event.call_id);
    if (!call?.result || this.#fromRecord.has(call.result)) return;
    const tool = this.#plan.agents.get(event.agent)!.tools.find(({ name }) => name === call.name);
    const caution = this.played.calls_from_record
      ? " (earlier side effects were not repeated)"
      : "";
    const difference = resultDifference(
      `agent ${event.agent}: the result of ${call.name}, call ${call.number}, changed${caution}`,
      tool?.implementation.id,
      call.result,
      event,
    );
    if (difference && event.status !== "denied" && this.#changes.explain(call, event.output)) {
      this.played.calls_affected++;
      return;
    }
    this.played.calls_compared++;
    this.difference = difference;
    if (difference) this.#stop.abort();
  };
}
