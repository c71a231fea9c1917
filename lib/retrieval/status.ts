import { statIfPresent } from "../base/files.ts";
import { own } from "../base/json.ts";
import { dataPath, type Workspace } from "../config/workspace.ts";
import type { HostConnectors } from "./connectors/connector.ts";
import { allSources, splitSource } from "./connectors/mod.ts";
import { readIndexIfPresent, rows, scalar } from "./open_index.ts";
import { checkSelectors, selects } from "./source_filter.ts";
import { isoTime } from "./time.ts";

/** A source and how it stands. */
export interface SourceStatus {
  /** `TYPE:NAME`. */
  name: string;
  /** False for a source that is in the index and no longer in the config. */
  configured: boolean;
  /** False when its last sync failed or its folder is missing. Nothing remote is contacted. */
  healthy: boolean;
  notes: string | null;
  documents: number;
  /** When a sync last succeeded. */
  synced_at: string | null;
}

/** What the index holds. */
export interface IndexStats {
  path: string;
  size_bytes: number;
  documents: number;
  chunks: number;
  /** The chunks that have a vector. */
  embedded: number;
  skipped: number;
  sources: SourceStatus[];
}

interface SourceRow {
  name: string;
  synced_at: number | null;
  error: string | null;
  documents: number;
}

function missingRoot(workspace: Workspace, source: string): string | undefined {
  const [type, name] = splitSource(source);
  const config = type === "filesystem" && own(workspace.config.connectors.filesystem, name);
  if (!config || statIfPresent(dataPath(workspace, config.root))?.isDirectory) return;
  return `the root ${config.root} is not a folder`;
}

/** Every source that is configured or indexed. Works before the first sync too. */
export function listSources(workspace: Workspace, connectors?: HostConnectors): SourceStatus[] {
  using db = readIndexIfPresent(workspace.indexPath);
  const sql = "SELECT *, (SELECT count(*) FROM documents WHERE source = name) AS documents";
  const indexed = db ? rows<SourceRow>(db, `${sql} FROM sources`) : [];
  const known = allSources(workspace, connectors);
  return [...new Set([...known, ...indexed.map(({ name }) => name)])].map((name) => {
    const row = indexed.find((source) => source.name === name);
    const configured = known.includes(name);
    const fault = configured
      ? missingRoot(workspace, name) ?? row?.error
      : "no longer configured; `ctx sync --prune` removes its documents";
    return {
      ...{ name, configured, healthy: !fault },
      notes: fault ?? (row?.synced_at ? null : "not synced yet"),
      documents: row?.documents ?? 0,
      synced_at: row?.synced_at ? isoTime(row.synced_at) : null,
    };
  });
}

/** Refuses a selector that covers no source. The index is opened only for one that the config lacks. */
export function checkSources(
  workspace: Workspace,
  selectors: readonly string[] = [],
  connectors?: HostConnectors,
): void {
  const known = allSources(workspace, connectors);
  const others = selectors.filter((one) => !known.some((name) => selects([one], name)));
  if (others.length === 0) return;
  checkSelectors(others, listSources(workspace, connectors).map(({ name }) => name));
}

/** Counts what the index holds; all zero before the first sync. */
export function indexStats(workspace: Workspace, connectors?: HostConnectors): IndexStats {
  const path = workspace.indexPath;
  using db = readIndexIfPresent(path);
  const count = (table: string) => db ? scalar(db, `SELECT count(*) FROM ${table}`) : 0;
  return {
    path,
    size_bytes: (statIfPresent(path)?.size ?? 0) + (statIfPresent(`${path}-wal`)?.size ?? 0),
    documents: count("documents"),
    chunks: count("chunks"),
    embedded: count("chunk_vectors"),
    skipped: count("skipped"),
    sources: listSources(workspace, connectors),
  };
}
