// What the server and the page agree on. They ship together, so none of this is a public format.
import type { Problem } from "../../base/errors.ts";
import type { AgentView } from "../../resolve/describe.ts";
import type { PendingCall, RunRecord } from "../../core/record.ts";
import type { Span } from "../../core/spans.ts";
import type { Grant } from "../../sandbox/grants.ts";

/** One row of a run's timeline. Its `id` names its run and the event that began it. */
export type Step = Omit<Span, "text" | "run" | "began" | "ended" | "child"> & { id: string };

export type StepStatus = Step["status"];

/** What a step shows once it is selected. */
export interface StepDetail {
  facts: [label: string, value: string][];
  blocks: { label: string; text: string; diff?: true }[];
  child_id?: string;
}

/** A pending call. A decision quotes `seen`, which is a hash of all the rest. */
export type ShownCall = PendingCall & { seen: string };

/** A run with its children, as of `now`. */
export interface RunView {
  run: RunRecord & { pending: ShownCall[] };
  /** Whether a living process drives it. */
  live: boolean;
  /** The command that goes on with it, when it is neither live nor over. */
  resume: string | null;
  steps: Step[];
  now: number;
}

/** What a report holds. */
export interface Report {
  view: RunView;
  details: Record<string, StepDetail>;
  version: string;
}

/** One row of the list of runs. */
export type RunLine = Omit<RunRecord, "output" | "output_json" | "error" | "pending">;

/** What came of a decision. */
export interface Outcome {
  run_id: string;
  /** Null when the run is live and goes on by itself. */
  resume: string | null;
}

/** An agent's resolved plan, or why it has none. */
export interface AgentSheet {
  name: string;
  plan: AgentView | null;
  /** What the run needs apart from its tools. */
  grants: Grant[];
  problems: Problem[];
}
