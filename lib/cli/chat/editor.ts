// Reading one line from the keyboard. `node:readline` does the editing, the history and completion.
import { createInterface } from "node:readline";
import { PassThrough, Writable } from "node:stream";
import { count } from "../../base/text.ts";
import { join, note, noteRaw, type Text } from "../terminal.ts";
import type { Keyboard } from "./keyboard.ts";

/** The longest paste that is shown as it is. */
const MAX_SHOWN = 500;

/** What a person entered: as the screen showed it, and with each paste in the place of its label. */
export interface Entered {
  shown: string;
  text: string;
}

export interface ReadOptions {
  /** Earlier entries, newest first. */
  history?: readonly string[];
  /** Gives the candidates for a line, and the end of it that they replace. */
  completer?(line: string): [string[], string];
  signal?: AbortSignal;
}

function screen(): Writable {
  const output = new Writable({
    decodeStrings: false,
    write(text, _encoding, done) {
      noteRaw(String(text));
      done();
    },
  });
  return Object.defineProperty(output, "columns", { get: () => Deno.consoleSize().columns });
}

export class Editor {
  readonly #keyboard: Keyboard;
  /** The label that stands on the line for each text that a line cannot hold. */
  readonly #labels = new Map<string, string>();

  constructor(keyboard: Keyboard) {
    this.#keyboard = keyboard;
  }

  /** Gives "interrupt" for Ctrl-C on an empty line, and undefined at the end of input. */
  async read(
    prompt: string,
    { history = [], completer, signal }: ReadOptions = {},
  ): Promise<Entered | "interrupt" | undefined> {
    signal?.throwIfAborted();
    const keyboard = this.#keyboard;
    const input = new PassThrough();
    const line = createInterface({
      input,
      output: screen(),
      terminal: true,
      prompt,
      completer,
      history: history.map((text) => this.#shownAs(text)),
      historySize: history.length + 1,
    });
    const { promise, resolve } = Promise.withResolvers<Entered | "interrupt" | undefined>();
    const finish = (result?: Entered | "interrupt") => {
      if (!keyboard.onInput) return;
      keyboard.onInput = keyboard.onReturn = undefined;
      if (typeof result !== "object") note();
      resolve(result);
    };
    const abandon = () => finish();
    line.on("line", (shown) => finish({ shown, text: this.#expanded(shown) }));
    line.on("close", abandon);
    line.on("SIGINT", () => {
      if (!line.line) return finish("interrupt");
      for (const name of ["e", "u"]) line.write("", { ctrl: true, name });
    });
    signal?.addEventListener("abort", abandon);
    keyboard.onReturn = () => line.prompt(true);
    keyboard.onInput = () => {
      for (let next; keyboard.onInput && (next = keyboard.typed.shift());) {
        if ("keys" in next) input.emit("data", next.keys);
        else line.write(this.#shownAs(next.pasted));
      }
      if (keyboard.ended) finish();
    };
    line.prompt();
    keyboard.onInput();
    const result = await promise;
    signal?.removeEventListener("abort", abandon);
    line.close();
    signal?.throwIfAborted();
    return result;
  }

  /** Asks a question that nothing typed before it can answer. That stays for the next message. */
  ask = async (question: Text, signal?: AbortSignal): Promise<string | undefined> => {
    const keyboard = this.#keyboard;
    const early = keyboard.typed.splice(0);
    const answer = await this.read(join([question, " "]).plain, { signal });
    keyboard.typed = early;
    return typeof answer === "object" ? answer.text.trim() : undefined;
  };

  #shownAs(text: string): string {
    if (text.length <= MAX_SHOWN && !/[\p{Cc}\p{Bidi_Control}]/u.test(text)) return text;
    return this.#labels.getOrInsertComputed(text, () => {
      const lines = text.replace(/\n$/, "").split("\n").length;
      const start = text.slice(0, 200).replace(/[\s\p{C}\]]+/gu, " ").trim().slice(0, 24);
      return `[text ${this.#labels.size + 1}, ${count(lines, "line")}: ${start.toWellFormed()}…]`;
    });
  }

  #expanded(shown: string): string {
    const texts = new Map(this.#labels.entries().map(([text, label]) => [label, text]));
    return shown.replace(/\[text \d+, [^\]]*\]/g, (label) => texts.get(label) ?? label);
  }
}
