// Cuts what `get` gives so that it stays valid JSON, for a run and for the server alike.
import { fromColumn, headLines, lineCount, type LineRange } from "../../base/line_range.ts";
import { byteCount } from "../../base/text.ts";

/** The lines of a document that are given, and how to get those that were cut. */
export interface Part {
  start_line: number;
  end_line: number;
  total_lines: number;
  body: string;
  cut?: string;
}

/** `wrap` around as much of `lines`, which are those of `range`, as fits in `maxBytes` of JSON. */
export function fitted<Whole>(
  lines: string,
  range: LineRange,
  total_lines: number,
  maxBytes: number,
  wrap: (part: Part) => Whole,
): Whole {
  const { start_line = 1 } = range;
  const asked = fromColumn(lines, range);
  for (let room = maxBytes;;) {
    const { text: body, next } = headLines(asked, range, room);
    const end_line = start_line + lineCount(body) - 1;
    const cut = next && { cut: `truncated; go on with ${next}` };
    const whole = wrap({ start_line, end_line, total_lines, body, ...cut });
    const size = maxBytes < Infinity ? byteCount(JSON.stringify(whole)) : 0;
    if (size <= maxBytes || room <= 0) return whole;
    room = Math.min(room - 1, Math.floor(room * maxBytes / size));
  }
}
