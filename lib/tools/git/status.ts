// `git.status`, and what it shares with `git.diff`.
import { join } from "node:path";
import { count } from "../../base/text.ts";
import type { Passage } from "../../core/events.ts";
import type { ToolResult } from "../backend.ts";
import { type Fence, whyHidden } from "../files/fence.ts";
import { fittingLines, shownPath } from "../output.ts";
import type { SafeGit } from "./safe_git.ts";

/** Looking inside a submodule would start a git that obeys the submodule's own config. */
export const NO_SUBMODULES = "--ignore-submodules=dirty";

export function isHidden(fence: Fence, path: string): boolean {
  return whyHidden(fence, join(fence.root, path)) !== undefined;
}

export function leftOut(hidden: number): string[] {
  return hidden ? [`[left out: ${count(hidden, "file")} that no tool may read]`] : [];
}

export async function status(git: SafeGit, fence: Fence, maxBytes: number): Promise<ToolResult> {
  const shown: Passage[] = [];
  const options = ["--porcelain", "-z", "--branch", "--no-renames", "--untracked-files=normal"];
  const listing = await git.text(["status", ...options, NO_SUBMODULES, "--", "."]);
  const [branch, ...entries] = listing.split("\0").filter(Boolean);
  const lines = entries.flatMap((entry) => {
    const path = entry.slice(3 + git.prefix.length) || "./";
    if (isHidden(fence, path)) return [];
    shown.push({ path, digest: entry.slice(0, 2) });
    return entry.slice(0, 3) + shownPath(path);
  });
  if (entries.length === 0) return { content: `${branch}\n[no changes]` };
  const { text, shown: given } = fittingLines([branch!, ...lines], maxBytes, (shown) => {
    const rest = lines.length + 1 - shown;
    const cut = `[cut: truncated; ${count(rest, "more line")}; git.diff with base=HEAD names all]`;
    return [...rest ? [cut] : [], ...leftOut(entries.length - lines.length)];
  });
  return { content: text, details: { files: lines.length }, shown: shown.slice(0, given - 1) };
}
