// A program's output as a terminal would leave it: a progress line that was redrawn a thousand times
// is its last state, and escapes are gone. Unlike a terminal it keeps tabs and never wraps a line.
import type { Redact } from "../../base/secrets.ts";

/** How far up a program can still go to redraw. */
const ROWS = 200;
/** A longer line is passed on in pieces, and can no longer be redrawn as a whole. */
const COLUMNS = 65_536;
/** An escape sequence that has not ended after this many characters is none. */
const MAX_ESCAPE = 4096;

/** A control sequence, a title or link, a short escape, or any control but a tab and a line feed. */
const CONTROL =
  // deno-lint-ignore no-control-regex
  /\x1b\[([0-?]*)[ -/]*([@-~])|\x1b[\]PX^_][^\x07\x1b]*(?:\x07|\x1b\\)|\x1b[ -/]*[0-~]|[\x07\x08\r\x1b]/g;
// deno-lint-ignore no-control-regex
const UNFINISHED = /\x1b(?:\[[0-?]*[ -/]*|[\]PX^_][^\x07\x1b]*\x1b?|[ -/]*)$/;

export class Screen {
  readonly #decoder = new TextDecoder();
  #rows = [""];
  #row = 0;
  #column = 0;
  #saved = { row: 0, column: 0 };
  /** The start of an escape whose end is in the next chunk. */
  #held = "";

  /** `emit` is given the text that can no longer change, in order. */
  constructor(readonly emit: (text: string) => void, readonly redact: Redact) {}

  add(chunk: Uint8Array): void {
    const all = this.#held + this.#decoder.decode(chunk, { stream: true });
    this.#held = UNFINISHED.exec(all.slice(-MAX_ESCAPE))?.[0] ?? "";
    const text = all.slice(0, all.length - this.#held.length);
    let at = 0;
    for (const found of text.matchAll(CONTROL)) {
      this.#print(text.slice(at, found.index));
      this.#obey(found[2] ?? found[0], found[1] ?? "");
      at = found.index + found[0].length;
    }
    this.#print(text.slice(at));
  }

  /** Emits the rest. */
  end(): void {
    this.#print(this.#decoder.decode());
    // Rows that were drawn and then erased.
    while (this.#rows.length > this.#row + 1 && !this.#rows.at(-1)) this.#rows.pop();
    this.emit(this.#rows.join("\n"));
    [this.#rows, this.#row, this.#column] = [[""], 0, 0];
  }

  #print(text: string): void {
    if (!text) return;
    const [first, ...more] = text.split("\n");
    this.#write(first!);
    if (more.length > ROWS && this.#row === this.#rows.length - 1) {
      this.#rows = this.#rows.concat(more);
      [this.#row, this.#column] = [this.#rows.length - 1, more.at(-1)!.length];
    } else {
      for (const line of more) {
        this.#moveTo(this.#row + 1, 0);
        this.#write(line);
      }
    }
    const over = this.#rows[this.#row]!.length > COLUMNS;
    const gone = over ? this.#row : this.#row > 2 * ROWS ? this.#row - ROWS : 0;
    if (gone) this.emit(`${this.#rows.splice(0, gone).join("\n")}\n`);
    this.#row -= gone;
    this.#saved.row -= gone;
    if (!over) return;
    this.emit(this.#rows[0]!);
    [this.#rows[0], this.#column] = ["", 0];
  }

  /** The row under the cursor, about to lose a part: what is left of a secret could not be recognised. */
  #covered(): string {
    const row = this.#rows[this.#row]!;
    return this.#column < row.length ? this.redact(row) : row.padEnd(this.#column);
  }

  #write(text: string): void {
    if (!text) return;
    const [row, end] = [this.#rows[this.#row]!, this.#column + text.length];
    if (this.#column === row.length) this.#rows[this.#row] += text;
    else if (this.#column === 0 && end >= row.length) this.#rows[this.#row] = text;
    else {
      const old = this.#covered();
      this.#rows[this.#row] = old.slice(0, this.#column) + text + old.slice(end);
    }
    this.#column = end;
  }

  #moveTo(row: number, column: number): void {
    this.#row = Math.max(0, row);
    this.#column = Math.max(0, column);
    while (this.#rows.length <= this.#row) this.#rows.push("");
  }

  #erase(mode: number): void {
    if (mode === 2 || (mode === 0 && this.#column === 0)) this.#rows[this.#row] = "";
    else if (mode === 1) {
      this.#rows[this.#row] = " ".repeat(this.#column) + this.#covered().slice(this.#column);
    } else if (this.#column < this.#rows[this.#row]!.length) {
      this.#rows[this.#row] = this.#covered().slice(0, this.#column);
    }
  }

  #obey(command: string, parameters: string): void {
    const given = Math.min(parseInt(parameters) || 0, 1000);
    const [n, row, column] = [given || 1, this.#row, this.#column];
    // A terminal stops the cursor at its last row, and so no escape can make the text grow much.
    const below = Math.min(row + n, this.#rows.length - 1);
    switch (command) {
      case "\r":
        return this.#moveTo(row, 0);
      case "\b":
      case "D":
        return this.#moveTo(row, column - n);
      case "C":
        return this.#moveTo(row, Math.min(column + n, COLUMNS));
      case "G":
        return this.#moveTo(row, n - 1);
      case "A":
      case "\x1bM":
        return this.#moveTo(row - n, column);
      case "F":
        return this.#moveTo(row - n, 0);
      case "B":
        return this.#moveTo(below, column);
      case "E":
        return this.#moveTo(below, 0);
      case "s":
      case "\x1b7":
        return void (this.#saved = { row, column });
      case "u":
      case "\x1b8":
        return this.#moveTo(this.#saved.row, this.#saved.column);
      case "K":
        return this.#erase(given);
      case "J":
        if (given !== 0) return;
        this.#erase(0);
        return void this.#rows.splice(row + 1);
      // A cleared screen is kept, as in a terminal's scrollback: it may hold the error.
      case "H":
      case "\x1bc":
        return this.#moveTo(this.#rows.length - (this.#rows.at(-1) ? 0 : 1), 0);
    }
  }
}
