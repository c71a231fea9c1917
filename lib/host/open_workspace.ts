import { andThen, type Awaitable } from "../base/async.ts";
import type { JsonObject } from "../base/json.ts";
import { Consent } from "../config/consent.ts";
import { findLocations, type Locations } from "../config/locations.ts";
import { inspectWorkspace, loadWorkspace } from "../config/workspace.ts";
import type { ProfileOptions, ProfilePrompt, ProfileSummary } from "../profiles/profile.ts";
import { type AgentView, describePlan } from "../resolve/describe.ts";
import { type Review, review } from "../resolve/review.ts";
import {
  type Document,
  getDocument,
  search,
  type SearchRequest,
  type SearchResult,
  type SyncOptions,
  type SyncReport,
} from "../retrieval/mod.ts";
import type { EmbedReport } from "../retrieval/vectors/embed_index.ts";
import type { PendingCall, RunRecord } from "../core/record.ts";
import type { Pruned } from "../journal/journal.ts";
import type { Replayed, ReplayOptions } from "../replay/replay.ts";
import type { ResumeOptions, RunOptions } from "../runtime/options.ts";
import type { Imported } from "../transfer/import.ts";
import type { Applied, ApplyOptions, RunDiff } from "./changes.ts";
import type { BatchOptions, BatchReport, CaseSource } from "./batch.ts";
import type { BatchLine, StoredBatch } from "./batches.ts";
import type { Conversation, ConversationOptions } from "./conversation.ts";
import { cancelRun, decideCall, reconcileCall, type Reconciliation } from "./decisions.ts";
import type { Extensions } from "./extensions.ts";
import { type HistoryOptions, listPending, listRuns, loadRun } from "./history.ts";
import type { Host } from "./host.ts";
import { type Inspection, inspection, type InspectOptions } from "./inspect.ts";
import { planOf } from "./plans.ts";
import { type PruneOptions, pruneRuns } from "./prune.ts";
import {
  AgentSession,
  type AgentSessionOptions,
  type ContinueOptions,
  continueRun,
  resumeRun,
  runAgent,
} from "./runs.ts";
import type { SentTrace, TraceOptions } from "./trace.ts";
import type { Exported } from "./travel.ts";
import { sumUsage, type UsageOptions, type UsageReport } from "./usage.ts";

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

  /** Every problem in the config, the agents and the bindings. */
  validate(): Review {
    const { workspace, extensions } = this.#host;
    return review(inspectWorkspace(workspace.locations), extensions, "all");
  }

  /** An agent's resolved plan, as `ctx agent show --json` gives it. */
  describe(agent: string): AgentView {
    return describePlan(planOf(this.#host, agent));
  }

  /** Brings the index up to date. A source that fails has an `error` in its report. */
  async sync(options: Omit<SyncOptions, "consent" | "connectors"> = {}): Promise<SyncReport[]> {
    const { workspace, consent, extensions: { connectors } } = this.#host;
    const { syncSources } = await import("../retrieval/sync.ts");
    return await syncSources(workspace, { ...options, consent, connectors });
  }

  /** Embeds the indexed text that has no vector yet, as `ctx embed pending` does. */
  async embed({ signal }: { signal?: AbortSignal } = {}): Promise<EmbedReport> {
    const { workspace, consent } = this.#host;
    const { embedIndex } = await import("../retrieval/vectors/embed_index.ts");
    return await embedIndex(workspace, { consent, signal });
  }

  /** Searches the index. */
  search(
    query: string,
    { signal, ...request }: Omit<SearchRequest, "query"> & { signal?: AbortSignal } = {},
  ): Promise<SearchResult[]> {
    const { workspace, consent } = this.#host;
    return search(workspace, { ...request, query }, { consent, signal });
  }

  /** The indexed document with this id, if there is one. */
  async get(id: string): Promise<Document | undefined> {
    const { workspace, consent } = this.#host;
    await consent.require(consent.reachOf("db"));
    return getDocument(workspace, id);
  }

  /** The profiles: inline, scripted, the host's own, and one for each agent. */
  async profiles(options: ProfileOptions = {}): Promise<ProfileSummary[]> {
    return (await import("./host_profiles.ts")).listProfiles(this.#host, options);
  }

  /** A profile's prompt. This calls no model and records no run. */
  async resolveProfile(
    name: string,
    args: JsonObject = {},
    options: ProfileOptions = {},
  ): Promise<ProfilePrompt> {
    return (await import("./host_profiles.ts")).resolveProfile(this.#host, name, args, options);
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
    return (await import("./batch.ts")).runBatch(this.#host, agent, cases, options);
  }

  /** The latest batches, newest first. */
  async batches(limit?: number): Promise<BatchLine[]> {
    return (await import("./batches.ts")).listBatches(this.#host.workspace, limit);
  }

  /** A batch's results as the journal has them now, whichever processes ran its cases. */
  async batchResults(id: string): Promise<StoredBatch> {
    return (await import("./batches.ts")).readBatch(this.#host.workspace, id);
  }

  /** Opens a conversation, whose turns are runs that go on from each other. Dispose of it. */
  async conversation(agent: string, options?: ConversationOptions): Promise<Conversation> {
    return (await import("./conversation.ts")).Conversation.open(() => this.#host, agent, options);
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

  /** Sends the spans of a run's whole tree to an OpenTelemetry collector. */
  async trace(runId: string, options?: TraceOptions): Promise<SentTrace> {
    return (await import("./trace.ts")).traceRun(this.#host.workspace, runId, options);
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
    return (await import("./changes.ts")).diffRun(this.#host.workspace, runId);
  }

  /** Carries a run's changes into the workspace, all or none. Throws `ChangesRefused`. */
  async apply(runId: string, options?: ApplyOptions): Promise<Applied> {
    return (await import("./changes.ts")).applyRun(this.#host, runId, options);
  }

  /** Takes a run's changes out of the workspace, all or none. Throws `ChangesRefused`. */
  async undo(runId: string, options?: ApplyOptions): Promise<Applied> {
    return (await import("./changes.ts")).undoRun(this.#host, runId, options);
  }

  /** Writes a run's whole tree to a file. Throws `RunRefused` while a process drives it. */
  async exportRun(runId: string, file: string): Promise<Exported> {
    return (await import("./travel.ts")).exportRun(this.#host.workspace, runId, file);
  }

  /** Loads an exported run. An approval of a call that has not run arrives as pending. */
  async importRun(file: string): Promise<Imported> {
    return (await import("./travel.ts")).importRun(this.#host, file);
  }

  /** Plays a run, or an exported file, through today's plan. A difference is no exception. */
  async replay(runIdOrFile: string, options?: ReplayOptions): Promise<Replayed> {
    return (await import("./travel.ts")).replayRun(this.#host, runIdOrFile, options);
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
