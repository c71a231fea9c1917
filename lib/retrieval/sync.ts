import { DatabaseSync } from "node:sqlite";
import { InputError } from "../base/errors.ts";
import { explain } from "../base/explain.ts";
import { makePrivate } from "../base/files.ts";
import { fingerprint } from "../base/hash.ts";
import { openDatabase } from "../base/sqlite.ts";
import { workspaceRedactor } from "../config/configured_secrets.ts";
import type { Consent } from "../config/consent.ts";
import type { Workspace } from "../config/workspace.ts";
import type { LogLevel } from "../lua/job.ts";
import { type HostConnectors, MAX_ITEM_BYTES } from "./connectors/connector.ts";
import { allSources, openConnector, splitSource } from "./connectors/mod.ts";
import { eraseFormat1Leftovers, eraseLog } from "./erase.ts";
import { TextReader } from "./extract/mod.ts";
import type { IngestSettings } from "./ingest.ts";
import { readIndexIfPresent, rows } from "./open_index.ts";
import { INDEX_FORMAT } from "./schema.ts";
import { sourceEncoding } from "./source_encoding.ts";
import { checkSelectors, selects } from "./source_filter.ts";
import { type ScanOptions, type SyncProgress, type SyncReport, syncSource } from "./sync_source.ts";
import { parseTime } from "./time.ts";
import { markOldChunks } from "./upgrade.ts";
import { sidecarPath } from "./vectors/sidecar.ts";
import { IndexWriter } from "./writer.ts";

export type { SyncProgress, SyncReport };

/** Options of {@link syncSources}. With `since`, `until` or `limit`, nothing is removed. */
export interface SyncOptions {
  /** Each is `TYPE:NAME` or `TYPE`. Absent means every source. */
  sources?: readonly string[];
  consent: Consent;
  signal?: AbortSignal;
  /** Reads and indexes every item again, whether or not it has changed. */
  full?: boolean;
  /** Reports what would change, and leaves the index as it is. */
  dryRun?: boolean;
  /** Only items updated from or up to this ISO 8601 date or time, inclusive. */
  since?: string;
  until?: string;
  /** Stops each source after this many new or changed items. */
  limit?: number;
  /** Also removes the indexed sources that are no longer configured. */
  prune?: boolean;
  onProgress?(progress: SyncProgress): void;
  /** Hears what connector scripts log. */
  onLog?(level: LogLevel, message: string): void;
  connectors?: HostConnectors;
}

/** What a refresh adds to {@link SyncOptions}, for one filesystem source at a time. */
type RefreshOptions = Pick<ScanOptions, "scope" | "leftOut">;

/** Raise it when extraction or chunking changes, and each file is read again at the next sync. */
const PIPELINE = 4;

/** Creates or migrates the index without syncing. The caller sees to consent for `db`. */
export function ensureIndex(workspace: Workspace): void {
  openDatabase(workspace.indexPath, INDEX_FORMAT).close();
}

function openForSync({ indexPath }: Workspace, dryRun = false): DatabaseSync {
  if (!dryRun) return openDatabase(indexPath, INDEX_FORMAT);
  const existing = readIndexIfPresent(indexPath);
  if (existing) return existing;
  const empty = new DatabaseSync(":memory:");
  for (const step of INDEX_FORMAT.migrations) empty.exec(step);
  return empty;
}

function settingsOf(
  workspace: Workspace,
  source: string,
): Omit<IngestSettings, "redact" | "reader"> {
  const { chunking, connectors } = workspace.config;
  const [type, name] = splitSource(source);
  const local = type === "filesystem" ? connectors.filesystem[name] : undefined;
  const maxBytes = Math.min(local?.max_extract_bytes ?? Infinity, MAX_ITEM_BYTES);
  const table = type === "custom" ? {} : connectors[type as keyof typeof connectors][name];
  // Globs choose items and do not shape them. The root is in a local file's URL.
  const encoding = sourceEncoding(workspace.config, source);
  const shaping = { ...table, encoding, include_globs: null, exclude_globs: null };
  const recipe = fingerprint([PIPELINE, chunking, shaping, local && workspace.root]).slice(0, 8);
  return { source, recipe, chunking, maxBytes, encoding };
}

function emptyReport(source: string): SyncReport {
  return { source, added: 0, updated: 0, unchanged: 0, removed: 0, skipped: [] };
}

/** The indexed files of a source that hold invalid bytes or unread parts, whichever sync read them. */
function flawedFiles(db: DatabaseSync, source: string): NonNullable<SyncReport["warnings"]> {
  const sql = `SELECT source_id,
      coalesce(metadata ->> 'encoding_warning', metadata ->> 'unread_warning') AS reason
    FROM documents WHERE source = ? AND instr(metadata, '_warning":') AND reason NOTNULL ORDER BY 1`;
  return rows<{ source_id: string; reason: string }>(db, sql, source).map((row) => ({ ...row }));
}

function prune(db: DatabaseSync, configured: readonly string[], dryRun = false): SyncReport[] {
  const sql = `SELECT name, (SELECT count(*) FROM documents WHERE source = name) AS removed
    FROM sources`;
  const dropped = rows<{ name: string; removed: number }>(db, sql)
    .filter(({ name }) => !configured.includes(name));
  if (!dryRun) { for (const { name } of dropped) new IndexWriter(db).forget(name); }
  return dropped.map(({ name, removed }) => ({ ...emptyReport(name), removed }));
}

/** Brings the index up to date. A source that fails has an `error`, and does not stop the others. */
export async function syncSources(
  workspace: Workspace,
  options: SyncOptions & RefreshOptions,
): Promise<SyncReport[]> {
  const { consent, signal, dryRun } = options;
  const configured = allSources(workspace, options.connectors);
  checkSelectors(options.sources ?? [], configured);
  const since = options.since === undefined ? undefined : parseTime(options.since, "since");
  const until = options.until === undefined ? undefined : parseTime(options.until, "until", "end");
  if (since !== undefined && until !== undefined && since > until) {
    throw new InputError(
      "bad_request",
      `since (${options.since}) is after until (${options.until})`,
      {
        hint: "swap the two",
      },
    );
  }
  await consent.requireFor("db");
  const redact = workspaceRedactor(workspace);
  using reader = new TextReader();
  using db = openForSync(workspace, dryRun);
  // Ids are random, so a batch touches pages all over their index: keep 16 MB of them at hand.
  db.exec("PRAGMA cache_size = -16384");
  if (!dryRun) {
    makePrivate(sidecarPath(workspace.indexPath));
    // This also runs on a new index, which looks like an upgraded one. It costs nothing there.
    eraseFormat1Leftovers(db);
  }
  const reports = options.prune ? prune(db, configured, dryRun) : [];
  for (const source of configured.filter((name) => selects(options.sources, name))) {
    const report = emptyReport(source);
    reports.push(report);
    try {
      const connector = await openConnector(workspace, source, options);
      const settings = { ...settingsOf(workspace, source), redact, reader };
      await syncSource({ db, connector, settings, options: { ...options, since, until }, report });
      const warnings = options.scope ? [] : flawedFiles(db, source);
      if (warnings.length > 0) report.warnings = warnings;
    } catch (thrown) {
      signal?.throwIfAborted();
      const { code, message, hint } = explain(thrown);
      report.error = { code, message: redact(message), hint };
    }
    if (!dryRun) new IndexWriter(db).finish(source, report.error?.message ?? null);
  }
  if (dryRun) return reports;
  await markOldChunks(db, signal);
  eraseFormat1Leftovers(db);
  if (reports.some(({ removed, updated }) => removed + updated > 0)) eraseLog(db);
  return reports;
}
