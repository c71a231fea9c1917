// Says why a patch did not fit, well enough that the next call can without another read.
import { CtxError } from "../../base/errors.ts";
import { lineCount } from "../../base/line_range.ts";
import type { Redact } from "../../base/secrets.ts";
import { withLf } from "../../base/text.ts";
import { someOf } from "../output.ts";
import { numbered, redactLines } from "../passages.ts";
import type { Miss } from "./plan_edit.ts";

/** The longest text that is searched for a near passage, and the longest passage that is quoted. */
const [MAX_SEARCHED, MAX_QUOTED] = [2_000_000, 3000];
const MAX_EXPLAINED = 10;
/** The share of `old_text`, by the length of its words, that a passage must have to be near. */
const NEAR = 0.6;

const wordsOf = (text: string) => text.match(/[\p{L}\p{N}_]+|\S/gu) ?? [];

/** The line, counted from 0, on which each occurrence of `wanted` starts. */
function linesOf(text: string, wanted: string): number[] {
  const lines: number[] = [];
  let [line, end] = [0, text.indexOf("\n")];
  for (let at = text.indexOf(wanted); at >= 0; at = text.indexOf(wanted, at + wanted.length)) {
    for (; end >= 0 && end < at; end = text.indexOf("\n", end + 1)) line++;
    lines.push(line);
  }
  return lines;
}

/** Where the `size` lines start that have most of the words of `wanted`, if they have enough. */
function nearestLines(lines: readonly string[], wanted: string, size: number): number | undefined {
  const words = wordsOf(wanted);
  const lacking = new Map<string, number>();
  for (const word of words) lacking.set(word, (lacking.get(word) ?? 0) + 1);
  let score = 0;
  const tally = (line: string, sign: 1 | -1) => {
    for (const word of wordsOf(line)) {
      const left = lacking.get(word);
      if (left === undefined) continue;
      lacking.set(word, left - sign);
      if (Math.max(left, left - sign) > 0) score += sign * word.length;
    }
  };
  let best: { score: number; start?: number } = { score: NEAR * words.join("").length };
  lines.forEach((line, at) => {
    tally(line, 1);
    if (at >= size) tally(lines[at - size]!, -1);
    if (score > best.score) best = { score, start: Math.max(0, at - size + 1) };
  });
  return best.start;
}

function whyNot({ patch: { path, old_text, new_text }, text, line }: Miss, redact: Redact): string {
  const wanted = withLf(old_text);
  const found = linesOf(text, wanted);
  if (found.length) {
    const lines = [...new Set(found)].map((at) => String(line + at));
    // Occurrences that overlap count as one, as they would for `replace_all`.
    return `old_text occurs more than once in ${path}: ${Math.max(2, found.length)} times, on ${
      lines.length > 1 ? "lines" : "line"
    } ${someOf(lines, 20)}; include more of the lines around it, or set replace_all`;
  }
  const none = `old_text does not occur in ${path}`;
  if (wanted.includes("[redacted:")) {
    return `${none}; [redacted:…] stands for a secret and is not in the file; patch the text beside it`;
  }
  if (/^(\d+\t.*(\n|$))+$/.test(wanted)) return `${none}; leave out each line's number and tab`;
  const lines = text.length > MAX_SEARCHED ? [] : redactLines(text, redact).split("\n");
  const size = lineCount(wanted);
  const start = nearestLines(lines, wanted, size);
  if (start === undefined) return `${none}, nor does anything like it; read the file again`;

  const near = lines.slice(start, start + size).join("\n");
  const why = near.replace(/\s/g, "").includes(wanted.replace(/\s/g, ""))
    ? "The white space differs"
    : new_text.trim() && !wanted.includes(new_text.trim()) && near.includes(new_text.trim())
    ? "new_text is there already"
    : "The nearest passage is";
  // A line more on each side, since `old_text` may have left one out.
  const first = Math.max(0, start - 1);
  const quoted = numbered(lines.slice(first, start + size + 1).join("\n"), line + first).trimEnd();
  return quoted.length > MAX_QUOTED
    ? `${none}. ${why} at lines ${line + start}-${line + start + size - 1}; read them again`
    : `${none}. ${why} here:\n${quoted}`;
}

/** The error for the `misses` of a call with `total` patches. */
export function failedMatch(misses: readonly Miss[], total: number, redact: Redact): CtxError {
  if (total === 1) return new CtxError("no_match", whyNot(misses[0]!, redact));
  const reasons = misses.toSorted((a, b) => a.index - b.index).map((miss, at) =>
    `edit ${miss.index + 1}: ${at < MAX_EXPLAINED ? whyNot(miss, redact) : "it does not fit"}`
  );
  const head =
    `no edit was made, since ${misses.length} of ${total} cannot be; send them all again`;
  return new CtxError("no_match", [head, ...reasons].join("\n"));
}
