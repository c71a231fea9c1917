import { createTwoFilesPatch, FILE_HEADERS_ONLY } from "diff";
import { count, headBytes } from "../../base/text.ts";

const MAX_DIFF_MS = 1000;
const MAX_DIFF_BYTES = 256 * 1024;

function signed(sign: string, text: string): string[] {
  return text ? text.replace(/\n$/, "").split("\n").map((line) => sign + line) : [];
}

/** A diff that replaces every line, for when the shortest one takes too long to find. */
function wholesale(from: string, to: string, before: string, after: string): string {
  const [removed, added] = [signed("-", before), signed("+", after)];
  const range = ({ length }: string[]) => `${Math.min(1, length)},${length}`;
  // The new lines come first, so that a cut hides old text rather than what is being approved.
  const hunk = [`@@ -${range(removed)} +${range(added)} @@`].concat(added, removed);
  return `--- ${from}\n+++ ${to}\n${hunk.join("\n")}\n`;
}

/** A unified diff between two texts, named `from` and `to`. It is bounded in time and size. */
export function unifiedDiff(
  { from, to, before, after }: Record<"from" | "to" | "before" | "after", string>,
): string {
  const diff = createTwoFilesPatch(from, to, before, after, undefined, undefined, {
    context: 3,
    timeout: MAX_DIFF_MS,
    headerOptions: FILE_HEADERS_ONLY,
  }) ?? wholesale(from, to, before, after);
  const head = headBytes(diff, MAX_DIFF_BYTES);
  if (head.length === diff.length) return diff;
  const rest = count(diff.slice(head.length).split("\n").length - 1, "more line");
  // The two headings are not counted.
  const [added, removed] = ["\n+", "\n-"].map((sign) =>
    diff.slice(diff.indexOf("\n@@")).split(sign).length - 1
  );
  return `${head}\n[cut: the diff has ${rest}, and +${added} -${removed} in all]\n`;
}
