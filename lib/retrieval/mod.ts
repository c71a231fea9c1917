// Reading the index without a Worker, for the host and for scripts. Syncing is in sync.ts.
import type { Workspace } from "../config/workspace.ts";
import type { HostConnectors } from "./connectors/connector.ts";
import { prepareQuery, type SearchOptions } from "./prepare_query.ts";
import { IndexReader } from "./reader.ts";
import { markStale } from "./stale.ts";
import { checkSources } from "./status.ts";
import type { Document, SearchRequest, SearchResult } from "./types.ts";

export type { Connector, HostConnectors, ScanContext, SourceItem } from "./connectors/connector.ts";
export { indexStats, listSources, type SourceStatus } from "./status.ts";
export type { SyncOptions, SyncReport } from "./sync.ts";
export type * from "./types.ts";

/** Searches the index. A source that is neither configured nor indexed is the error `unknown_source`. */
export async function search(
  workspace: Workspace,
  request: SearchRequest,
  options: SearchOptions & { connectors?: HostConnectors },
): Promise<SearchResult[]> {
  checkSources(workspace, request.sources, options.connectors);
  const query = await prepareQuery(workspace, request, options);
  using reader = IndexReader.open(workspace.indexPath);
  return markStale(workspace, reader.search(query), reader);
}

/** The document with this id, if there is one. The caller sees to consent for `db`. */
export function getDocument(
  workspace: Workspace,
  id: string,
): (Document & { stale: boolean }) | undefined {
  using reader = IndexReader.open(workspace.indexPath);
  const document = reader.get(id);
  return document && markStale(workspace, [document], reader)[0];
}
