// Turn after turn with one agent, for the chat and for editors. Each turn is an ordinary run that
// goes on from the one before, so the journal is all that a conversation is kept in.
import { InputError } from "../base/errors.ts";
import { fingerprint } from "../base/hash.ts";
import { fold } from "../core/fold.ts";
import { recordOf, type RunRecord } from "../core/record.ts";
import { addUsage, isPreparation, NO_USAGE, type Usage } from "../core/state.ts";
import { withNote } from "../models/additions.ts";
import { planIdentity } from "../resolve/identity.ts";
import type { DriveOptions, RunOptions } from "../runtime/options.ts";
import { checkApproveNames } from "../runtime/session.ts";
import { checkInput } from "../runtime/start.ts";
import { cancelRun } from "./decisions.ts";
import { keptModel } from "./follow_up.ts";
import { loadRun } from "./history.ts";
import type { Host } from "./host.ts";
import { planOf } from "./plans.ts";
import { AgentSession, type CommittedEvent } from "./runs.ts";
import { earlierTurns } from "./turns.ts";

/** How to open a {@link Conversation}. */
export interface ConversationOptions extends Pick<RunOptions, "model" | "staged" | "sync"> {
  /** The run to go on from. */
  continues?: string;
}

/** How to take one turn. */
export type TurnOptions = Omit<RunOptions, "model" | "staged" | "sync">;

/**
 * A conversation with one agent, a turn at a time. Each turn has today's plan and a fresh index, and
 * keeps the Workers and servers of the turn before unless the plan has changed. Dispose of it.
 */
export class Conversation implements AsyncDisposable {
  /** The alias for the next turns; the agent's own if undefined. */
  model: string | undefined;
  readonly #host: () => Host;
  readonly #options: ConversationOptions;
  readonly #turns: RunRecord[] = [];
  readonly #dropped: RunRecord[] = [];
  /** The ids of the turns that were undone, and whether the model has been told. */
  readonly #undone = new Map<string, boolean>();
  #open: { session: AgentSession; plan: string; started: Set<string> } | undefined;
  /** The latest turn, if it was taken here and could still resume. */
  #unfinished: string | undefined;

  private constructor(host: () => Host, readonly agent: string, options: ConversationOptions) {
    this.#host = host;
    this.#options = { ...options };
    this.model = options.model;
  }

  /** `host` gives the workspace as it is now. Throws if the agent cannot be resolved. */
  static async open(
    host: () => Host,
    agent: string,
    options: ConversationOptions = {},
  ): Promise<Conversation> {
    const conversation = new Conversation(host, agent, options);
    const now = host();
    if (options.continues !== undefined) {
      const turns = await earlierTurns(now.workspace, options.continues, agent);
      for (const { record } of turns) conversation.#turns.push(record);
      conversation.model ??= keptModel(now.workspace, turns.at(-1)!.state);
    }
    planOf(now, agent, conversation.model);
    return conversation;
  }

  /** Every turn so far, oldest first. */
  get turns(): readonly RunRecord[] {
    return this.#turns;
  }

  /** What all the turns have spent, also those that were taken back. */
  get usage(): Usage {
    return [...this.#dropped, ...this.#turns].reduce(
      (sum, { usage }) => addUsage(sum, usage),
      NO_USAGE,
    );
  }

  /** Whether the next turn works on a private copy. */
  get staged(): boolean {
    return Boolean(this.#options.staged || this.#turns.at(-1)?.staged);
  }

  /** Throws unless the agent can run on the alias `model`, with these names approved. */
  check({ model = this.model, approve }: Pick<RunOptions, "model" | "approve">): void {
    checkApproveNames(planOf(this.#host(), this.agent, model), approve);
  }

  /** Takes a turn. One that was stopped here is ended first, so that nothing resumes it later. */
  async say(input: string, options: TurnOptions = {}): Promise<RunRecord> {
    checkInput(input, options.runKey);
    let first: CommittedEvent | undefined;
    const onEvent = (event: CommittedEvent) => {
      first ??= event;
      options.onEvent?.(event);
    };
    try {
      return this.#add(
        await this.#inSession(options, async (session, approvals) => {
          await this.endTurn();
          const last = this.#turns.at(-1);
          const own = { approvals, onEvent, continues: last && { runId: last.id } };
          return await session.run(this.#withUndone(input), { ...options, ...own });
        }),
      );
    } catch (error) {
      // A run that lost its journal may have acted, so it stays a turn. The rest is read later.
      if (first?.type === "run_started") this.#add(recordOf(fold(first.run_id, [first])));
      throw error;
    }
  }

  /** Goes on with the latest turn, which had paused or failed. */
  async resume(options: DriveOptions & { restartMcp?: boolean } = {}): Promise<RunRecord> {
    const last = this.#turns.at(-1);
    if (!last || last.status === "completed") {
      throw new InputError("usage", "no turn is unfinished", { hint: "send a message" });
    }
    const record = await this.#inSession(
      options,
      (session, approvals) => session.resume(last.id, { ...options, approvals }),
    );
    this.#turns[this.#turns.length - 1] = record;
    return this.#stopped(record);
  }

  /** Ends a stopped turn for good. The model will hear that a call cut short may have acted. */
  async endTurn(): Promise<void> {
    if (this.#unfinished === undefined) return;
    this.#turns[this.#turns.length - 1] = await cancelRun(this.#host().workspace, this.#unfinished);
    this.#unfinished = undefined;
  }

  /** Leaves the latest turn out of the conversation, and gives it. Files in the workspace stay. */
  async back(): Promise<RunRecord> {
    await this.endTurn();
    const last = this.#turns.pop();
    if (!last) throw new InputError("usage", "there is no turn to take back");
    this.#dropped.push(last);
    // A turn is staged if the one before it was. If none is left, only this keeps the next one
    // staged.
    this.#options.staged ||= last.staged;
    return last;
  }

  /**
   * The turn that `verb` is for. A staged turn holds the changes of all before it. In place, undo
   * walks back through the turns that changed files, and apply walks forward again.
   */
  async turnFor(verb: "diff" | "apply" | "undo"): Promise<RunRecord> {
    if (this.#unfinished !== undefined) {
      const { state, live } = await loadRun(this.#host().workspace, this.#unfinished);
      this.#turns[this.#turns.length - 1] = recordOf(state, live);
    }
    const last = this.#turns.at(-1);
    const changed = this.#turns.filter(({ changes }) => changes.length);
    const isUndone = ({ id }: RunRecord) => this.#undone.has(id);
    const turn = last?.staged
      ? last
      : verb === "apply"
      ? changed.find(isUndone)
      : changed.findLast((turn) => !isUndone(turn));
    if (turn) return turn;
    const why = verb === "apply" && changed.length
      ? "the changes are in the workspace already"
      : `no turn has changed a file${changed.length ? " that was not undone" : ""}`;
    throw new InputError("no_changes", `nothing to ${verb === "diff" ? "show" : verb}: ${why}`);
  }

  /** Notes that a turn's changes were applied or undone. The next turn tells the model of an undo. */
  carried(verb: "apply" | "undo", { id, staged }: RunRecord): void {
    if (verb === "apply") this.#undone.delete(id);
    else if (!staged) this.#undone.set(id, false);
  }

  async [Symbol.asyncDispose](): Promise<void> {
    const open = this.#open;
    this.#open = undefined;
    await open?.session[Symbol.asyncDispose]();
  }

  #add(record: RunRecord): RunRecord {
    for (const id of this.#undone.keys()) this.#undone.set(id, true);
    this.#turns.push(record);
    return this.#stopped(record);
  }

  #stopped(record: RunRecord): RunRecord {
    const isOver = record.status === "completed" || record.status === "cancelled";
    this.#unfinished = isOver ? undefined : record.id;
    return record;
  }

  #withUndone(input: string): string {
    const untold = this.#turns.filter(({ id }) => this.#undone.get(id) === false);
    const paths = new Set(untold.flatMap(({ changes }) => changes.map(({ path }) => path)));
    if (paths.size === 0) return input;
    const named = JSON.stringify([...paths].slice(0, 20));
    return withNote(input, `The user undid your latest changes, so read these again: ${named}`);
  }

  /** Gives `drive` the session for today's plan, and the way to settle approvals in it. */
  async #inSession(
    { signal, onProgress, approvals }: DriveOptions,
    drive: (session: AgentSession, approvals: DriveOptions["approvals"]) => Promise<RunRecord>,
  ): Promise<RunRecord> {
    const { agent, model } = this;
    const host = this.#host();
    const resolved = planOf(host, agent, model);
    const plan = fingerprint([planIdentity(resolved), host.workspace.config, model ?? null]);
    if (this.#open?.plan === plan) {
      await host.consent.require(resolved.reach);
      await this.#open.session.filesChanged();
      return await drive(this.#open.session, askingOnce(approvals, this.#open.started));
    }
    await this[Symbol.asyncDispose]();
    const options = { sync: this.#options.sync, staged: this.staged, model, signal, onProgress };
    this.#open = { plan, session: new AgentSession(host, agent, options), started: new Set() };
    try {
      return await drive(this.#open.session, askingOnce(approvals, this.#open.started));
    } catch (error) {
      // A session that could not open would give the same error for good.
      await this[Symbol.asyncDispose]();
      throw error;
    }
  }
}

/** A server stays up between turns, so the yes to its start is not asked for again. */
function askingOnce(
  approvals: DriveOptions["approvals"],
  started: Set<string>,
): DriveOptions["approvals"] {
  if (typeof approvals !== "function") return approvals;
  return async (call, signal) => {
    if (!isPreparation(call.call_id)) return await approvals(call, signal);
    if (started.has(call.call_id)) {
      return { approved: true, via: "always", reason: "it was started in an earlier turn" };
    }
    const answer = await approvals(call, signal);
    if ((typeof answer === "object" ? answer.approved : answer) === true) started.add(call.call_id);
    return answer;
  };
}
