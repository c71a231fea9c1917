import { join } from "node:path";
import { realPathIfVisible } from "../../base/paths.ts";
import { stateFolders } from "../../config/state_dir.ts";
import type { BackendSite } from "../backend.ts";
import type { Fence } from "./fence.ts";
import type { FileScope } from "./scope.ts";

/** A file tool's fence. `readOnly` matters only to the tools that write. */
export function fenceOf(
  scope: FileScope,
  { workspace }: BackendSite,
  readOnly: string[] = [],
): Fence {
  const { root, indexPath } = workspace;
  const hidden = [join(root, ".ctx", "data"), ...stateFolders(workspace)].map(realPathIfVisible);
  return {
    ...scope,
    indexPath,
    hidden,
    readOnly,
    encoding: workspace.config.workspace.encoding,
  };
}
