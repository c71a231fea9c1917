import type { Workspace } from "../config/workspace.ts";
import { Refresher, type RefresherOptions, type RefreshRequest } from "./fresh/refresher.ts";

/** Brings sources up to date once, for someone who is about to search them. Gives the warnings. */
export async function refreshSources(
  workspace: Workspace,
  options: RefresherOptions & RefreshRequest,
): Promise<string[]> {
  await using refresher = new Refresher(workspace, options);
  return await refresher.start(options);
}
