import { basename, dirname, join, relative, sep } from "node:path";
import { CtxError, messageOf } from "../../base/errors.ts";
import { statIfPresent } from "../../base/files.ts";
import { isInside, portablePath } from "../../base/paths.ts";
import type { Consent } from "../../config/consent.ts";
import { dataPath, type Workspace } from "../../config/workspace.ts";
import type { Connector, ScanContext, SourceItem } from "./connector.ts";
import { fileVersion } from "./file_version.ts";
import { outerRules } from "../../git/outer_rules.ts";
import { isIgnored } from "../../git/ignore.ts";
import { MANIFESTS, Selection } from "./selection.ts";
import { fileUrl } from "./urls.ts";
import { faultOf, walkFiles } from "./walk.ts";

/** A class with getters, so that a file that has not changed costs its stat and nothing more. */
class FileItem implements SourceItem {
  constructor(readonly source_id: string, readonly path: string, readonly info: Deno.FileInfo) {}

  get version() {
    return fileVersion(this.info);
  }
  get size() {
    return this.info.size;
  }
  get updated_at() {
    return this.info.mtime ?? undefined;
  }
  get source_url() {
    return fileUrl(this.path);
  }
  body() {
    return Deno.readFileSync(this.path);
  }
}

/** ctx's own folders, which no source indexes. */
function ownFolders(workspace: Workspace): string[] {
  const caches = Object.values(workspace.config.connectors.git).map(({ cache_dir }) => cache_dir);
  return [workspace.locations.stateDir, ...caches]
    .flatMap((path) => path ? dataPath(workspace, path) : []);
}

/** The connector of `[connectors.filesystem.NAME]`. */
export function filesystemConnector(
  workspace: Workspace,
  name: string,
  consent: Consent,
): Connector {
  const config = workspace.config.connectors.filesystem[name]!;
  const root = dataPath(workspace, config.root);
  const selection = new Selection(
    config,
    (folder) => MANIFESTS.some((file) => statIfPresent(join(root, folder, file))),
  );
  const indexFolder = dirname(workspace.indexPath);
  const hidden = ownFolders(workspace);
  if (!selection.names(basename(indexFolder))) hidden.push(indexFolder);
  const hiddenHere = new Set(hidden.map((folder) => portablePath(root, folder)));
  const indexFiles = portablePath(root, workspace.indexPath);
  const top = isInside(workspace.root, root) ? workspace.root : root;
  const rulesOf = (folder: string) => outerRules(workspace, folder);
  const isIgnoredTarget = (target: string) => {
    const from = isInside(root, target) ? root : top;
    return target !== from && isInside(from, target) &&
      isIgnored(rulesOf, from, portablePath(from, target), Deno.statSync(target).isDirectory);
  };

  /** A link's own name says nothing of what it leads to, so the target has to pass too. */
  const follow = (target: string) => {
    const inside = isInside(top, target);
    return (inside || consent.covers(`connectors.filesystem.${name}`)) &&
      !relative(top, target).split(sep).some((part) => selection.forbids(part)) &&
      !target.startsWith(workspace.indexPath) && !isIgnoredTarget(target) &&
      !hidden.some((folder) => isInside(folder, target) && !isInside(folder, root));
  };

  function* scan(context: ScanContext): Generator<SourceItem> {
    if (!statIfPresent(root)?.isDirectory) {
      throw new CtxError("not_found", `the root ${root} is not a folder`, {
        hint: `check root in [connectors.filesystem.${name}]`,
      });
    }
    const closed = portablePath(top, root).split("/").find((part) => selection.forbids(part));
    if (closed) {
      throw new CtxError("forbidden", `the root lies in ${closed}, which is never indexed`, {
        hint: `choose another root in [connectors.filesystem.${name}]`,
      });
    }
    const files = walkFiles(root, rulesOf, {
      skip: (path, isDirectory) =>
        hiddenHere.has(path) || path.startsWith(indexFiles) || selection.skips(path, isDirectory),
      reaches: context.reaches,
      leftOut: context.leftOut,
      follow: config.follow_symlinks ? follow : undefined,
      unreadable: (path, error) => context.unlisted(`${path}/`, messageOf(error)),
    });
    for (const { path: source_id, absolute } of files) {
      let item: SourceItem | undefined;
      try {
        item = new FileItem(source_id, absolute, Deno.statSync(absolute));
      } catch (error) {
        const fault = faultOf(source_id, error);
        if (fault) item = { source_id, body: () => Promise.reject(fault) };
      }
      if (item) yield item;
    }
  }
  return { scan };
}
