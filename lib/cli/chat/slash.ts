// The chat's commands, and their completion.
import { basename, dirname, resolve } from "node:path";
import { optionalEnv } from "../../base/env.ts";
import { InputError } from "../../base/errors.ts";
import { statIfPresent } from "../../base/files.ts";
import { own } from "../../base/json.ts";
import { suggest } from "../../base/suggest.ts";
import { count, oneLine } from "../../base/text.ts";
import { CHANGE_COMMANDS } from "../changes/commands.ts";
import { parse } from "../parse.ts";
import { usageText } from "../runs/run_text.ts";
import { bold, columns, dim, note } from "../terminal.ts";
import type { Chat } from "./state.ts";

interface Slash {
  args?: string;
  help: string;
  /** May give an exit code. */
  run(chat: Chat, words: string[], signal: AbortSignal): Promise<number | void> | void;
}

/** Words as a shell splits them, which is how a terminal writes a file that is dropped on it. */
function wordsOf(text: string): string[] {
  const part = /'([^']*)'|"([^"]*)"|\\([^\w.])/g;
  const words = text.match(/(?:'[^']*'|"[^"]*"|\\.|\S)+/g) ?? [];
  return words.map((word) => word.replace(part, (_, a, b, c) => a ?? b ?? c));
}

function pathOf(word: string): string {
  return resolve(word.replace(/^~(?=\/|$)/, (tilde) => optionalEnv("HOME") ?? tilde));
}

/** `ctx agent VERB`, with its flags, for the turn that it is meant for. */
function onChanges(verb: "diff" | "apply" | "undo"): Slash["run"] {
  return async ({ call, conversation }, words, signal) => {
    const command = CHANGE_COMMANDS.find(({ name }) => name === `agent ${verb}`)!;
    const turn = await conversation.turnFor(verb);
    const { args, flags } = parse("ctx", command, [turn.id, ...words]);
    const code = await (await command.load())(call.inner(args, flags, signal));
    if (verb !== "diff" && !code && !flags["dry-run"]) conversation.carried(verb, turn);
    return code;
  };
}

const COMMANDS: Record<string, Slash> = {
  attach: {
    args: "FILE...",
    help: "Send files with the next message; with none, drop them",
    run(chat, words) {
      const paths = words.map(pathOf);
      const bad = paths.find((path) => !statIfPresent(path)?.isFile);
      if (bad) throw new InputError("not_found", `cannot attach ${bad}: there is no such file`);
      chat.attach = paths.length ? [...new Set([...chat.attach, ...paths])] : [];
      note(dim(`${count(chat.attach.length, "file")} will go with the next message`));
    },
  },
  diff: {
    args: "[--stat]",
    help: "Show the latest turn's changes; when staged, all of them",
    run: onChanges("diff"),
  },
  apply: { help: "Carry staged or undone changes into the workspace", run: onChanges("apply") },
  undo: { help: "Take the latest changes out of the workspace", run: onChanges("undo") },
  cost: {
    help: "Show what the conversation has spent",
    run: ({ conversation: { turns, usage } }) =>
      note(`${count(turns.length, "run")}: ${usageText(usage)}`),
  },
  approve: {
    args: "NAME...",
    help: "Approve a tool or capability for this chat; with none, stop that",
    run(chat, names) {
      chat.conversation.check({ approve: names });
      chat.approve = names.length ? [...new Set([...chat.approve, ...names])] : [];
      note(dim(`approved in this chat: ${chat.approve.join(", ") || "nothing"}`));
    },
  },
  model: {
    args: "[ALIAS]",
    help: "Go on with another model; with none, the agent's own",
    run({ conversation }, [model]) {
      if (model) conversation.check({ model });
      conversation.model = model;
      note(dim(`the next turns use ${model ?? "the agent's own model"}`));
    },
  },
  resume: {
    help: "Go on with a turn that was stopped, paused or failed",
    run: (chat, words, signal) =>
      chat.turn(
        signal,
        (options) =>
          chat.conversation.resume({ ...options, restartMcp: words.includes("--restart-mcp") }),
      ),
  },
  back: {
    help: "Leave the latest turn out of the conversation",
    async run({ call, conversation }) {
      const { id, input, staged, changes } = await conversation.back();
      note(dim(`took back: ${oneLine(input, 60)}`));
      if (staged || changes.length === 0) return;
      note(
        `Files stay as they are; \`${call.ctx} agent undo ${id.slice(0, 8)}\` undoes that turn.`,
      );
    },
  },
  new: { help: "Start a new conversation", run: (chat) => chat.startAnew() },
  help: {
    help: "Show this",
    run() {
      const rows = Object.entries(COMMANDS)
        .map(([name, { args = "", help }]) => [bold(`/${name} ${args}`), help]);
      note(columns(rows));
      note(dim("End a line with \\ to write another. Ctrl-C stops a turn, and Ctrl-D leaves."));
    },
  },
  exit: { help: "Leave", run: (chat) => void (chat.isOver = true) },
};

/** Whether a line is a command. One that starts with a path, or with a space, is a message. */
export function isCommand(line: string): boolean {
  return /^\/[a-z]+(\s|$)/.test(line);
}

export async function runCommand(chat: Chat, line: string, signal: AbortSignal) {
  const [name = "", ...words] = wordsOf(line.slice(1));
  const command = own(COMMANDS, name === "quit" ? "exit" : name);
  if (command) return await command.run(chat, words, signal);
  const known = suggest(`/${name}`, Object.keys(COMMANDS).map((it) => `/${it}`), "Commands");
  throw new InputError("usage", `there is no command /${name}`, {
    hint: `${known}. Start with a space to send it as a message`,
  });
}

function fileNames(typed: string): string[] {
  const [word = ""] = wordsOf(typed);
  const isFolder = word === "" || word.endsWith("/");
  const start = isFolder ? "" : basename(word);
  try {
    return [...Deno.readDirSync(pathOf(isFolder ? word : dirname(word)))]
      .filter(({ name }) => name.startsWith(start) && !/\p{C}/u.test(name))
      .map(({ name, isDirectory }) =>
        typed + name.slice(start.length).replace(/[\s'"\\]/g, "\\$&") + (isDirectory ? "/" : "")
      ).sort();
  } catch {
    return [];
  }
}

/** What Tab offers: the commands, and files after `/attach`. */
export function complete(line: string): [string[], string] {
  if (line.startsWith("/attach ")) {
    const typed = /(?:\\.|\S)*$/.exec(line)![0];
    return [fileNames(typed), typed];
  }
  const names = Object.keys(COMMANDS).map((name) => `/${name} `);
  return [line ? names.filter((name) => name.startsWith(line)) : [], line];
}
