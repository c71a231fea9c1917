import { decodeText, withLf } from "../base/text.ts";
import type { Workspace } from "../config/workspace.ts";
import type { FileChange } from "../core/events.ts";
import { unifiedDiff } from "../tools/files/unified_diff.ts";
import { readBlob } from "./history.ts";

/** What a call did to one file, for a person to read. */
export async function diffOf(
  workspace: Workspace,
  { path, before, after }: FileChange,
): Promise<string> {
  const textOf = async (hash: string | null) => {
    const bytes = hash && await readBlob(workspace, hash);
    return bytes ? withLf(decodeText(bytes, workspace.config.workspace.encoding).text) : "";
  };
  return unifiedDiff({
    from: before ? `a/${path}` : "/dev/null",
    to: after ? `b/${path}` : "/dev/null",
    before: await textOf(before),
    after: await textOf(after),
  });
}
