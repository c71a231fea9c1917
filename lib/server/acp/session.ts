// One thread of an editor. It is a named conversation, so any later process can load it.
import {
  type AgentContext,
  type ContentBlock,
  type PromptResponse,
  RequestError,
  type SessionUpdate,
  type StopReason,
} from "@agentclientprotocol/sdk";
import { CtxError, InputError } from "../../base/errors.ts";
import { own } from "../../base/json.ts";
import { Conversation } from "../../host/conversation.ts";
import { loadRun } from "../../host/history.ts";
import type { Host } from "../../host/host.ts";
import { planOf } from "../../host/plans.ts";
import { earlierTurns, latestTurn, turnKey } from "../../host/turns.ts";
import { agentsOf, choicesOf, type Chosen, chosenWith } from "./choices.ts";
import { commandIn, runCommand } from "./commands.ts";
import { promptOf } from "./prompt.ts";
import { TurnView } from "./turn_view.ts";

/** What the command line says for every session. */
export interface Settings extends Omit<Chosen, "agent"> {
  /** The workspace at a folder, as it is now. */
  hostAt(cwd?: string): Host;
  /** The only agent to offer. */
  agent?: string;
  approve: readonly string[];
  sync: boolean;
  warn(message: string): void;
}

interface Place {
  client: AgentContext;
  /** Whether the editor shows notices. Otherwise a warning goes only to its log. */
  takesNotices: boolean;
  cwd: string;
  settings: Settings;
}

/** The failures that the protocol has a word for. Its "refusal" means a prompt that is forgotten. */
const STOP_REASONS: Record<string, StopReason> = {
  turn_budget: "max_turn_requests",
  time_budget: "max_turn_requests",
  token_budget: "max_tokens",
  cost_budget: "max_tokens",
  output_cut_off: "max_tokens",
};

function conversationAt(
  { settings, cwd }: Place,
  { agent, model, staged }: Chosen,
  continues: string | undefined,
): Promise<Conversation> {
  const options = { model, staged, sync: settings.sync, continues };
  return Conversation.open(() => settings.hostAt(cwd), agent, options);
}

export class EditorSession implements AsyncDisposable {
  readonly #place: Place;
  #conversation: Conversation;
  /** How many turns have been taken under the session's id. */
  #taken = 0;
  #busy: { stop: AbortController; done: Promise<unknown> } | undefined;

  private constructor(readonly id: string, place: Place, conversation: Conversation) {
    this.#place = place;
    this.#conversation = conversation;
  }

  /** The session `id`, which may also be any run's id; without one, a new session. */
  static async open(place: Place, id?: string): Promise<EditorSession> {
    const { settings, cwd } = place;
    const host = settings.hostAt(cwd);
    for (const warning of host.workspace.warnings) settings.warn(warning);
    const latest = id === undefined ? undefined : await latestTurn(host.workspace, id);
    if (id !== undefined && !latest?.id) throw RequestError.sessionNotFound(id);
    const earlier = latest?.id ? (await loadRun(host.workspace, latest.id)).state : undefined;
    const agent = settings.agent ?? earlier?.start.agent ?? agentsOf(host)[0]?.id;
    if (agent === undefined) {
      throw new InputError("not_found", `${host.workspace.root} has no agent that can run`, {
        hint: "make one with `ctx init`, or see what is wrong with `ctx agent validate`",
      });
    }
    const model = earlier ? undefined : settings.model;
    const conversation = await conversationAt(place, { ...settings, agent, model }, earlier?.id);
    const session = new EditorSession(id ?? crypto.randomUUID(), place, conversation);
    session.#taken = latest?.taken ?? 0;
    return session;
  }

  /** The agents, models and places of work that the editor can pick from. */
  choices(): ReturnType<typeof choicesOf> {
    return choicesOf(this.#host(), this.#conversation, this.#place.settings.agent);
  }

  choose(id: string, value: string): Promise<void> {
    return this.#alone(async () => {
      const chosen = chosenWith(this.#conversation, this.choices().configOptions, id, value);
      if (id !== "model") return await this.#reopen(chosen, this.#conversation.turns.at(-1)?.id);
      this.#conversation.check({ model: chosen.model });
      this.#conversation.model = chosen.model;
    });
  }

  /** A write fails only when the editor has gone, and that ends the session anyway. */
  send = (update: SessionUpdate): Promise<void> =>
    this.#place.client.notify("session/update", { sessionId: this.id, update }).catch(() => {});

  /** Sends the whole conversation, as it was shown when it took place. */
  replay(): Promise<void> {
    return this.#alone(async () => {
      await this.#catchUp();
      const last = this.#conversation.turns.at(-1);
      const view = this.#view();
      for (const turn of last ? await earlierTurns(this.#host().workspace, last.id) : []) {
        await view.replay(turn);
      }
    });
  }

  prompt(blocks: ContentBlock[], request: AbortSignal): Promise<PromptResponse> {
    return this.#alone(async (stop) => {
      const signal = AbortSignal.any([stop, request]);
      try {
        await this.#catchUp();
        signal.throwIfAborted();
        const stopReason = await this.#answer(blocks, signal);
        return { stopReason: signal.aborted ? "cancelled" : stopReason };
      } catch (error) {
        if (signal.aborted) return { stopReason: "cancelled" };
        throw error;
      }
    });
  }

  cancel(): void {
    this.#busy?.stop.abort();
  }

  async [Symbol.asyncDispose](): Promise<void> {
    this.cancel();
    await this.#busy?.done;
    await this.#conversation[Symbol.asyncDispose]();
  }

  #host(): Host {
    return this.#place.settings.hostAt(this.#place.cwd);
  }

  #view(host = this.#host()): TurnView {
    const { client, takesNotices, settings } = this.#place;
    const { agent, model } = this.#conversation;
    return new TurnView(host.workspace, planOf(host, agent, model), {
      send: this.send,
      ask: (request, cancellationSignal) =>
        client.request("session/request_permission", { sessionId: this.id, ...request }, {
          cancellationSignal,
        }),
      cancel: () => this.cancel(),
      warn: (title) => {
        settings.warn(title);
        if (takesNotices) this.send({ sessionUpdate: "notice", severity: "warning", title });
      },
    });
  }

  /** Does one thing at a time. What follows a cancel waits for the turn to stop. */
  async #alone<T>(work: (stop: AbortSignal) => Promise<T>): Promise<T> {
    const before = this.#busy;
    if (before && !before.stop.signal.aborted) {
      throw new CtxError("session_busy", "this session is in the middle of a turn", {
        hint: "wait for it, or cancel it",
      });
    }
    const stop = new AbortController();
    // It is the busy one already while it waits, so that a cancel meanwhile reaches it.
    const result = Promise.resolve(before?.done).then(() => work(stop.signal)).finally(() => {
      if (this.#busy?.stop === stop) this.#busy = undefined;
    });
    this.#busy = { stop, done: result.catch(() => {}) };
    return await result;
  }

  async #reopen(chosen: Chosen, continues: string | undefined): Promise<void> {
    const next = await conversationAt(this.#place, chosen, continues);
    await using _before = this.#conversation;
    this.#conversation = next;
  }

  /** Takes in the turns that another process has added to this session. */
  async #catchUp(): Promise<void> {
    const { id, taken } = await latestTurn(this.#host().workspace, this.id, this.#taken);
    if (taken !== this.#taken) await this.#reopen(this.#conversation, id);
    this.#taken = taken;
  }

  async #answer(blocks: ContentBlock[], signal: AbortSignal): Promise<StopReason> {
    const conversation = this.#conversation;
    const host = this.#host();
    const view = this.#view(host);
    const command = commandIn(blocks);
    if (command) {
      await view.say(await runCommand(command, host, conversation, signal));
      return "end_turn";
    }
    const { input, attach } = promptOf(blocks, host.workspace.root);
    const before = conversation.turns.length;
    const record = await conversation.say(input, {
      attach,
      signal,
      runKey: turnKey(this.id, this.#taken + 1),
      approve: this.#place.settings.approve,
      approvals: view.approvals,
      onEvent: view.onEvent,
      onProgress: view.onProgress,
    }).finally(() => {
      this.#taken += conversation.turns.length - before;
      return view.settle();
    });
    const { status, error } = record;
    // No editor resumes a run, so one that was stopped must not be left waiting.
    if (!error || signal.aborted) await conversation.endTurn();
    await view.end(record, conversation.usage);
    if (status !== "failed" || !error) return status === "completed" ? "end_turn" : "cancelled";
    const reason = own(STOP_REASONS, error.code);
    if (!reason) throw new CtxError(error.code, error.message, { hint: error.hint });
    await view.say(`\n\n${error.message}. Send a message to go on.`);
    return reason;
  }
}
