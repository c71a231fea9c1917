import { InputError } from "../../base/errors.ts";
import { count, oneLine } from "../../base/text.ts";
import { listRuns } from "../../host/history.ts";
import { RunRefused } from "../../host/runs.ts";
import { withoutNotes } from "../../models/additions.ts";
import type { Handler } from "../command.ts";
import type { Invocation } from "../invocation.ts";
import { canAsk } from "../prompt.ts";
import { reportError } from "../report_error.ts";
import { waitingText } from "../runs/run_text.ts";
import { bold, dim, note } from "../terminal.ts";
import type { Entered } from "./editor.ts";
import { type Messages, pipedMessages, typedMessages } from "./messages.ts";
import { complete, isCommand, runCommand } from "./slash.ts";
import { Chat, conversationOf } from "./state.ts";

/** How many of the agent's runs the history of inputs goes back. */
const HISTORY_RUNS = 100;

/** The latest runs that a person asked the agent for, newest first. */
async function latestRuns({ workspace, args: [agent] }: Invocation) {
  const runs = await listRuns(workspace, { agent, limit: HISTORY_RUNS });
  return runs.filter(({ parent_id, batch }) => !parent_id && !batch);
}

async function runToContinue(call: Invocation): Promise<string | undefined> {
  const given = call.text("continue");
  if (given !== "last") return given;
  const [latest] = await latestRuns(call);
  if (latest) return latest.id;
  throw new InputError("not_found", `${call.args[0]} has no run to go on from`, {
    hint: "drop --continue to start a conversation",
  });
}

function greet({ conversation: { agent, staged, turns } }: Chat): void {
  const where = staged ? ", on a private copy" : "";
  note("Chat with ", bold(agent), where, dim(". /help lists the commands."));
  const last = turns.at(-1);
  if (!last) return;
  note(dim(`After ${count(turns.length, "turn")}. The latest:`));
  note(dim(`  you: ${oneLine(withoutNotes(last.input), 200)}`));
  note(dim(`  ${agent}: ${oneLine(last.output ?? last.error?.message ?? last.status, 400)}`));
}

/** Carries out a message or a command, and gives its exit code. No error ends the chat. */
async function take(chat: Chat, { shown, text }: Entered, messages: Messages, end: AbortSignal) {
  const { call } = chat;
  const stop = new AbortController();
  let presses = 0;
  using _keys = messages.onInterrupt?.(() => {
    // A third Ctrl-C exits, in case the turn does not stop.
    if (++presses > 2) {
      messages[Symbol.dispose]();
      Deno.exit(130);
    }
    stop.abort(new DOMException("stopped", "AbortError"));
  });
  const signal = AbortSignal.any([end, stop.signal]);
  try {
    return await (isCommand(shown) ? runCommand(chat, text, signal) : chat.say(text, signal)) ?? 0;
  } catch (error) {
    const code = reportError(error, { json: call.json, debug: call.has("debug") });
    if (!(error instanceof RunRefused)) return code;
    if (error.record.pending.length) note(waitingText(call.ctx, error.record));
    return 4;
  }
}

export const chat: Handler = async (call) => {
  const signal = call.stopSignal();
  const isLive = canAsk();
  // Loading it here shows the config's warnings once, and not at every turn.
  call.workspace;
  const continues = await runToContinue(call);
  await using chat = new Chat(call, await conversationOf(call, { continues }));
  const inputs = isLive ? (await latestRuns(call)).map(({ input }) => withoutNotes(input)) : [];
  if (isLive) greet(chat);
  using messages = isLive
    ? await typedMessages({ history: [...new Set(inputs)], completer: complete, signal })
    : pipedMessages(signal);
  for (let message; !chat.isOver && (message = await messages.next());) {
    if (!message.text.trim()) continue;
    const code = await take(chat, message, messages, signal);
    // A script's later lines count on the earlier ones.
    if (code && !isLive) return code;
    signal.throwIfAborted();
  }
};
