// One chat: its conversation, what goes with the next message, and how a turn is shown.
import { count } from "../../base/text.ts";
import type { RunRecord } from "../../core/record.ts";
import { Conversation, type ConversationOptions } from "../../host/conversation.ts";
import type { DriveOptions } from "../../host/runs.ts";
import type { Invocation } from "../invocation.ts";
import { noteFault } from "../report_error.ts";
import { approvalMode } from "../runs/approval_mode.ts";
import { exitCodeOf } from "../runs/drive.ts";
import { LiveView } from "../runs/live_view.ts";
import { citationsText, costText, statusText, usageText, waitingText } from "../runs/run_text.ts";
import { dim, note, print, printJson } from "../terminal.ts";

export function conversationOf(call: Invocation, given: ConversationOptions) {
  const flags = { model: call.text("model"), staged: call.has("staged") };
  const options = { ...flags, sync: !call.has("no-sync"), ...given };
  return Conversation.open(() => call.hostAt(), call.args[0]!, options);
}

export class Chat implements AsyncDisposable {
  attach: string[];
  approve: string[];
  isOver = false;
  readonly #approvals: DriveOptions["approvals"];

  constructor(readonly call: Invocation, public conversation: Conversation) {
    this.attach = call.list("attach");
    this.approve = call.list("approve");
    this.#approvals = approvalMode(call);
    conversation.check({ approve: this.approve });
  }

  /** Sends a message with the files that wait for one, and gives the turn's exit code. */
  say(input: string, signal: AbortSignal): Promise<number> {
    return this.turn(signal, async (options) => {
      try {
        const record = await this.conversation.say(input, { ...options, attach: this.attach });
        this.attach = [];
        return record;
      } catch (error) {
        if (this.attach.length) note(dim("The attached files still wait; /attach drops them."));
        throw error;
      }
    });
  }

  /** Drives a turn, shows it as it goes, and gives its exit code. */
  async turn(
    signal: AbortSignal,
    drive: (options: DriveOptions) => Promise<RunRecord>,
  ): Promise<number> {
    const { call: { json, ctx }, approve } = this;
    const view = new LiveView({ json, events: false, ctx });
    const { onEvent, onProgress } = view;
    const record = await drive({ approvals: this.#approvals, approve, signal, onEvent, onProgress })
      .finally(() => view.settle());
    const { output, error } = record;
    if (json) printJson(record, 0);
    else if (output !== null && output !== view.streamed) print(output.replace(/\n$/, ""));
    if (error) noteFault(error.message, exitCodeOf(record) === 5 ? undefined : error.hint);
    if (!json) this.#noteEnd(record);
    return exitCodeOf(record);
  }

  async startAnew(): Promise<void> {
    const { model, staged } = this.conversation;
    const next = await conversationOf(this.call, { model, staged });
    await this[Symbol.asyncDispose]();
    this.conversation = next;
  }

  async [Symbol.asyncDispose](): Promise<void> {
    const { call, conversation } = this;
    const last = conversation.turns.at(-1);
    if (last && !call.json) {
      const command = `${call.ctx} agent chat ${last.agent} --continue ${last.id.slice(0, 8)}`;
      note(dim(`Come back to it with: ${command}`));
    }
    await conversation[Symbol.asyncDispose]();
  }

  #noteEnd(record: RunRecord): void {
    const { id, status, usage, changes, staged, pending } = record;
    const { turns, usage: all } = this.conversation;
    const cited = citationsText(record);
    if (cited) note(cited);
    if (status === "waiting_approval") note(waitingText(this.call.ctx, record));
    const sum = all.cost_usd === null
      ? all.input_tokens && `${all.input_tokens + all.output_tokens} tokens`
      : costText(all);
    const soFar = turns.length > 1 && sum ? `; ${sum} so far` : "";
    note(dim(`run ${id.slice(0, 8)} `), statusText(status), dim(` (${usageText(usage)}${soFar})`));
    if (changes.length) {
      const files = count(changes.length, "file");
      note(dim(staged ? `${files} staged: /diff, /apply` : `${files} changed: /diff, /undo`));
    }
    if (status === "completed" || status === "cancelled") return;
    const cut = pending.find(({ reason }) => reason === "uncertain");
    const next = cut
      ? `${cut.tool} may or may not have had its effect. Your next message tells the model so.`
      : exitCodeOf(record) === 5
      ? "Your next message goes on with fresh budgets."
      : `Go on with a message or /resume${status === "failed" ? "; /back drops this turn" : ""}.`;
    note(dim(next));
  }
}
