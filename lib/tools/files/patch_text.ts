// Replaces passages of a text. The model sees LF line ends, whatever the text has.
import { CtxError } from "../../base/errors.ts";
import { withLf } from "../../base/text.ts";
import { commonestEnd, savedIndexes, withLineEndsOf } from "./line_ends.ts";

export interface Patch {
  old_text: string;
  new_text: string;
  replace_all?: boolean;
}

export interface Change {
  /** The whole new text, with the line ends that it will have. */
  text: string;
  /** For a patch: the whole lines that it touches, and how many passages it replaces. */
  touched?: string[];
  places?: number;
  /** Whether the call's own line ends were written. */
  isLiteral?: boolean;
}

function placesOf(text: string, wanted: string, stride: number): number[] {
  const places: number[] = [];
  for (let at = text.indexOf(wanted); at >= 0; at = text.indexOf(wanted, at + stride)) {
    places.push(at);
  }
  return places;
}

/** The lines of `text` that change when `length` characters at each of `places` become `added`. */
function touchedLines(text: string, places: number[], length: number, added: string): string[] {
  let covered = 0;
  return places.flatMap((from) => {
    const to = from + length;
    if (to < covered) return [];
    const start = from < covered ? covered : from && text.lastIndexOf("\n", from - 1) + 1;
    const leavesNextLine = text[to - 1] === "\n" && (added ? added.endsWith("\n") : start === from);
    covered = leavesNextLine ? to : text.indexOf("\n", to) + 1 || text.length;
    return text.slice(start, covered);
  });
}

function replaced(text: string, spans: number[][], by: (old: string) => string): string {
  const parts = spans.map(([from, to], at) =>
    text.slice(spans[at - 1]?.[1] ?? 0, from) + by(text.slice(from, to))
  );
  return parts.join("") + text.slice(spans.at(-1)![1]);
}

/** `saved` after a patch. Undefined if `old_text` does not occur, or more often than is meant. */
export function patched(saved: string, patch: Patch, path: string): Change | undefined {
  const { old_text, new_text, replace_all } = patch;
  const onlyEnds = old_text !== new_text && withLf(old_text) === withLf(new_text);
  const isLiteral = (onlyEnds || old_text.includes("\r")) && saved.includes(old_text);
  if (onlyEnds && !isLiteral) {
    throw new CtxError("no_match", `old_text does not occur in ${path} with these line ends`, {
      hint: "to change line ends, give old_text with those that the file has",
    });
  }
  const [seen, wanted, added] = isLiteral
    ? [saved, old_text, new_text]
    : [withLf(saved), withLf(old_text), new_text.replaceAll("\r\n", "\n")];
  const first = seen.indexOf(wanted);
  if (first < 0 || (!replace_all && seen.includes(wanted, first + 1))) return;

  const places = replace_all ? placesOf(seen, wanted, wanted.length) : [first];
  const spans = places.map((at) => [at, at + wanted.length]);
  const made = { touched: touchedLines(seen, places, wanted.length, added), places: places.length };
  if (isLiteral) return { ...made, text: replaced(saved, spans, () => added), isLiteral };
  const [inSaved, usual] = [savedIndexes(saved), commonestEnd(saved)];
  const text = replaced(
    saved,
    spans.map((span) => span.map(inSaved)),
    (old) => withLineEndsOf(old, added, usual),
  );
  if (text.includes("\r") && withLf(text) !== replaced(seen, spans, () => withLf(added))) {
    throw new CtxError("edit_refused", `a CR and an LF would join into one line end in ${path}`, {
      hint: "include the lines before and after in old_text and new_text",
    });
  }
  return { ...made, text };
}

/** A text that is replaced whole. It keeps its line ends, and a `bom` is not doubled. */
export function rewritten(old: string, bom: boolean, given: string): Change {
  const content = bom ? given.replace(/^\ufeff/, "") : given;
  if (!/[\r\n]/.test(old)) return { text: content };
  return { text: withLineEndsOf(old, content.replaceAll("\r\n", "\n"), commonestEnd(old)) };
}
