import { CtxError } from "../../base/errors.ts";
import { statIfPresent } from "../../base/files.ts";
import { fingerprint } from "../../base/hash.ts";
import { inspectWorkspace, type Workspace } from "../../config/workspace.ts";
import { fileStamp } from "../connectors/file_version.ts";

function indexingSettings({ config: { connectors, chunking, workspace, db } }: Workspace): string {
  return fingerprint([connectors.filesystem, chunking, workspace, db]);
}

/**
 * Gives a function that throws while the config on disk says otherwise than `workspace` about what is
 * indexed. A process that went on with its old config would put back what the user has just excluded.
 */
export function configGuard(workspace: Workspace): () => void {
  const files = workspace.layers.flatMap(({ configFile }) => configFile ?? []);
  const stampsNow = () => files.map(statIfPresent).map((info) => info && fileStamp(info)).join();
  let [stamps, isSame] = [stampsNow(), true];
  return () => {
    if (stamps !== (stamps = stampsNow())) {
      const now = inspectWorkspace(workspace.locations).workspace;
      isSame = indexingSettings(now) === indexingSettings(workspace);
    }
    if (isSame) return;
    throw new CtxError(
      "config_changed",
      "its config has changed since ctx started; start it again",
    );
  };
}
