/**
 * ctx as a library. Running agents needs Deno's `--unstable-worker-options`.
 *
 * ```ts
 * const workspace = openWorkspace({ cwd: "path/to/project" });
 * const run = await workspace.run("project-researcher", "How is an order priced?");
 * console.log(run.output);
 * ```
 *
 * @module
 */

export { runCli } from "./cli/mod.ts";

export { defineTool, type ToolDefinition } from "./library/define_tool.ts";
export type { Extensions } from "./host/extensions.ts";
export {
  type ContextWorkspace,
  type DecisionDetails,
  type OpenOptions,
  openWorkspace,
} from "./library/workspace.ts";

export type { BatchOptions, BatchReport, CaseDefinition, CaseResult } from "./host/batch.ts";
export type { BatchLine, StoredBatch } from "./host/batches.ts";
export type { SentTrace, TraceOptions } from "./host/trace.ts";
export type { Conversation, ConversationOptions, TurnOptions } from "./host/conversation.ts";
export type { HistoryOptions } from "./host/history.ts";
export type { Applied, ApplyOptions, FileDiff, RunDiff } from "./host/changes.ts";
export { ChangesRefused } from "./host/changes_refused.ts";
export type { EmbedOptions, SyncOptions, WatchOptions } from "./host/index/update.ts";
export type { Inspection, ToolInvocation } from "./host/inspect.ts";
export type { PruneOptions } from "./host/prune.ts";
export {
  type AgentSession,
  type AgentSessionOptions,
  type CommittedEvent,
  type ContinueOptions,
  RunRefused,
} from "./host/runs.ts";
export type { Exported } from "./host/travel.ts";
export type { UsageOptions, UsageReport } from "./host/usage.ts";

export type { Citation, RunError, RunEvent } from "./core/events.ts";
export type { PendingCall, RunRecord } from "./core/record.ts";
export type { RunStatus, Usage } from "./core/state.ts";
export type { Pruned } from "./journal/journal.ts";
export type { Replayed, ReplayOptions } from "./replay/replay.ts";
export type {
  ApprovalAnswer,
  ApprovalHandler,
  Attachment,
  Progress,
  ResumeOptions,
  RunOptions,
} from "./runtime/options.ts";
export type { Imported } from "./transfer/import.ts";

export type * from "./profiles/deprecated.ts";
export type {
  Profile,
  ProfileArgument,
  ProfileDefinition,
  ProfileMessage,
  ProfileOptions,
  ProfilePrompt,
  ProfileResult,
  ProfileSummary,
} from "./profiles/profile.ts";

export { OutcomeUnknown } from "./tools/backend.ts";
export type { CompiledContext, CompiledTool } from "./tools/compiled/spec.ts";

export type {
  Connector,
  Document,
  ScanContext,
  SearchResult,
  SourceItem,
  SyncReport,
} from "./retrieval/mod.ts";

export {
  type ImagePart,
  type Message,
  type Model,
  type ModelCallOptions,
  ModelError,
  type ModelProvider,
  type ModelRequest,
  type ModelResponse,
  type ModelSettings,
} from "./models/model.ts";

export * from "./harness/mod.ts";

export type { Capability, Policy } from "./config/capabilities.ts";
export { CtxError, InputError, type Problem, ValidationError } from "./base/errors.ts";
export { VERSION } from "./base/version.ts";
