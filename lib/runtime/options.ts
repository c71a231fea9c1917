import type { Consent } from "../config/consent.ts";
import type { Workspace } from "../config/workspace.ts";
import type { Decision } from "../core/events.ts";
import type { PendingCall } from "../core/record.ts";
import type { RunState } from "../core/state.ts";
import type { ModelProvider } from "../models/model.ts";
import type { Registrations } from "../resolve/resolver.ts";
import type { askModel } from "./ask_model.ts";
import type { CommittedEvent } from "./owned_tree.ts";

/** A workspace, the operator's consent, and what the host program adds. */
export interface Runtime {
  workspace: Workspace;
  consent: Consent;
  extensions: Registrations & { providers?: Readonly<Record<string, ModelProvider>> };
}

/** What to do with a call: approve it, deny it, or `"pause"` the run and decide later. */
export type ApprovalAnswer = boolean | "pause" | (Pick<Decision, "approved"> & Partial<Decision>);

/** Decides one call. `signal` aborts when the run stops, or when someone else has decided. */
export type ApprovalHandler = (
  call: PendingCall,
  signal: AbortSignal,
) => ApprovalAnswer | Promise<ApprovalAnswer>;

/** What is happening now. Unlike an event, it is not stored. */
export type Progress =
  | { type: "text"; run_id: string; delta: string }
  | { type: "retry"; run_id: string; reason: string; wait_ms: number }
  | { type: "waiting"; call: PendingCall }
  | { type: "refreshing"; sources: string[] }
  | { type: "warning"; message: string };

/** How to drive a run, new or resumed. */
export interface DriveOptions {
  /**
   * What happens at an approval: `pause` the run (the default), `wait` until someone decides,
   * `deny` it (the default for a run that cannot resume), or ask a handler.
   */
  approvals?: "pause" | "wait" | "deny" | ApprovalHandler;
  /** Capabilities and tools whose calls are approved. It grants nothing that the agent lacks. */
  approve?: readonly string[];
  /** Whether to refresh the filesystem sources that the tools read first; true by default. */
  sync?: boolean;
  /** Aborting interrupts the run, which can then be resumed. */
  signal?: AbortSignal;
  /** Called with each event of the tree once it is durable. It must not throw. */
  onEvent?(event: CommittedEvent): void;
  onProgress?(progress: Progress): void;
  /** @internal Lets a batch stand between its runs and their models. */
  askModel?: typeof askModel;
  /** @internal Hands the stopped tree to its batch, which judges it and removes any copy. */
  stoppedAs?(root: RunState): void;
}

/** A file's path, from the working directory, or a file that is in memory. */
export type Attachment = string | { name: string; bytes: Uint8Array };

/** How to start a run. */
export interface RunOptions extends DriveOptions {
  /** A model alias to use in place of the agent's own, also in children that share it. */
  model?: string;
  /** Makes a retry harmless: the same key, agent and input give back, or resume, the one run. */
  runKey?: string;
  /** Files that go with the input: images, text, PDF and Office files. */
  attach?: readonly Attachment[];
  /**
   * Works on a private copy of the workspace, and approves `workspace_write` there. Nothing reaches
   * the workspace until the run's changes are applied.
   */
  staged?: boolean;
}

/** How to resume a run. */
export interface ResumeOptions extends DriveOptions {
  /** Asserts that the run's MCP servers keep no state, so that they can be started again. */
  restartMcp?: boolean;
}
