import type { ModelRequest } from "../models/model.ts";
import type { Admitted } from "./admit.ts";
import type { EventBody } from "./events.ts";
import type { RunPlan } from "./plan.ts";
import type { CallState, Said } from "./state.ts";
import type { SummaryRequest } from "./summary.ts";

/** Calls that start together: one that acts or needs an approval, or any number that only read. */
type StartCalls = { do: "call"; calls: Admitted[] };

/** What a run does next. */
export type Action =
  /** Nothing is needed from outside: the event follows from the state. */
  | { do: "record"; event: EventBody }
  | { do: "prepare"; step: RunPlan["preparations"][number] }
  | {
    do: "ask_model";
    request: Omit<ModelRequest, "messages"> & { messages: readonly Said[] };
    intent: EventBody<"model_requested">;
    /** Set when the request is for a summary, and no turn of the conversation. */
    summary?: SummaryRequest;
  }
  | StartCalls
  /** Find out from the files how far a call came before it was cut short. */
  | { do: "settle"; call: CallState }
  /** `recheck`: an earlier process asked, so see first whether the call would still do the same. */
  | { do: "wait"; for: "approval"; recheck?: StartCalls }
  /** For one of the run's own calls, or for a run beside it that holds a shared budget. */
  | { do: "wait"; for: "result" | "budget" }
  | { do: "stop" };

export function record(event: EventBody): Action {
  return { do: "record", event };
}
