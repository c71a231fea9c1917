import { decodeText, looksBinary, withLf } from "../base/text.ts";
import type { Workspace } from "../config/workspace.ts";
import type { FileChange } from "../core/events.ts";
import { unifiedDiff } from "../tools/files/unified_diff.ts";
import { readBlob } from "./history.ts";

/** What a call did to one file, for a person to read. Undefined for a binary file. */
export async function diffOf(
  workspace: Workspace,
  { path, before, after }: FileChange,
): Promise<string | undefined> {
  const { encoding } = workspace.config.workspace;
  const textOf = async (hash: string | null) => {
    const bytes = hash && await readBlob(workspace, hash);
    if (!bytes) return "";
    return looksBinary(bytes, encoding) ? undefined : withLf(decodeText(bytes, encoding).text);
  };
  const [old, fresh] = [await textOf(before), await textOf(after)];
  if (old === undefined || fresh === undefined) return;
  return unifiedDiff({
    from: before ? `a/${path}` : "/dev/null",
    to: after ? `b/${path}` : "/dev/null",
    before: old,
    after: fresh,
  });
}
