// What the reading tools share in order to say exactly which lines a model was given.
import { sha256Hex } from "../base/hash.ts";
import { lineCount } from "../base/line_range.ts";
import type { Redact } from "../base/secrets.ts";
import type { Passage } from "../core/events.ts";

/** A short hash of what was shown. */
export function digestOf(text: string): string {
  return sha256Hex(text).slice(0, 8);
}

/** The passage for `text`, which starts at a line of the file `path`. */
export function passageOf(path: string, start_line: number, text: string): Passage {
  const lines = lineCount(text);
  return {
    path,
    ...lines && { start_line, end_line: start_line + lines - 1 },
    digest: digestOf(text),
  };
}

/** Hides secrets and moves no line: the further lines of a secret each show its mark. */
export function redactLines(text: string, redact: Redact): string {
  const hidden = redact(text);
  if (hidden === text) return text;
  const [all, left] = [text.split("\n"), hidden.split("\n")];
  let [at, lost] = [0, all.length - left.length];
  return left.map((line) => {
    const mark = /\[redacted:\w+]/.exec(line)?.[0];
    let further = mark ? lost : 0;
    while (further && redact(all.slice(at, at + further + 1).join("\n")) !== line) further--;
    at += further + 1;
    lost -= further;
    return line + `\n${mark}`.repeat(further);
  }).join("\n");
}

/** Each line of `text` after its number and a tab, which of all separators costs the fewest tokens. */
export function numbered(text: string, first: number): string {
  return text && text.replace(/\n$/, "").split("\n").map((line, at) => `${first + at}\t${line}\n`)
    .join("");
}
