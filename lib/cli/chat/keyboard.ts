// The keyboard, held in raw mode for a whole chat. So Ctrl-C reaches no program that a turn has
// started, and what is typed during a turn waits, unseen, for the next prompt.
import { withLf } from "../../base/text.ts";
import { noteRaw } from "../terminal.ts";

const PASTE_START = "\x1b[200~";
const PASTE_END = "\x1b[201~";
const [CTRL_C, CTRL_Z] = ["\x03", "\x1a"];

/** Keys, of which only the last may end a line; or a text that was pasted. */
export type Typed = { keys: string } | { pasted: string };

/** How many of the last characters of `text` could be the start of `mark`. */
function unfinished(text: string, mark: string): number {
  const at = text.lastIndexOf("\x1b");
  return at >= 0 && mark.startsWith(text.slice(at)) ? text.length - at : 0;
}

export class Keyboard implements Disposable {
  /** What nobody has read yet. */
  typed: Typed[] = [];
  /** Whether the terminal has gone. */
  ended = false;
  /** Called when there is something new to read. */
  onInput: (() => void) | undefined;
  /** While it is set, Ctrl-C calls it in place of being a key, and drops what was typed before. */
  onInterrupt: (() => void) | undefined;
  /** Called when the process is back after Ctrl-Z. */
  onReturn: (() => void) | undefined;
  #paste: string[] | undefined;

  constructor() {
    this.#hold(true);
    this.#listen().catch(() => {}).finally(() => {
      this.ended = true;
      this.onInput?.();
    });
  }

  [Symbol.dispose](): void {
    this.#hold(false);
  }

  #hold(held: boolean): void {
    noteRaw(`\x1b[?2004${held ? "h" : "l"}`);
    try {
      Deno.stdin.setRaw(held);
    } catch (error) {
      // A terminal that has hung up needs no restoring.
      if (held) throw error;
    }
  }

  async #listen(): Promise<void> {
    let rest = "";
    for await (const text of Deno.stdin.readable.pipeThrough(new TextDecoderStream())) {
      rest = this.#split(rest + text);
      this.onInput?.();
    }
  }

  /** Sorts `text` into keys and pastes, and gives back an end that may be half of a mark. */
  #split(text: string): string {
    while (true) {
      const mark = this.#paste ? PASTE_END : PASTE_START;
      const at = text.indexOf(mark);
      const end = at < 0 ? text.length - unfinished(text, mark) : at;
      if (this.#paste) this.#paste.push(text.slice(0, end));
      else this.#press(text.slice(0, end));
      if (at < 0) return text.slice(end);
      if (this.#paste) this.typed.push({ pasted: withLf(this.#paste.join("")) });
      this.#paste = this.#paste ? undefined : [];
      text = text.slice(at + mark.length);
    }
  }

  #press(text: string): void {
    // Alt-Enter is a backslash and Enter: the message goes on in the next line.
    const pressed = text.replaceAll("\x1b\r", "\\\r").replaceAll("\r\n", "\r");
    // deno-lint-ignore no-control-regex
    for (const [keys] of pressed.matchAll(/[\x03\x04\x1a\r\n]|[^\x03\x04\x1a\r\n]+/g)) {
      if (keys === CTRL_Z) this.#suspend();
      else if (keys === CTRL_C && this.onInterrupt) {
        this.typed = [];
        this.onInterrupt();
      } else this.typed.push({ keys });
    }
  }

  #suspend(): void {
    if (Deno.build.os === "windows") return;
    if (Deno.permissions.querySync({ name: "run" }).state !== "granted") return;
    this.#hold(false);
    // The whole job stops, with a launcher that may be in it, and this call returns on `fg`.
    Deno.kill(0, "SIGTSTP");
    this.#hold(true);
    this.onReturn?.();
  }
}
