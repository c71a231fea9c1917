// The supervisor starts git, so no Worker needs the right to spawn.
import type { Redact } from "../../base/secrets.ts";
import type { Backend, BackendSite, ToolResult } from "../backend.ts";
import type { Fence } from "../files/fence.ts";
import { fenceOf } from "../files/fence_of.ts";
import { IgnoredFiles } from "../files/ignored.ts";
import type { BoundTool } from "../implementation.ts";
import { diff } from "./diff.ts";
import { log } from "./log.ts";
import { SafeGit } from "./safe_git.ts";
import { status } from "./status.ts";

function asking<Args>(
  ask: (
    git: SafeGit,
    fence: Fence,
    args: Args,
    maxBytes: number,
    redact: Redact,
    ignored: IgnoredFiles,
  ) => Promise<ToolResult | string>,
) {
  return (tool: BoundTool, site: BackendSite): Backend<Args> => {
    const fence = fenceOf(tool.scope!, site);
    const ignored = new IgnoredFiles(site.workspace, fence);
    return {
      call: async (args, { signal }) =>
        ask(
          await SafeGit.open(fence.root, signal),
          fence,
          args,
          tool.maxOutputBytes,
          site.redact,
          ignored,
        ),
    };
  };
}

export const statusBackend = asking((git, fence, _: object, maxBytes) =>
  status(git, fence, maxBytes)
);
export const diffBackend = asking(diff);
export const logBackend = asking(log);
