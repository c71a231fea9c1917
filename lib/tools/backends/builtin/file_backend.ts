import { join } from "node:path";
import { realPathIfVisible } from "../../../base/paths.ts";
import type { FileScope } from "../../../catalog/file_scope.ts";
import { stateFolders } from "../../../config/state_dir.ts";
import type { ToolPlan } from "../../../resolve/plan.ts";
import type { BackendFactory, BackendSite } from "../../backend.ts";
import type { Fence } from "./fence.ts";
import { sandboxFor } from "./sandbox.ts";

type Operation = "readLines" | "readPage" | "list" | "grep";

/** A file tool's fence. `readOnly` matters only to the tools that write. */
export function fenceOf(
  tool: ToolPlan,
  { workspace }: BackendSite,
  readOnly: string[] = [],
): Fence {
  const { root, indexPath } = workspace;
  const hidden = [join(root, ".ctx", "data"), ...stateFolders(workspace)].map(realPathIfVisible);
  return {
    ...tool.settings as FileScope,
    indexPath,
    hidden,
    readOnly,
    encoding: workspace.config.workspace.encoding,
  };
}

/** The tools that read files, each in a Worker that may read its scope and do nothing else. */
export const fileBackend: BackendFactory = (tool, site) => {
  const operation = tool.implementation.backend.split(".")[1] as Operation;
  const sandbox = sandboxFor(site, tool.workerGrants);
  const fence = fenceOf(tool, site);
  return {
    warm: () => sandbox.start(),
    call: (args, { signal }) =>
      sandbox.call(
        operation,
        { fence, args: args as never, maxBytes: tool.maxOutputBytes },
        signal,
      ),
  };
};
