// Searching the index, and reading its documents.
import { type Document, getDocument, search, type SearchRequest } from "../../retrieval/mod.ts";
import { readIndex } from "../../retrieval/open_index.ts";
import { isWritable, staleWarning } from "../../retrieval/stale.ts";
import { countPending } from "../../retrieval/vectors/space.ts";
import type { Host } from "../host.ts";
import { indexedWorkspace } from "./status.ts";

export function searchIndex(host: Host, request: SearchRequest, signal?: AbortSignal) {
  const { workspace, consent, extensions: { connectors } } = host;
  return search(workspace, request, { consent, connectors, signal });
}

/** What a search may have missed: chunks that have no vector yet, or what no sync could store. */
export function searchGaps(
  { workspace: { indexPath } }: Host,
  { mode = "keyword" }: SearchRequest,
) {
  const stale = staleWarning(isWritable(indexPath) ? [] : ["the index cannot be written here"]);
  using db = mode === "keyword" ? undefined : readIndex(indexPath);
  return { ...stale, unembedded: db ? countPending(db) : 0 };
}

export async function documentOf(
  host: Host,
  id: string,
): Promise<(Document & { stale: boolean }) | undefined> {
  return getDocument(await indexedWorkspace(host), id);
}
