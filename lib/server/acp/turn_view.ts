// A run's events as an editor's updates, live or from the journal, and its approvals as requests.
import type {
  PermissionOption,
  RequestPermissionRequest,
  RequestPermissionResponse,
  SessionUpdate,
  ToolCall,
  ToolCallContent,
} from "@agentclientprotocol/sdk";
import type { Awaitable } from "../../base/async.ts";
import { messageOf } from "../../base/errors.ts";
import { objectIn } from "../../base/json.ts";
import { count } from "../../base/text.ts";
import type { Workspace } from "../../config/workspace.ts";
import { citationText } from "../../core/citations.ts";
import type { RunRecord } from "../../core/record.ts";
import type { RunState, Usage } from "../../core/state.ts";
import type { ApprovalHandler, CommittedEvent, Progress } from "../../host/runs.ts";
import type { Turn } from "../../host/turns.ts";
import { withoutNotes } from "../../models/additions.ts";
import type { Plan } from "../../resolve/plan.ts";
import { asContent, diffContent, fenced, inline } from "./content.ts";
import { type Call, idOf, imagesOf, resultContent, toolCallOf } from "./tool_call.ts";

/** What a view needs of the editor. */
export interface Editor {
  send(update: SessionUpdate): Promise<void>;
  ask(
    request: Omit<RequestPermissionRequest, "sessionId">,
    signal: AbortSignal,
  ): Promise<RequestPermissionResponse>;
  /** Stops the turn. */
  cancel(): void;
  warn(message: string): void;
}

const OPTIONS: PermissionOption[] = [
  { optionId: "once", kind: "allow_once", name: "Allow" },
  { optionId: "call", kind: "allow_always", name: "Allow this very call for this turn" },
  { optionId: "tool", kind: "allow_always", name: "Allow this tool for this turn" },
  { optionId: "deny", kind: "reject_once", name: "Deny" },
];

export class TurnView {
  readonly #workspace: Workspace;
  readonly #plan: Plan;
  readonly #editor: Editor;
  /** The calls that the editor shows as not ended. */
  readonly #open = new Set<string>();
  #sent: Promise<void> = Promise.resolve();
  #rootId: string | undefined;
  #messageId: string | undefined;
  #wasStreamed = false;
  #tokens = 0;

  constructor(workspace: Workspace, plan: Plan, editor: Editor) {
    this.#workspace = workspace;
    this.#plan = plan;
    this.#editor = editor;
  }

  say(text: string): Promise<void> {
    const content = { type: "text", text } as const;
    this.#send({ sessionUpdate: "agent_message_chunk", content, messageId: this.#messageId });
    return this.#sent;
  }

  onProgress = (progress: Progress): void => {
    if (progress.type === "warning") this.#editor.warn(progress.message);
    else if (progress.type === "retry") {
      this.#editor.warn(`${progress.reason}; trying again`);
      if (progress.run_id !== this.#rootId || !this.#wasStreamed) return;
      this.say("\n\n(The answer broke off, and starts again.)\n\n");
      this.#wasStreamed = false;
    } else if (progress.type === "text" && progress.run_id === this.#rootId && progress.delta) {
      this.#wasStreamed = true;
      this.say(progress.delta);
    }
  };

  onEvent = (event: CommittedEvent): void => {
    const { run_id, agent } = event;
    const isRoot = run_id === (this.#rootId ??= run_id);
    switch (event.type) {
      case "model_requested":
        if (isRoot) [this.#messageId, this.#wasStreamed] = [`${run_id}:${event.sequence}`, false];
        return;
      case "model_responded":
        if (isRoot) this.#tokens = event.usage.input_tokens + event.usage.output_tokens;
        if (isRoot && event.text && !this.#wasStreamed) this.say(event.text);
        for (const { id: call_id, name: tool, arguments: args } of event.calls) {
          const given = objectIn(args) ?? {};
          this.#announce(this.#shown({ run_id, call_id, agent, tool, arguments: given }));
        }
        return;
      case "tool_started": {
        const call = this.#shown(event);
        return this.#send({ sessionUpdate: "tool_call_update", ...call, status: "in_progress" });
      }
      case "tool_finished": {
        const content = () => resultContent(this.#workspace, event);
        return this.#close(idOf(event), event.status === "ok", content);
      }
      case "tool_reconciled":
      case "preparation_finished":
        if ("outcome" in event && event.outcome === "not-done") return;
        return this.#close(idOf(event), true, () => []);
    }
  };

  /** The editor's person decides. Anything but one of the offered answers approves nothing. */
  approvals: ApprovalHandler = async (call, signal) => {
    const { diff, warning, arguments: args } = call;
    const shown = this.#shown(call);
    const content = diff ? diffContent(diff, this.#workspace.root) : [];
    if (!diff || shown.kind !== "edit") {
      content.push(asContent(fenced(JSON.stringify(args, null, 2), "json")));
    }
    if (warning) content.push(asContent(fenced(warning)));
    const toolCall = { ...shown, content };
    if (!this.#open.has(toolCall.toolCallId)) this.#announce(toolCall);
    await this.#sent;
    const { outcome } = await this.#editor.ask({ toolCall, options: OPTIONS }, signal);
    if (outcome.outcome === "cancelled") {
      if (!signal.aborted) this.#editor.cancel();
      return "pause";
    }
    const always = (["call", "tool"] as const).find((scope) => scope === outcome.optionId);
    return { approved: always !== undefined || outcome.optionId === "once", via: "editor", always };
  };

  /** Ends the calls that have no result, and resolves once all has been sent. */
  settle(): Promise<void> {
    for (const id of this.#open) {
      this.#close(id, false, () => [asContent("The turn ended before this call did.")]);
    }
    return this.#sent;
  }

  /** What a person should know after a turn. `spent` is the whole conversation's. */
  end({ citations, staged, changes }: RunRecord, spent: Usage): Promise<void> {
    const unseen = citations.filter(({ seen }) => !seen).map(citationText).map(inline);
    if (unseen.length) this.say(`\n\nCited, but never shown to the model: ${unseen.join(", ")}`);
    if (staged && changes.length) {
      this.say(`\n\n${count(changes.length, "file")} staged: /diff shows, and /apply applies.`);
    }
    const size = this.#plan.root.model.context_tokens;
    const cost = spent.cost_usd === null ? null : { amount: spent.cost_usd, currency: "USD" };
    if (size) this.#send({ sessionUpdate: "usage_update", used: this.#tokens, size, cost });
    return this.#sent;
  }

  async replay({ state, until }: Turn): Promise<void> {
    const { input, images } = state.start;
    const text = { type: "text", text: withoutNotes(input) } as const;
    for (const content of [text, ...await imagesOf(this.#workspace, images)]) {
      this.#send({ sessionUpdate: "user_message_chunk", messageId: state.id, content });
    }
    const play = ({ id: run_id, start: { agent }, events, children }: RunState, end?: number) => {
      for (const event of events.slice(0, end)) {
        const child = event.type === "tool_finished" && children.get(event.call_id);
        if (child) play(child);
        this.onEvent({ ...event, run_id, agent });
      }
    };
    this.#rootId = state.id;
    play(state, until);
    await this.settle();
  }

  #shown(call: Call): ToolCall {
    return toolCallOf(call, this.#plan, this.#workspace.root);
  }

  /** Updates go in order, though some need the journal first. */
  #send(update: SessionUpdate | (() => Promise<SessionUpdate>)): void {
    this.#sent = this.#sent
      .then(async () => this.#editor.send(typeof update === "function" ? await update() : update))
      .catch((error) => this.#editor.warn(`a result could not be shown: ${messageOf(error)}`));
  }

  #announce(call: ToolCall): void {
    this.#open.add(call.toolCallId);
    this.#send({ sessionUpdate: "tool_call", ...call, status: "pending" });
  }

  #close(toolCallId: string, isOk: boolean, content: () => Awaitable<ToolCallContent[]>): void {
    if (!this.#open.delete(toolCallId)) return;
    const status = isOk ? "completed" : "failed";
    const update = { sessionUpdate: "tool_call_update", toolCallId, status } as const;
    this.#send(async () => ({ ...update, content: await content() }));
  }
}
