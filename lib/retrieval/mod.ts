// Reading the index without a Worker, for the CLI, the server and the library. Syncing is in sync.ts.
import { sourceNames, type Workspace } from "../config/workspace.ts";
import { prepareQuery, type SearchOptions } from "./prepare_query.ts";
import { IndexReader } from "./reader.ts";
import { checkSelectors, selects } from "./source_filter.ts";
import { markStale } from "./stale.ts";
import { listSources } from "./status.ts";
import type { Document, SearchRequest, SearchResult } from "./types.ts";

export type { Connector, HostConnectors, ScanContext, SourceItem } from "./connectors/connector.ts";
export { indexStats, listSources, type SourceStatus } from "./status.ts";
export type { SyncOptions, SyncReport } from "./sync.ts";
export type * from "./types.ts";

/** Searches the index. A source that is neither configured nor indexed is the error `unknown_source`. */
export async function search(
  workspace: Workspace,
  request: SearchRequest,
  options: SearchOptions,
): Promise<SearchResult[]> {
  const configured = sourceNames(workspace.config);
  const others = request.sources?.filter((one) => !configured.some((name) => selects([one], name)));
  if (others?.length) checkSelectors(others, listSources(workspace).map(({ name }) => name));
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
