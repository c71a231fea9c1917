// The text of a `workspace.search` result. Secrets are hidden first, so that no cut splits one.
import type { Redact } from "../../base/secrets.ts";
import { count } from "../../base/text.ts";
import type { Passage } from "../../core/events.ts";
import type { ToolResult } from "../backend.ts";
import { fittingLines, shownPath, someOf } from "../output.ts";
import { passageOf, redactLines } from "../passages.ts";
import type { GrepArguments } from "./read_spec.ts";
import type { Found, Stretch } from "./search_files.ts";

/** A longer line, as in a minified file, shows only this much around its match. */
const [MAX_LINE, EXCERPT] = [500, 200];

/** One line of the result, and the line of a file that it shows. */
interface Row {
  path: string;
  number: number;
  text: string;
  isMatch: boolean;
  opensStretch: boolean;
}

function excerptOf(line: string, column: number): string {
  if (line.length <= MAX_LINE) return line;
  const from = Math.max(0, column - 1 - EXCERPT / 4);
  const part = line.slice(from, from + EXCERPT).toWellFormed();
  return `${
    from ? "…" : ""
  }${part}… [a line of ${line.length} characters; read it with start_column=${column}]`;
}

function rowsOf({ path, first, text, columns }: Stretch, redact: Redact): Row[] {
  const saved = text.split("\n");
  return redactLines(text, redact).split("\n").map((line, at) => {
    const column = columns.get(first + at);
    // A secret's mark has another length than the secret.
    const moved = column &&
      (line === saved[at] ? column : redact(saved[at]!.slice(0, column - 1)).length + 1);
    const shown = excerptOf(line, Math.min(moved ?? 1, line.length));
    return {
      path,
      number: first + at,
      text: shown,
      isMatch: column !== undefined,
      opensStretch: at === 0,
    };
  });
}

function passagesOf(rows: readonly Row[]): Passage[] {
  const starts = rows.flatMap(({ opensStretch }, at) => opensStretch ? at : []);
  return starts.map((start, at) => {
    const text = rows.slice(start, starts[at + 1]).map(({ text }) => `${text}\n`).join("");
    return passageOf(rows[start]!.path, rows[start]!.number, text);
  });
}

/** Says where the matches after the first `passed` are. */
function cutNote(counts: Found["counts"], passed: number, total: number): string {
  let skipped = passed;
  const files = [...counts].flatMap(([path, lines]) => {
    const left = lines - Math.min(lines, skipped);
    skipped -= lines - left;
    return left ? `${path} (${left})` : [];
  });
  return `[cut: truncated; ${count(total - passed, "more line")} in ${
    someOf(files)
  }; narrow the search, or go on with offset=${passed}]`;
}

/** `path:line: text` for each match and `line- text` for its context, then what was left out. */
export function grepResult(
  { stretches, counts, missed }: Found,
  { offset = 0, context = 0, query, regex }: GrepArguments,
  maxBytes: number,
  redact: Redact,
): ToolResult {
  const total = counts.values().reduce((sum, lines) => sum + lines, 0);
  const details = { matches: total, files: counts.size };
  const notes = [...missed].map(([why, paths]) => `[${why}: ${someOf([...new Set(paths)])}]`);
  if (stretches.length === 0) {
    const hint = !regex && /\.\*|\\[bdsw.(]|\w\|\w/.test(query) ? "; for a pattern, set regex" : "";
    const none = total
      ? `[nothing at that offset: ${count(total, "line")} in all]`
      : `[${notes.length ? "no match in what was searched" : "no matches"}${hint}]`;
    return { content: [...notes, none].join("\n"), details };
  }
  const rows = stretches.flatMap((stretch) => rowsOf(stretch, redact));
  const lines = rows.map(({ path, number, text, isMatch, opensStretch }, at) =>
    (context && opensStretch && at ? "--\n" : "") +
    (isMatch ? `${shownPath(path)}:${number}: ${text}` : `${number}- ${text}`.trimEnd())
  );
  const { text, shown } = fittingLines(lines, maxBytes, (shown) => {
    const passed = offset + rows.slice(0, shown).filter(({ isMatch }) => isMatch).length;
    return passed < total ? [cutNote(counts, passed, total), ...notes] : notes;
  });
  return { content: text, details, shown: passagesOf(rows.slice(0, shown)) };
}
