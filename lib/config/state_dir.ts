import { join } from "node:path";
import { requireEnv } from "../base/env.ts";
import { CtxError, messageOf } from "../base/errors.ts";
import { explain } from "../base/explain.ts";
import { fingerprint } from "../base/hash.ts";
import { isInside, realPathIfVisible } from "../base/paths.ts";
import { inCopy, type Workspace } from "./workspace.ts";

/** The error for a state folder that is missing or cannot be written. */
export function stateDirError(cause?: unknown): CtxError {
  if (cause instanceof Deno.errors.NotCapable) return explain(cause);
  const why = cause === undefined ? "there is no home folder" : messageOf(cause);
  return new CtxError("no_state_dir", `cannot write ctx's state folder (CTX_STATE_DIR): ${why}`, {
    hint: "set CTX_STATE_DIR to a writable folder outside the workspace",
    cause,
  });
}

/** The folder of this workspace's journal and locks; undefined with no state folder. */
export function runsDir({ locations, id }: Workspace): string | undefined {
  // No run may go ahead without the operator's `[policy]` only because Deno hides where it is.
  if (!locations.globalDir || !locations.stateDir) requireEnv(locations.hidden ?? []);
  return locations.stateDir && join(locations.stateDir, "workspaces", fingerprint(id));
}

/** A part of {@link runsDir} for one checkout. Several that share a `[workspace] id` share the rest. */
export function checkoutDir(
  workspace: Workspace,
  name: "applying" | "watching",
): string | undefined {
  const runs = runsDir(workspace);
  return runs && join(runs, name, fingerprint(workspace.root));
}

/** Where consents are kept. By real root, never by `[workspace] id`, which a clone could claim. */
export function consentFile({ locations, root }: Workspace): string | undefined {
  return locations.stateDir && join(locations.stateDir, "trust", `${fingerprint(root)}.json`);
}

/** Where logins to MCP servers are kept. By the real root whose config names the servers. */
export function loginsDir({ locations, resourceRoot }: Workspace): string | undefined {
  return locations.stateDir && join(locations.stateDir, "logins", fingerprint(resourceRoot));
}

/** What ctx keeps in the state folder, which may hold other things too, even the workspace. */
export function stateFolders({ locations: { stateDir } }: Workspace): string[] {
  return stateDir ? ["workspaces", "trust", "logins"].map((name) => join(stateDir, name)) : [];
}

/** The real paths of the index, and of the folders of ctx's data, which no tool may read. */
export function ownData(workspace: Workspace): { indexPath: string; hidden: string[] } {
  const { root, indexPath } = workspace.original ?? workspace;
  const folders = [join(root, ".ctx", "data"), ...stateFolders(workspace)].map(realPathIfVisible);
  // A staged run's copy lies in the state folder. Its tools are kept inside the copy anyway.
  const hidden = folders.filter((folder) =>
    !workspace.original || !isInside(folder, workspace.root)
  );
  return {
    indexPath: inCopy(workspace, indexPath),
    hidden: hidden.map((folder) => inCopy(workspace, folder)),
  };
}

/** Creates a folder in the state folder, readable by the user alone. */
export function makePrivateDir(path: string): void {
  try {
    Deno.mkdirSync(path, { recursive: true, mode: 0o700 });
  } catch (cause) {
    throw stateDirError(cause);
  }
}
