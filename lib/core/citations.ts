// Holds each `path:lines` in an answer against the lines that the run's model was given.
import type { Json } from "../base/json.ts";
import type { Citation, Passage } from "./events.ts";

const MAX_CITATIONS = 1000;
const MAX_PATH = 400;

/** `12`, `L12`, `12-20` or `L12–L20`. */
const RANGE = /L?(\d{1,9})(?:[-–—‑]L?(\d{1,9}))?/g;

/**
 * What follows a path: ranges between commas, and perhaps a column. In `a.ts:3, 5 tests fail`, the
 * 5 is no line, so a single number after a space has to end its phrase.
 */
const LINES = new RegExp(
  String.raw`[\`*]{0,2}(?::|#(?=L))(${RANGE.source}(?:,(?! \d+ \w) ?${RANGE.source}){0,50})` +
    String.raw`(?::\d+)?(?![a-z\d]|\.\d)`,
  "gi",
);

/** Of a name that no result showed, only its form tells a file from a host, an image or a time. */
const FILE = /\.[a-z][\w+-]*$|(^|\/)([A-Z][a-z]+file|README|LICENSE)$/;
const HOST = /^[^/]*\.(com|org|net|io|dev|ai|app|edu|gov|local|internal|localhost|example)(\/|$)/;

/** The lines that were shown of each path, as ranges in order that do not touch. */
function rangesOf(passages: readonly Passage[]): Map<string, [number, number][]> {
  const byPath = new Map<string, [number, number][]>();
  const inOrder = passages.toSorted((a, b) => (a.start_line ?? 0) - (b.start_line ?? 0));
  for (const { path, start_line, end_line } of inOrder) {
    const ranges = byPath.getOrInsert(path.normalize(), []);
    if (!start_line || !end_line) continue;
    const last = ranges.at(-1);
    if (last && start_line <= last[1] + 1) last[1] = Math.max(last[1], end_line);
    else ranges.push([start_line, end_line]);
  }
  return byPath;
}

/** As much of a path's end as can be told without knowing where the path starts. */
function tailOf(text: string): string {
  const tail = /$(?<=([\w.-]*))/y;
  tail.lastIndex = text.length;
  return tail.exec(text)![1]!.replace(/^_+/, "");
}

/** The files that the end of `before` may name. `known` are the shown paths with the same tail. */
function pathsAt(before: string, known: readonly string[]): string[] {
  // Brackets count only as in `app/(shop)/[id].tsx`.
  const pathAtEnd = /$(?<=((?:[\p{L}\p{M}\p{N}_.@+~$/-]|\[[\w.]+\](?=[/.])|\([\w-]+\)(?=\/))*))/uy;
  pathAtEnd.lastIndex = before.length;
  const written = pathAtEnd.exec(before)![1]!.replace(/^\.\//, "");
  if (written.startsWith("//")) return [];
  // This also finds a name with spaces, and one that follows other words with no space between.
  const [whole] = known.filter((path) =>
    before.endsWith(path) &&
    (/^\/.*\/$/.test(written.slice(0, -path.length)) ||
      /(^|[^\w./-])(\.\/|_)?$/.test(before.slice(0, -path.length).slice(-4)))
  ).sort((a, b) => b.length - a.length);
  if (whole) return [whole];
  if (!written) return [];
  // Models often leave out the folders.
  const longer = known.filter((path) => path.endsWith(`/${written}`));
  if (longer.length) return longer;
  return FILE.test(written) && !HOST.test(written) ? [written] : [];
}

function textsIn(value: Json): string[] {
  if (typeof value === "string") return [value];
  return value && typeof value === "object" ? Object.values(value).flatMap(textsIn) : [];
}

/** The citations in a text, or in the strings of a structured answer, each once and in order. */
export function citationsIn(answer: Json, shown: readonly Passage[]): Citation[] {
  const text = textsIn(answer).join("\n").normalize();
  const ranges = rangesOf(shown);
  const known = Map.groupBy(ranges.keys(), tailOf);
  const found = new Map<string, Citation>();
  for (const { 1: lines, index } of text.matchAll(LINES)) {
    // Markdown escapes an underscore, and Windows has other slashes.
    const before = text.slice(Math.max(0, index - MAX_PATH), index)
      .replaceAll("\\_", "_").replaceAll("\\", "/");
    const paths = pathsAt(before, known.get(tailOf(before)) ?? []);
    if (paths.length === 0) continue;
    for (const [, first, last = first] of lines!.matchAll(RANGE)) {
      const [start_line, end_line] = [Number(first), Number(last)];
      const covering = paths.find((path) =>
        start_line <= end_line &&
        ranges.get(path)?.some(([from, to]) => from <= start_line && end_line <= to)
      );
      const citation = { path: covering ?? paths[0]!, start_line, end_line, seen: !!covering };
      found.set(citationText(citation), citation);
      if (found.size === MAX_CITATIONS) return [...found.values()];
    }
  }
  return [...found.values()];
}

/** `path:12` or `path:12-20`. */
export function citationText({ path, start_line, end_line }: Citation): string {
  return `${path}:${start_line}${end_line === start_line ? "" : `-${end_line}`}`;
}
