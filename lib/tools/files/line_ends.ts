// The model sees LF line ends, whatever a file has. This puts its text back into the file's own.
const LINE_END = /\r\n?|\n/g;

/** Gives the place in `saved` of each place in its form with LF line ends, asked in rising order. */
export function savedIndexes(saved: string): (at: number) => number {
  let [crlf, passed] = [saved.indexOf("\r\n"), 0];
  return (at) => {
    for (; crlf >= 0 && crlf < at + passed; crlf = saved.indexOf("\r\n", crlf + 2)) passed++;
    return at + passed;
  };
}

/** The line end that `text` has most of. */
export function commonestEnd(text: string): string {
  if (!text.includes("\r")) return "\n";
  const kinds = [...Map.groupBy(text.match(LINE_END)!, (end) => end).values()];
  return kinds.sort((a, b) => b.length - a.length)[0]![0]!;
}

/**
 * `edited`, whose lines end in LF, with the line ends of `original`. A line that is still there, or
 * is changed in place, keeps its own, and a new one gets `usual`.
 */
export function withLineEndsOf(original: string, edited: string, usual: string): string {
  const ends = original.match(LINE_END) ?? [];
  if (ends.every((end) => end === usual)) return edited.replaceAll("\n", usual);

  const [before, after] = [original.split(LINE_END), edited.split("\n")];
  const shorter = Math.min(before.length, after.length);
  let [head, tail] = [0, 0];
  while (head < shorter && before[head] === after[head]) head++;
  while (head + tail < shorter && before.at(-1 - tail) === after.at(-1 - tail)) tail++;
  const middle = Array.from({ length: before.length - tail - head }, (_, at) => head + at);
  const places = Map.groupBy(middle.reverse(), (at) => before[at]);
  const added = after.length - before.length;
  const placeOf = (line: string, at: number) => {
    if (at < head) return at;
    if (at >= after.length - tail) return at - added;
    return places.get(line)?.pop() ?? (added === 0 ? at : undefined);
  };
  return after.map((line, at) =>
    at === after.length - 1 ? line : line + (ends[placeOf(line, at) ?? -1] ?? usual)
  ).join("");
}
