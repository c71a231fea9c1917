import { andThen, type Awaitable } from "../base/async.ts";
import type { JsonObject } from "../base/json.ts";
import { Consent } from "../config/consent.ts";
import { findLocations, type Locations } from "../config/locations.ts";
import { loadWorkspace } from "../config/workspace.ts";
import type { ProfileOptions, ProfilePrompt, ProfileSummary } from "../profiles/profile.ts";
import type { AgentView } from "../resolve/describe.ts";
import type { Permissions } from "../resolve/permissions.ts";
import type { Review } from "../resolve/review.ts";
import type { IndexStats } from "../retrieval/status.ts";
import type { SyncReport } from "../retrieval/sync.ts";
import type { Document, SearchRequest, SearchResult } from "../retrieval/types.ts";
import type { EmbedReport } from "../retrieval/vectors/embed_index.ts";
import type { PendingCall, RunRecord } from "../core/record.ts";
import type { Pruned } from "../journal/journal.ts";
import type { Replayed, ReplayOptions } from "../replay/replay.ts";
import type { ResumeOptions, RunOptions } from "../runtime/options.ts";
import type { Imported } from "../transfer/import.ts";
import type { Applied, ApplyOptions, RunDiff } from "../host/changes.ts";
import type { BatchOptions, BatchReport, CaseSource } from "../host/batch.ts";
import type { BatchLine, StoredBatch } from "../host/batches.ts";
import { describeAgent, listAgents, type ListedAgent } from "../host/catalog.ts";
import type { Conversation, ConversationOptions } from "../host/conversation.ts";
import { cancelRun, decideCall, reconcileCall, type Reconciliation } from "../host/decisions.ts";
import type { Extensions } from "../host/extensions.ts";
import { type HistoryOptions, listPending, listRuns, loadRun } from "../host/history.ts";
import type { Host } from "../host/host.ts";
import { documentOf, searchIndex } from "../host/index/search.ts";
import { statsOf } from "../host/index/status.ts";
import {
  embedChunks,
  type EmbedOptions,
  syncIndex,
  type SyncOptions,
  watchIndex,
  type WatchOptions,
} from "../host/index/update.ts";
import { type Inspection, inspection, type InspectOptions } from "../host/inspect.ts";
import { permissionsOf } from "../host/permissions.ts";
import { type PruneOptions, pruneRuns } from "../host/prune.ts";
import {
  AgentSession,
  type AgentSessionOptions,
  type ContinueOptions,
  continueRun,
  resumeRun,
  runAgent,
} from "../host/runs.ts";
import type { SentTrace, TraceOptions } from "../host/trace.ts";
import type { Exported } from "../host/travel.ts";
import { type ListedReach, reachOf } from "../host/trust.ts";
import { sumUsage, type UsageOptions, type UsageReport } from "../host/usage.ts";
import { validateAgents } from "../host/validate.ts";

/** What a method gives at once from the journal in the state folder, and as a promise from a shared one. */
type Answer<T, Shared> = Shared extends true ? Awaitable<T> : T;

/** Where the workspace is, and what the host adds. Folders default as they do for the CLI. */
export interface OpenOptions extends Partial<Locations>, Extensions {
  /** Consents to the workspace's reach, as `--trust` does. */
  trust?: boolean;
}

/** Who decides a call, and why. */
export interface DecisionDetails {
  /** Needed only to make sure which call is decided. */
  callId?: string;
  by?: string;
  reason?: string;
  /** Lets a yes stand for the rest of the run: for the tool, or for exactly this call. */
  always?: "tool" | "call";
}

/** An open workspace. It holds no file or process between calls, so it needs no closing. */
export class ContextWorkspace<Shared extends boolean = false> {
  readonly #host: Host;

  constructor(options: OpenOptions = {}) {
    const workspace = loadWorkspace(findLocations(options));
    this.#host = {
      workspace,
      consent: new Consent(workspace, { trust: options.trust }),
      extensions: options,
    };
  }

  /** The real path of the workspace's root. */
  get root(): string {
    return this.#host.workspace.root;
  }

  /** Every problem in the config, the agents and the bindings; with `agent`, in what that one uses. */
  validate(agent?: string): Review {
    const { workspace: { locations }, extensions } = this.#host;
    return validateAgents({ locations, extensions }, agent === undefined ? "all" : { agent });
  }

  /** Every agent in short, also those that are invalid. */
  agents(): ListedAgent[] {
    return listAgents(this.#host);
  }

  /** An agent's resolved plan. */
  describe(agent: string): AgentView {
    return describeAgent(this.#host, agent);
  }

  /** All that an agent and its children may do. */
  permissions(agent: string): Permissions {
    return permissionsOf(this.#host, agent);
  }

  /** What the workspace's files reach beyond it: what `trust: true` would consent to. */
  reach(): ListedReach[] {
    return reachOf(this.#host).reach;
  }

  /** Brings the index up to date. A source that fails has an `error` in its report. */
  sync(options?: SyncOptions): Promise<SyncReport[]> {
    return syncIndex(this.#host, options);
  }

  /** Keeps the filesystem sources up to date until the result is disposed of. */
  watch(options?: WatchOptions): Promise<AsyncDisposable> {
    return watchIndex(this.#host, options);
  }

  /** Embeds the indexed text that has no vector yet, or with `rebuild` all of it. */
  embed(options?: EmbedOptions): Promise<EmbedReport> {
    return embedChunks(this.#host, options);
  }

  /** Searches the index. */
  search(
    query: string,
    { signal, ...request }: Omit<SearchRequest, "query"> & { signal?: AbortSignal } = {},
  ): Promise<SearchResult[]> {
    return searchIndex(this.#host, { ...request, query }, signal);
  }

  /** The indexed document with this id, if there is one. */
  get(id: string): Promise<Document | undefined> {
    return documentOf(this.#host, id);
  }

  /** What the index holds, and how each of its sources stands. */
  stats(): Promise<IndexStats> {
    return statsOf(this.#host);
  }

  /** Writes every document and chunk to a file as JSON, and gives that file's path. */
  async exportIndex(file: string): Promise<string> {
    return (await import("../host/index/export.ts")).writeIndex(this.#host, file);
  }

  /** The profiles: inline, scripted, the host's own, and one for each agent. */
  async profiles(options: ProfileOptions = {}): Promise<ProfileSummary[]> {
    return (await import("../host/profiles.ts")).listProfiles(this.#host, options);
  }

  /** A profile's prompt. This calls no model and records no run. */
  async resolveProfile(
    name: string,
    args: JsonObject = {},
    options: ProfileOptions = {},
  ): Promise<ProfilePrompt> {
    return (await import("../host/profiles.ts")).resolveProfile(this.#host, name, args, options);
  }

  /** Runs an agent until it ends or has to wait. A failed run is a record, not an exception. */
  run(agent: string, input: string, options?: RunOptions): Promise<RunRecord> {
    return runAgent(this.#host, agent, input, options);
  }

  /** Starts a run that goes on from another's conversation, under today's plan and fresh budgets. */
  continue(runId: string, input: string, options?: ContinueOptions): Promise<RunRecord> {
    return continueRun(this.#host, runId, input, options);
  }

  /** Resolves an agent once, for many runs that share its Workers and servers. Dispose of it. */
  session(agent: string, options?: AgentSessionOptions): AgentSession {
    return new AgentSession(this.#host, agent, options);
  }

  /** Runs an agent over a cases file, or over a list of cases, and checks what they expect. */
  async batch(agent: string, cases: CaseSource, options?: BatchOptions): Promise<BatchReport> {
    return (await import("../host/batch.ts")).runBatch(this.#host, agent, cases, options);
  }

  /** The latest batches, newest first. */
  async batches(limit?: number): Promise<BatchLine[]> {
    return (await import("../host/batches.ts")).listBatches(this.#host.workspace, limit);
  }

  /** A batch's results as the journal has them now, whichever processes ran its cases. */
  async batchResults(id: string): Promise<StoredBatch> {
    return (await import("../host/batches.ts")).readBatch(this.#host.workspace, id);
  }

  /** Opens a conversation, whose turns are runs that go on from each other. Dispose of it. */
  async conversation(agent: string, options?: ConversationOptions): Promise<Conversation> {
    return (await import("../host/conversation.ts")).Conversation.open(
      () => this.#host,
      agent,
      options,
    );
  }

  /** Goes on with a run. Throws `RunRefused`, which holds the record, when that is not safe. */
  resume(runId: string, options?: ResumeOptions): Promise<RunRecord> {
    return resumeRun(this.#host, runId, options);
  }

  /** The latest runs, newest first, each followed by its children. */
  history(options?: HistoryOptions): Answer<RunRecord[], Shared> {
    return this.#answer(listRuns(this.#host.workspace, options));
  }

  /** What runs have spent, summed by agent, model or day. */
  usage(options?: UsageOptions): Answer<UsageReport, Shared> {
    return this.#answer(sumUsage(this.#host.workspace, options));
  }

  /** All that the journal holds about a run, whichever process drives it. */
  inspect(runId: string, options?: InspectOptions): Answer<Inspection, Shared> {
    return this.#answer(
      andThen(loadRun(this.#host.workspace, runId), (run) => inspection(run, options)),
    );
  }

  /** A run's timeline and changes as one HTML page that loads nothing, as `ctx agent report` writes it. */
  async report(runId: string): Promise<string> {
    const { renderReport } = await import("../server/console/report.ts");
    return (await renderReport(this.#host.workspace, runId)).html;
  }

  /** Sends the spans of a run's whole tree to an OpenTelemetry collector. */
  async trace(runId: string, options?: TraceOptions): Promise<SentTrace> {
    return (await import("../host/trace.ts")).traceRun(this.#host.workspace, runId, options);
  }

  /** Every call that waits for an approval or a reconciliation. */
  pending(): Answer<PendingCall[], Shared> {
    return this.#answer(listPending(this.#host.workspace));
  }

  /** Approves the call that a run waits on. A paused run then needs {@link resume}. */
  approve(runId: string, details: DecisionDetails = {}): Answer<RunRecord, Shared> {
    return this.#decide(runId, true, details);
  }

  /** Denies the call that a run waits on. The model is told the reason. */
  deny(runId: string, details: DecisionDetails = {}): Answer<RunRecord, Shared> {
    return this.#decide(runId, false, details);
  }

  /** Says whether an interrupted call had its effect. */
  reconcile(runId: string, callId: string, finding: Reconciliation): Answer<RunRecord, Shared> {
    const settled = reconcileCall(this.#host.workspace, runId, callId, finding);
    return this.#answer(andThen(settled, ({ run }) => run));
  }

  /** Ends a run for good, live or not. */
  cancel(runId: string, options?: { by?: string; signal?: AbortSignal }): Promise<RunRecord> {
    return cancelRun(this.#host.workspace, runId, options);
  }

  /** What a run changed in files. The files' `patch` texts together are one that git takes. */
  async diff(runId: string): Promise<RunDiff> {
    return (await import("../host/changes.ts")).diffRun(this.#host.workspace, runId);
  }

  /** Carries a run's changes into the workspace, all or none. Throws `ChangesRefused`. */
  async apply(runId: string, options?: ApplyOptions): Promise<Applied> {
    return (await import("../host/changes.ts")).applyRun(this.#host, runId, options);
  }

  /** Takes a run's changes out of the workspace, all or none. Throws `ChangesRefused`. */
  async undo(runId: string, options?: ApplyOptions): Promise<Applied> {
    return (await import("../host/changes.ts")).undoRun(this.#host, runId, options);
  }

  /** Writes a run's whole tree to a file. Throws `RunRefused` while a process drives it. */
  async exportRun(runId: string, file: string): Promise<Exported> {
    return (await import("../host/travel.ts")).exportRun(this.#host.workspace, runId, file);
  }

  /** Loads an exported run. An approval of a call that has not run arrives as pending. */
  async importRun(file: string): Promise<Imported> {
    return (await import("../host/travel.ts")).importRun(this.#host, file);
  }

  /** Plays a run, or an exported file, through today's plan. A difference is no exception. */
  async replay(runIdOrFile: string, options?: ReplayOptions): Promise<Replayed> {
    return (await import("../host/travel.ts")).replayRun(this.#host, runIdOrFile, options);
  }

  /** Deletes old runs that have ended for good. */
  prune(options: PruneOptions): Answer<Pruned, Shared> {
    return this.#answer(pruneRuns(this.#host.workspace, options));
  }

  #answer<T>(answer: Awaitable<T>): Answer<T, Shared> {
    return answer as Answer<T, Shared>;
  }

  #decide(
    runId: string,
    approved: boolean,
    { callId, ...details }: DecisionDetails,
  ): Answer<RunRecord, Shared> {
    const decision = { ...details, approved, via: "handler" } as const;
    return this.#answer(
      andThen(decideCall(this.#host.workspace, runId, callId, decision), ({ run }) => run),
    );
  }
}

/** Opens the workspace at or above `cwd`. Throws a `ValidationError` if its config is invalid. */
export function openWorkspace(
  options: OpenOptions & { journalUrl: string | undefined },
): ContextWorkspace<true>;
export function openWorkspace(options?: OpenOptions): ContextWorkspace;
export function openWorkspace(options?: OpenOptions): ContextWorkspace<boolean> {
  return new ContextWorkspace(options);
}
