import { ownData } from "../../config/state_dir.ts";
import type { BackendSite } from "../backend.ts";
import type { Fence } from "./fence.ts";
import type { FileScope } from "./scope.ts";

/** A file tool's fence. `readOnly` matters only to the tools that write. */
export function fenceOf(
  scope: FileScope,
  { workspace }: Pick<BackendSite, "workspace">,
  readOnly: string[] = [],
): Fence {
  return {
    ...scope,
    ...ownData(workspace),
    readOnly,
    encoding: workspace.config.workspace.encoding,
  };
}
