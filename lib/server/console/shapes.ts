// What the server and the page agree on. They ship together, so none of this is a public format.
import type { CaseResult } from "../../batch/report.ts";
import type { Citation } from "../../core/events.ts";
import type { PendingCall, RunRecord } from "../../core/record.ts";
import type { Span } from "../../core/spans.ts";
import type { RunStatus } from "../../core/state.ts";
import type { BatchLine, StoredBatch } from "../../host/batches.ts";
import type { Obstacle, RunDiff } from "../../host/changes.ts";
import type { UsageReport } from "../../host/usage.ts";

/** A piece of parsed Markdown. A string is always text. */
export type ProseNode = string | {
  tag: string;
  children: ProseNode[];
  /** Of a link, or of an image, which is never loaded. */
  url?: string;
  start?: number;
  align?: string;
  /** Of a citation. */
  seen?: boolean;
};

/** One labelled part of a step or an answer. */
export type Block =
  | { kind: "text"; label: string; text: string; firstLine?: number; folded?: boolean }
  | { kind: "prose"; label: string; text: string; nodes: ProseNode[]; citations?: Citation[] }
  | { kind: "fields"; label: string; fields: [name: string, value: string][] }
  | { kind: "diff"; text: string }
  | { kind: "images"; hashes: string[] };

/** One row of a run's timeline. Its `id` names its run and the event that began it. */
export type Step = Omit<Span, "text" | "run" | "began" | "ended" | "child"> & {
  id: string;
  /** Said in place of the status, such as `exit 1`. */
  flag?: string;
  /** Set where a kill left no record of when it ended, or of when it began. */
  length?: "unknown" | "at most";
  /** Some of a child's turns had no price. */
  isCostPartial?: boolean;
};

/** What a step shows once it is selected. */
export interface StepDetail {
  facts: [label: string, value: string][];
  blocks: Block[];
  child_id?: string;
}

/** A pending call. A decision quotes `seen`, which is a hash of what it would do. */
export type ShownCall = PendingCall & { seen: string };

/** `paused`: it stopped for an approval, and has been given its answer. */
export type ShownStatus = RunStatus | "paused";

/** Where a run stands. */
export interface Standing {
  status: ShownStatus;
  /** Whether a living process drives it. */
  live: boolean;
  /** Whether a call of it waits for a person. */
  waits: boolean;
  /** The command that goes on with it, when it is neither live nor over. */
  resume: string | null;
}

/** A run with its children, as of `now`. */
export interface RunView extends Standing {
  run: Omit<RunRecord, "pending" | "output" | "output_json">;
  pending: ShownCall[];
  /** The input, with its attachments. */
  asked: Block[];
  answer: Block | null;
  steps: Step[];
  now: number;
}

/** One run of a conversation. */
export interface Exchange extends Pick<RunView, "asked" | "answer" | "status"> {
  run: Pick<RunRecord, "id" | "agent" | "model" | "created_at" | "error">;
  /** What the model said and called on its way. */
  work: (Step | Block)[];
  /** Whether the next run goes on from before this one's end. */
  isForked: boolean;
  /** The other runs that go on from it. */
  branches: Pick<RunLine, "id" | "input" | "status">[];
}

/** A run's changes, and what speaks for or against them. */
export interface Review extends Omit<RunDiff, "files"> {
  /** `steps` are those that changed the file: none, if an earlier run of the conversation did. */
  files: (RunDiff["files"][number] & { steps: Pick<Step, "id" | "title">[] })[];
  /** The last program that looks like a test, or else the last of all. */
  check: { step: Step; isTest: boolean; blocks: Block[]; changedSince: string[] } | null;
}

/** What an apply or an undo would do to the workspace as it is now. A press quotes `seen`. */
export interface Move {
  files: { path: string; merged: boolean }[];
  obstacles: Obstacle[];
  seen: string;
}

export type Moves = Record<"apply" | "undo", Move>;

/** What a report holds. `parts` has what the console would fetch, by its path below the run's. */
export interface Report {
  view: RunView;
  parts: Record<string, unknown>;
  version: string;
}

/** One row of the list of runs. */
export type RunLine =
  & Omit<
    RunRecord,
    "output" | "output_json" | "error" | "pending" | "changes" | "citations" | "status"
  >
  & {
    status: ShownStatus;
    changed: number; /** Where a search matched the answer alone. */
    found?: string;
  };

/** The newest of the calls that wait. */
export interface Approvals {
  total: number;
  calls: ShownCall[];
}

/** A batch as a table: for each case, the runs of each of the summary's models. */
export interface BatchTable {
  summary: Omit<StoredBatch["summary"], "differences">;
  /** How many cases pass the filter. */
  total: number;
  rows: { id: string; cells: Pick<CaseResult, "run_id" | "outcome" | "failures" | "output">[][] }[];
}

export type { BatchLine };

/** What was spent. `series` has the days of each of the dearest models. */
export type Spending = Record<UsageReport["by"], UsageReport> & {
  series: { model: string; days: UsageReport["groups"] }[];
};

export type { AgentSheet } from "../../host/permissions.ts";
