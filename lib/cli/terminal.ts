// The only code that writes to the standard streams. Data goes to stdout, the rest to stderr.
import { sleepSync } from "../base/async.ts";
import { utf8 } from "../base/text.ts";

type Stream = typeof Deno.stdout;

const closed = new Set<Stream>();

function write(stream: Stream, text: string): void {
  const bytes = utf8(text);
  for (let at = 0; at < bytes.length && !closed.has(stream);) {
    try {
      at += stream.writeSync(bytes.subarray(at));
    } catch (error) {
      // A reader that has seen enough (`| head`) must not break the work in progress.
      if (error instanceof Deno.errors.WouldBlock) sleepSync(1);
      else if (error instanceof Deno.errors.BrokenPipe || stream === Deno.stderr) {
        closed.add(stream);
      } else throw error;
    }
  }
}

// deno-lint-ignore no-control-regex
const CONTROLS = /[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g;

function escapeControl(char: string): string {
  return `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`;
}

/** Text that is ready for a terminal: foreign control characters escaped, our colours kept. */
export class Styled {
  constructor(readonly plain: string, readonly coloured: string) {}
}

/** Anything printable. A plain string is always escaped, so there is no way to forget it. */
export type Text = string | Styled;

function toStyled(text: Text): Styled {
  if (text instanceof Styled) return text;
  const plain = text.replaceAll("\r\n", "\n").replace(CONTROLS, escapeControl);
  return new Styled(plain, plain);
}

/** Joins texts, keeping their styles. */
export function join(parts: readonly Text[], separator = ""): Styled {
  const all = parts.map(toStyled);
  return new Styled(
    all.map((part) => part.plain).join(separator),
    all.map((part) => part.coloured).join(separator),
  );
}

function style(code: number): (text: Text) => Styled {
  return (text) => {
    const { plain, coloured } = toStyled(text);
    return new Styled(plain, `\x1b[${code}m${coloured}\x1b[0m`);
  };
}

export const bold = style(1);
export const dim = style(2);
export const red = style(31);
export const green = style(32);
export const yellow = style(33);
export const cyan = style(36);

function emit(stream: Stream, parts: Text[]): void {
  const text = join(parts);
  write(stream, !Deno.noColor && stream.isTerminal() ? text.coloured : text.plain);
}

/** Writes to stdout with no line end. */
export function printPart(...parts: Text[]): void {
  emit(Deno.stdout, parts);
}

/** Writes `exact` to a pipe or a file as it is, for a program to read. A terminal gets `shown`. */
export function printExact(exact: string, shown: () => Text): void {
  if (Deno.stdout.isTerminal()) printPart(shown());
  else write(Deno.stdout, exact);
}

/** Writes a line of data to stdout. */
export function print(...parts: Text[]): void {
  emit(Deno.stdout, [...parts, "\n"]);
}

/** Writes a value to stdout as JSON: indented, or on one line when `indent` is 0. */
export function printJson(value: unknown, indent = 2): void {
  print(JSON.stringify(value, null, indent));
}

/** Writes to stderr with no line end. */
export function notePart(...parts: Text[]): void {
  emit(Deno.stderr, parts);
}

/** Writes to stderr with nothing escaped, for the line editor's own cursor moves. */
export function noteRaw(text: string): void {
  write(Deno.stderr, text);
}

/** Writes a line to stderr. */
export function note(...parts: Text[]): void {
  emit(Deno.stderr, [...parts, "\n"]);
}

export function warn(message: Text): void {
  note(yellow("warning: "), message);
}

let progressShown = false;

/** Replaces the current line of stderr, on a terminal only. An empty text clears it. */
export function progress(text: string): void {
  // With no progress on it, the line may hold an answer that is still streaming.
  if (!Deno.stderr.isTerminal() || (!text && !progressShown)) return;
  progressShown = text !== "";
  write(Deno.stderr, `\r\x1b[K${toStyled(text).plain.replaceAll("\n", " ").slice(0, 79)}`);
}

/** Lines of aligned columns. */
export function columns(rows: readonly (readonly Text[])[], indent = ""): Styled {
  const cells = rows.map((row) => row.map(toStyled));
  const widths: number[] = [];
  for (const row of cells) {
    row.forEach((cell, i) => widths[i] = Math.max(widths[i] ?? 0, cell.plain.length));
  }
  const lines = cells.map((row) => {
    const last = row.findLastIndex((cell) => cell.plain !== "");
    const padded = row.slice(0, last + 1).map((cell, i) =>
      i === last ? cell : join([cell, " ".repeat(widths[i]! - cell.plain.length + 2)])
    );
    return join([indent, ...padded]);
  });
  return join(lines, "\n");
}

/** Prints rows under a heading. */
export function printTable(heading: readonly string[], rows: readonly (readonly Text[])[]): void {
  print(columns([heading.map(dim), ...rows]));
}
