// What the index holds, and how its sources stand.
import type { Workspace } from "../../config/workspace.ts";
import {
  type IndexStats,
  indexStats,
  listSources,
  type SourceStatus,
} from "../../retrieval/status.ts";
import type { Host } from "../host.ts";

/** The workspace, once the place of its index has consent. */
export async function indexedWorkspace({ consent, workspace }: Host): Promise<Workspace> {
  await consent.requireFor("db");
  return workspace;
}

export async function sourcesOf(host: Host): Promise<SourceStatus[]> {
  return listSources(await indexedWorkspace(host), host.extensions.connectors);
}

export async function statsOf(host: Host): Promise<IndexStats> {
  return indexStats(await indexedWorkspace(host), host.extensions.connectors);
}
