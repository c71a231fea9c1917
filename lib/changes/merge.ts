// Carrying a change over to a file that has been edited since.
import { latin1fromString, latin1toString } from "@exodus/bytes/single-byte.js";
import { diff3Merge } from "node-diff3";
import { kindOf, SYMLINK } from "../core/changes.ts";
import { type Content, isSameBytes } from "./content.ts";

/** The merge compares each line with every equal one. Past this many pairs it would take minutes. */
const MAX_PAIRS = 20_000_000;

/** Why a change does not fit. */
export interface Clash {
  why: string;
}

export function isSame(a: Content | undefined, b: Content | undefined): boolean {
  return a && b ? kindOf(a.mode) === kindOf(b.mode) && isSameBytes(a.bytes, b.bytes) : a === b;
}

/** A character for each byte, so that any encoding and any line end comes out as it went in. */
function linesOf(bytes: Uint8Array): string[] {
  return latin1toString(bytes as Uint8Array<ArrayBuffer>).match(/[^\n]*\n|[^\n]+/g) ?? [];
}

function pairs(a: readonly string[], b: readonly string[]): number {
  const equal = Map.groupBy(b, (line) => line);
  return a.reduce((sum, line) => sum + (equal.get(line)?.length ?? 0), 0);
}

function mergeLines(from: string[], to: string[], current: string[]): string[] | Clash {
  const shortest = Math.min(from.length, to.length, current.length);
  const agree = (at: number) => from.at(at) === to.at(at) && from.at(at) === current.at(at);
  let [head, tail] = [0, 0];
  while (head < shortest && agree(head)) head++;
  while (head + tail < shortest && agree(-1 - tail)) tail++;
  const middle = (lines: string[]) => lines.slice(head, lines.length - tail);
  const [original, ours, theirs] = [middle(from), middle(current), middle(to)];
  if (pairs(original, ours) + pairs(original, theirs) > MAX_PAIRS) {
    return { why: "it was edited since, and is too long to merge" };
  }
  const parts = [from.slice(0, head)];
  for (const { ok, conflict } of diff3Merge(ours, original, theirs)) {
    if (conflict) return { why: `it was edited since, at line ${head + conflict.aIndex + 1}` };
    parts.push(ok);
  }
  return [...parts, from.slice(from.length - tail)].flat();
}

function mergeBytes(from: Content, to: Content, current: Content): Uint8Array | Clash {
  if (isSameBytes(current.bytes, from.bytes)) return to.bytes;
  if ([from, current].some(({ bytes }) => isSameBytes(bytes, to.bytes))) return current.bytes;
  if ([from, to, current].some(({ bytes }) => bytes.includes(0))) {
    return { why: "it was changed since, and a binary file cannot be merged" };
  }
  const lines = mergeLines(linesOf(from.bytes), linesOf(to.bytes), linesOf(current.bytes));
  return "why" in lines ? lines : latin1fromString(lines.join(""));
}

/** Of a file's permissions, a change carries only whether it is executable. */
function mergeMode(from: Content, to: Content, { mode }: Content): number {
  if (kindOf(from.mode) === kindOf(to.mode)) return mode;
  return kindOf(to.mode) === "executable" ? mode | 0o100 | (mode & 0o044) >> 2 : mode & ~0o111;
}

/** What `current` becomes under the change `from` → `to`. Undefined stands for "no such file". */
export function merge(
  from: Content | undefined,
  to: Content | undefined,
  current: Content | undefined,
): Content | undefined | Clash {
  if (isSame(current, to) || isSame(from, to)) return current;
  if (!from || !to || !current || [from, to, current].some(({ mode }) => mode === SYMLINK)) {
    if (isSame(current, from)) return to;
    const since = !current ? "deleted" : from ? "changed" : "created, with other content,";
    return { why: `it was ${since} since` };
  }
  const bytes = mergeBytes(from, to, current);
  return "why" in bytes ? bytes : { bytes, mode: mergeMode(from, to, current) };
}
