// `workspace.search`, in the Worker: finds the lines. grep_result.ts hides secrets and words the result.
import { CtxError } from "../../base/errors.ts";
import { MIB, readBytes, readInto } from "../../base/files.ts";
import { decodeText, looksBinary, withLf } from "../../base/text.ts";
import type { FileCall } from "./fence.ts";
import {
  type Finder,
  lineEnd,
  literalFinder,
  type MatchedLine,
  matchedLines,
} from "./find_lines.ts";
import { MAX_FILE_BYTES } from "./read_file.ts";
import type { GrepArguments } from "./read_spec.ts";
import { filesAt, linkTarget } from "./read_tree.ts";

export type GrepCall = FileCall<GrepArguments>;

/** Lines of a file that follow each other: some that match, and their context. */
export interface Stretch {
  path: string;
  first: number;
  text: string;
  /** For each line that matches, by its number, the column of the first match. */
  columns: Map<number, number>;
}

export interface Found {
  /** Those of the matching lines that were asked for. */
  stretches: Stretch[];
  /** How many lines match in each file that has any, in order. */
  counts: Map<string, number>;
  /** What was not searched, or not wholly, by the reason. */
  missed: Map<string, string[]>;
}

const DEFAULT_LIMIT = 100;

/** Gives a function that reads a file. Most fit one buffer, which saves a third of the time. */
function fileReader(): (path: string) => Uint8Array {
  const buffer = new Uint8Array(MIB);
  return (path) => {
    const file = Deno.openSync(path);
    try {
      const bytes = readInto(file, buffer);
      return bytes.length < MIB ? bytes : readBytes(path, MAX_FILE_BYTES);
    } finally {
      file.close();
    }
  };
}

function stretchesOf(path: string, text: string, lines: MatchedLine[], context: number): Stretch[] {
  const all: (Stretch & { start: number; end: number })[] = [];
  for (const { number, column, ...place } of lines) {
    let [first, start, end] = [number, place.start, place.end];
    for (; start > 0 && first > number - context; first--) {
      start = start > 1 ? text.lastIndexOf("\n", start - 2) + 1 : 0;
    }
    for (let more = context; more > 0 && end + 1 < text.length; more--) {
      end = lineEnd(text, end + 1);
    }
    const last = all.at(-1);
    if (last && start <= last.end + 1) last.end = end;
    else all.push({ path, first, start, end, text: "", columns: new Map() });
    all.at(-1)!.columns.set(number, column);
  }
  return all.map(({ start, end, ...rest }) => ({ ...rest, text: text.slice(start, end) }));
}

export function searchFiles({ fence, args }: GrepCall, finder: Finder, spans: boolean): Found {
  const { query, limit = DEFAULT_LIMIT, offset = 0, context = 0 } = args;
  const found: Found = { stretches: [], counts: new Map(), missed: new Map() };
  const miss = (why: string, path: string) => void found.missed.getOrInsert(why, []).push(path);
  const unreadable = (path: string) => miss("not searched, as they cannot be read", path);
  const isAscii = !/\P{ASCII}/u.test(query);
  const read = fileReader();
  const { under, files } = filesAt(fence, args, unreadable);

  function textOf(path: string, absolute: string): string | undefined {
    let bytes: Uint8Array;
    try {
      // A walk finds only regular files, but one that is named may be a pipe.
      bytes = under === `${path}/` ? readBytes(absolute, MAX_FILE_BYTES) : read(absolute);
    } catch (error) {
      if (!(error instanceof CtxError && error.code === "too_large")) return unreadable(path);
      return miss(`not searched, as they are over ${MAX_FILE_BYTES / 1e6} MB`, path);
    }
    // A NUL is found far sooner in a text than in bytes, and most binary files have one at once.
    const binary = () => miss("not searched, as they are binary", path);
    if (looksBinary(bytes.subarray(0, 128), fence.encoding)) return binary();
    const { text, fault, encoding } = decodeText(bytes, fence.encoding);
    if (text.includes("\0") && looksBinary(bytes, fence.encoding)) return binary();
    if (fault && !isAscii) {
      const hint = "set `encoding` in [workspace] if they have another";
      miss(`searched except for bytes that are not ${encoding.toUpperCase()}; ${hint}`, path);
    }
    return withLf(text);
  }

  let seen = 0;
  for (const { path, absolute, isLink } of files) {
    if (isLink) {
      const target = linkTarget(fence, path);
      if (target && !target.startsWith(under)) {
        miss("symlinks lead here, which was not searched", target);
      }
      continue;
    }
    const text = textOf(path, absolute) ?? "";
    const [before, wanted]: [number, MatchedLine[]] = [seen, []];
    for (const line of matchedLines(text, finder, spans)) {
      if (++seen > offset && seen <= offset + limit) wanted.push(line);
    }
    if (seen > before) found.counts.set(path, seen - before);
    if (wanted.length) found.stretches.push(...stretchesOf(path, text, wanted, context));
  }
  return found;
}

/** Searches for a literal text. */
export function grep(call: GrepCall): Found {
  const { query, ignore_case } = call.args;
  return searchFiles(call, literalFinder(query, ignore_case), /[\r\n]/.test(query));
}
