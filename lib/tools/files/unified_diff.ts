import { createTwoFilesPatch, FILE_HEADERS_ONLY } from "diff";
import { byteCount, count, headBytes } from "../../base/text.ts";
import type { Shown } from "./edit.ts";

const MAX_DIFF_MS = 1000;
const MAX_DIFF_BYTES = 256 * 1024;

/** Two texts, named `from` and `to`. `head` goes before their diff. */
export type Sides = Shown & Record<"from" | "to", string> & { head?: string };

function signed(sign: string, text: string): string[] {
  return text ? text.replace(/\n$/, "").split("\n").map((line) => sign + line) : [];
}

/** A diff that replaces every line, for when the shortest one takes too long to find. */
function wholesale({ from, to, before, after }: Sides): string {
  const [removed, added] = [signed("-", before), signed("+", after)];
  const range = ({ length }: string[]) => `${Math.min(1, length)},${length}`;
  // The new lines come first, so that a cut hides old text rather than what is being approved.
  const hunk = [`@@ -${range(removed)} +${range(added)} @@`].concat(added, removed);
  return `--- ${from}\n+++ ${to}\n${hunk.join("\n")}\n`;
}

function diffOf(sides: Sides, timeout: number): string {
  const { from, to, before, after, line = 1, head = "" } = sides;
  const options = { context: 3, timeout, headerOptions: FILE_HEADERS_ONLY };
  const diff = createTwoFilesPatch(from, to, before, after, undefined, undefined, options) ??
    wholesale(sides);
  return head + diff.replace(
    /(?<=\n)@@ -(\d+)(\S*) \+(\d+)/g,
    (_, old, size, now) => `@@ -${Number(old) + line - 1}${size} +${Number(now) + line - 1}`,
  );
}

/** A unified diff of some files, bounded in time and size. However it is cut, each file is named. */
export function unifiedDiff(given: Sides | Sides[]): string {
  const files = [given].flat();
  const diffs = files.map((sides) => diffOf(sides, Math.max(20, MAX_DIFF_MS / files.length)));
  // What the short ones leave is shared among the long ones.
  const sizes = diffs.map((diff) => byteCount(diff)).sort((a, b) => b - a);
  let room = MAX_DIFF_BYTES;
  while (sizes.length && sizes.at(-1)! <= room / sizes.length) room -= sizes.pop()!;
  return diffs.map((diff) => {
    const head = sizes.length ? headBytes(diff, Math.floor(room / sizes.length)) : diff;
    const kept = Math.max(head.length, diff.indexOf("\n@@"));
    if (kept === diff.length) return diff;
    const rest = count(diff.slice(kept).split("\n").length - 1, "more line");
    const hunks = diff.slice(diff.indexOf("\n@@"));
    const [added, removed] = ["\n+", "\n-"].map((sign) => hunks.split(sign).length - 1);
    return `${
      diff.slice(0, kept)
    }\n[cut: the diff has ${rest}, and +${added} -${removed} in all]\n`;
  }).join("");
}
