import type { DatabaseSync } from "node:sqlite";
import { dirname, join } from "node:path";
import { readBytes } from "../base/files.ts";
import { own } from "../base/json.ts";
import { portablePath } from "../base/paths.ts";
import { decodeText, withLf } from "../base/text.ts";
import { dataPath, type Workspace } from "../config/workspace.ts";
import { fileStamp } from "./connectors/file_version.ts";
import { bodyOf, chunksOf, findDocument } from "./documents.ts";
import { escapingOf, isVerbatim } from "./extract/content_type.ts";
import { IndexReader } from "./reader.ts";
import { sourceEncoding } from "./source_encoding.ts";
import type { SearchResult } from "./types.ts";

const PREFIX = "filesystem:";

/** What names an indexed document: a search result, or the document itself. */
export type Indexed = Pick<SearchResult, "id" | "source" | "source_id">;

function hasChanged(workspace: Workspace, db: DatabaseSync, found: Indexed): boolean {
  const source = own(workspace.config.connectors.filesystem, found.source.slice(PREFIX.length));
  const row = findDocument(db, found.id);
  if (!source || !row) return true;
  const path = join(dataPath(workspace, source.root), found.source_id);
  try {
    const stamp = fileStamp(Deno.statSync(path));
    if (stamp === row.version) return false;
    const body = bodyOf(chunksOf(db, row.doc));
    const extracted = !isVerbatim(found.source_id) && !escapingOf(found.source_id);
    const verbatim = !extracted && !body.includes("[redacted:");
    const isRestamped = stamp !== row.version?.split("?")[0];
    if (!verbatim) return isRestamped;
    // A checkout or a copy gives a file new times and leaves its text as it was.
    const bytes = readBytes(path, body.length * 12 + 4);
    const text = withLf(decodeText(bytes, sourceEncoding(workspace.config, found.source)).text);
    return text !== body && (isRestamped || !escapingOf(found.source_id));
  } catch {
    return true;
  }
}

/**
 * Sets `stale` on each result whose file has changed or vanished. Only local files can be told.
 * `reader` saves opening the index once more.
 */
export function markStale<T extends Indexed = SearchResult>(
  workspace: Workspace,
  results: readonly T[],
  reader?: IndexReader,
): (T & { stale: boolean })[] {
  const isLocal = ({ source }: T) => source.startsWith(PREFIX);
  if (!results.some(isLocal)) return results.map((result) => ({ ...result, stale: false }));
  using opened = reader ? undefined : IndexReader.open(workspace.indexPath);
  return (reader ?? opened!).read((db) =>
    results.map((result) => (
      { ...result, stale: isLocal(result) && hasChanged(workspace, db, result) }
    ))
  );
}

/** What a search's answer says beside its results: nothing, or that they may be stale and why. */
export function staleWarning(faults: readonly string[]): { warning?: string } {
  return faults.length ? { warning: `These results may be stale: ${faults.join("; ")}` } : {};
}

/**
 * Whether a sync could write the index. Call it only while this process has the index closed: closing
 * a file gives up every lock that the process holds on it.
 */
export function isWritable(indexPath: string): boolean {
  try {
    Deno.openSync(indexPath, { write: true }).close();
    Deno.removeSync(Deno.makeTempFileSync({ dir: dirname(indexPath) }));
    return true;
  } catch {
    return false;
  }
}

/** A document's path in the workspace; for one that is no local file, its source and its id there. */
export function workspacePath(workspace: Workspace, { source, source_id }: Indexed): string {
  const { filesystem } = workspace.config.connectors;
  const local = source.startsWith(PREFIX) && own(filesystem, source.slice(PREFIX.length));
  if (!local) return `${source}/${source_id}`;
  return portablePath(workspace.root, join(dataPath(workspace, local.root), source_id));
}
