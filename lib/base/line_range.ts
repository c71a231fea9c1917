// A range of a text's lines, and where to go on when only its start fits.
import { InputError } from "./errors.ts";
import { headBytes } from "./text.ts";

/** Lines and columns count from 1, and the last line is included. */
export interface LineRange {
  start_line?: number;
  end_line?: number;
  /** Where in the first line to start, in UTF-16 units. */
  start_column?: number;
}

/** The JSON Schema of each key of a {@link LineRange}. */
export const LINE_RANGE = {
  start_line: { type: "integer", minimum: 1 },
  end_line: { type: "integer", minimum: 1 },
  start_column: { type: "integer", minimum: 1, description: "Only for a very long line" },
} as const;

/** How many lines `text` has. A final line end starts no new one. */
export function lineCount(text: string): number {
  let lines = 0;
  for (let at = 0; at < text.length; at = text.indexOf("\n", at) + 1 || text.length) lines++;
  return lines;
}

/** The text of a `get` whose `body` may be numbered, without the numbers. */
export function plainBody(body: string, numbered: unknown): string {
  return numbered ? body.replace(/(?<=^|\n)\d+\t/g, "") : body;
}

function afterLines(text: string, at: number, lines: number): number {
  for (; lines > 0 && at < text.length; lines--) at = text.indexOf("\n", at) + 1 || text.length;
  return at;
}

/** The whole lines of `text` that `range` names. `name` is the text's, for the error. */
export function linesIn(text: string, range: LineRange, name: string): string {
  const { start_line: first = 1, end_line: last } = range;
  const from = afterLines(text, 0, first - 1);
  if (first > (last ?? first) || (first > 1 && from === text.length)) {
    const why = `${name} has ${lineCount(text)}, and start_line cannot be after end_line`;
    throw new InputError("bad_range", `there are no such lines: ${why}`);
  }
  return text.slice(from, last && afterLines(text, from, last - first + 1));
}

/** `lines` from the range's column on. */
export function fromColumn(lines: string, { start_column: column = 1 }: LineRange): string {
  const length = afterLines(lines, 0, 1);
  if (column <= Math.max(1, length)) return lines.slice(column - 1).toWellFormed();
  throw new InputError("bad_range", `there is no such column: the line ends at ${length}`);
}

/**
 * The start of `text`, which begins where `range` does, within `maxBytes`: whole lines, or a part
 * of one that is too long. `next` holds the arguments that give the rest.
 */
export function headLines(
  text: string,
  { start_line: first = 1, start_column: column = 1 }: LineRange,
  maxBytes: number,
): { text: string; next?: string } {
  const head = headBytes(text, Math.max(4, maxBytes));
  if (head.length === text.length) return { text };
  const whole = head.slice(0, head.lastIndexOf("\n") + 1);
  if (whole) return { text: whole, next: `start_line=${first + lineCount(whole)}` };
  return { text: head, next: `start_line=${first}, start_column=${column + head.length}` };
}
