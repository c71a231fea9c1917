// Finds the lines of one text that match, whatever does the matching.
import { withLf } from "../../base/text.ts";

/** Gives, for a text, a function that finds the next match at or after an offset, as `[start, end]`. */
export type Finder = (text: string) => (from: number) => [number, number] | undefined;

/** A line that a match lies on. `start` and `end` are offsets in the text, and `column` counts from 1. */
export interface MatchedLine {
  number: number;
  start: number;
  end: number;
  column: number;
}

/** Finds a literal text, in either Unicode normal form. */
export function literalFinder(given: string, ignoreCase = false): Finder {
  const query = withLf(given);
  const forms = [...new Set([query, query.normalize("NFC"), query.normalize("NFD")])];
  if (forms.length === 1 && !ignoreCase) {
    return (text) => (from) => {
      const at = text.indexOf(query, from);
      return at < 0 ? undefined : [at, at + query.length];
    };
  }
  // Plain alternatives cannot backtrack, so the engine's own expressions are safe here.
  const pattern = new RegExp(forms.map(RegExp.escape).join("|"), ignoreCase ? "giu" : "gu");
  return (text) => (from) => {
    pattern.lastIndex = from;
    const match = pattern.exec(text);
    return match ? [match.index, pattern.lastIndex] : undefined;
  };
}

/** The offset at which the line that holds `at` ends. */
export function lineEnd(text: string, at: number): number {
  const newline = text.indexOf("\n", at);
  return newline < 0 ? text.length : newline;
}

/** Each line that a match lies on, once. With `spans`, a match may reach over several lines. */
export function* matchedLines(
  text: string,
  finder: Finder,
  spans: boolean,
): Generator<MatchedLine> {
  const find = finder(text);
  let [start, number] = [0, 1];
  for (let from = 0, match; start < text.length && (match = find(from));) {
    const [at, to] = match;
    for (; start < Math.max(to, at + 1) && start < text.length; number++) {
      const end = lineEnd(text, start);
      if (end >= at) yield { number, start, end, column: Math.max(0, at - start) + 1 };
      start = end + 1;
    }
    // The next match of several lines may begin on one that this match lies on.
    from = spans ? lineEnd(text, at) + 1 : start;
  }
}
