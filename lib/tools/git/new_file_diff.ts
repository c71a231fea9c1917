// Git shows an untracked file in a diff only once the index knows it, and the index is never written.
import { join } from "node:path";
import { decodeText, looksBinary, withLf } from "../../base/text.ts";
import type { Fence } from "../files/fence.ts";
import { shownPath } from "../output.ts";

/** How much of the untracked files one diff holds. */
const MAX_BYTES = 4_000_000;

function hunkOf(text: string): string {
  if (!text) return "";
  const lines = text.replace(/\n$/, "").split("\n");
  return `@@ -0,0 +1,${lines.length} @@\n+${lines.join("\n+")}\n` +
    (text.endsWith("\n") ? "" : "\\ No newline at end of file\n");
}

/** The diffs that add the untracked files at `paths`. One that is not shown says why. */
export function newFileDiffs({ root, encoding }: Fence, paths: readonly string[]): string {
  let room = MAX_BYTES;
  const contentOf = (path: string) => {
    try {
      const { isFile, size } = Deno.lstatSync(path);
      if (!isFile) return "[not shown: a symlink, or another repository]\n";
      if (size > room) return "[not shown: too much is new; read it, or ask for its path]\n";
      room -= size;
      const bytes = Deno.readFileSync(path);
      if (looksBinary(bytes, encoding)) return "[not shown: a binary file]\n";
      return hunkOf(withLf(decodeText(bytes, encoding).text));
    } catch {
      return "[not shown: it cannot be read]\n";
    }
  };
  return paths.map((path) => {
    const [from, to] = [shownPath(`a/${path}`), shownPath(`b/${path}`)];
    return `diff --git ${from} ${to}\n--- /dev/null\n+++ ${to}\n${contentOf(join(root, path))}`;
  }).join("");
}
