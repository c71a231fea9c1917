// Where a chat's messages come from: a person at a terminal, or the lines of a pipe.
import { abortable } from "../../base/async.ts";
import { InputError } from "../../base/errors.ts";
import { linesOf } from "../../base/lines.ts";
import { MAX_INPUT_BYTES } from "../../host/runs.ts";
import { askThrough } from "../prompt.ts";
import { plainStdin, READ_AS_MARK } from "../read_stdin.ts";
import { dim, note, warn } from "../terminal.ts";
import type { Entered, ReadOptions } from "./editor.ts";
import { Keyboard } from "./keyboard.ts";

export interface Messages extends Disposable {
  /** Undefined when the chat is over. */
  next(): Promise<Entered | undefined>;
  /** Has Ctrl-C call `stop`, for as long as the result is held. */
  onInterrupt?(stop: () => void): Disposable;
}

/** Each line is a message. */
export function pipedMessages(signal: AbortSignal): Messages {
  const lines = linesOf(plainStdin(), MAX_INPUT_BYTES);
  return {
    async next() {
      const { done, value } = await abortable(lines.next(), signal);
      if (done) return;
      if (value?.includes("\ufffd")) warn(`stdin: a line has invalid bytes, ${READ_AS_MARK}`);
      if (value !== undefined) return { shown: value, text: value };
      throw new InputError("too_large", "a line of the input is over the limit of 1 MiB", {
        hint: "put the material in a file, and /attach it",
      });
    },
    [Symbol.dispose]() {},
  };
}

export async function typedMessages(
  { history: earlier = [], completer, signal }: ReadOptions,
): Promise<Messages> {
  const { Editor } = await import("./editor.ts");
  const held = new DisposableStack();
  const keyboard = held.use(new Keyboard());
  const editor = new Editor(keyboard);
  held.use(askThrough(editor.ask));
  let history = earlier;
  return {
    async next() {
      let [lines, warned]: [Entered[], boolean] = [[], false];
      while (true) {
        const line = await editor.read(lines.length ? "… " : "> ", { history, completer, signal });
        if (line === undefined || (line === "interrupt" && warned)) return;
        warned = line === "interrupt" && lines.length === 0;
        if (warned) note(dim("Press Ctrl-C again, or Ctrl-D, to leave."));
        if (line === "interrupt") lines = [];
        else if (line.shown.endsWith("\\")) lines.push({ ...line, text: line.text.slice(0, -1) });
        else {
          const text = [...lines, line].map(({ text }) => text).join("\n");
          if (text.trim()) history = [text, ...history.filter((other) => other !== text)];
          return { shown: (lines[0] ?? line).shown, text };
        }
      }
    },
    onInterrupt(stop) {
      keyboard.onInterrupt = stop;
      return { [Symbol.dispose]: () => void (keyboard.onInterrupt = undefined) };
    },
    [Symbol.dispose]: () => held.dispose(),
  };
}
