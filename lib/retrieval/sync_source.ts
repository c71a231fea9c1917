import type { DatabaseSync } from "node:sqlite";
import { abortable, sleep } from "../base/async.ts";
import { CtxError } from "../base/errors.ts";
import type { Connector, ScanContext, SourceItem } from "./connectors/connector.ts";
import { documentId, ingest, type Ingested, type IngestSettings } from "./ingest.ts";
import { storable, timeOf, type Unusable } from "./ingest.ts";
import { rows } from "./open_index.ts";
import type { PathScope } from "./path_scope.ts";
import { IndexWriter } from "./writer.ts";

/** What a sync did to one source; in a dry run, what it would do. */
export interface SyncReport {
  source: string;
  added: number;
  updated: number;
  unchanged: number;
  removed: number;
  /** What could not be indexed, and why. */
  skipped: { source_id: string; reason: string }[];
  /** What is indexed with a flaw, and why. Absent when nothing is. */
  warnings?: { source_id: string; reason: string }[];
  /** Set when the source failed. What had been read by then is kept, and nothing is removed. */
  error?: { code: string; message: string; hint?: string };
}

/** Which items a scan takes up, and what it does with them. Times are Unix seconds. */
export interface ScanOptions {
  signal?: AbortSignal;
  full?: boolean;
  dryRun?: boolean;
  since?: number;
  until?: number;
  limit?: number;
  onProgress?(progress: SyncProgress): void;
  /** Looks only at these paths of a filesystem source, and removes nothing elsewhere. */
  scope?: PathScope;
  leftOut?: ScanContext["leftOut"];
}

/** How far a sync has come. */
export interface SyncProgress {
  source: string;
  /** How many of its items have been listed. */
  items: number;
}

/** The work of syncing one source. */
export interface SourceSync {
  db: DatabaseSync;
  connector: Connector;
  settings: IngestSettings;
  options: ScanOptions;
  report: SyncReport;
}

/** A batch bounds the memory used, the time that the write lock is held, and what a kill loses. */
const BATCH_CHARS = 8_000_000;
const BATCH_MS = 5000;
/** How often a scan that never waits lets signals and timers through. */
const BREATH_MS = 100;
const AHEAD = 8;

type Known = ReturnType<typeof knownVersions>;

/** The version that each item of the source is indexed at; null where it has to be read again. */
function knownVersions(
  { db, settings: { source, recipe, redact }, options: { scope } }: SourceSync,
) {
  const paths = scope && [...scope.paths].map((path) => storable(path, redact));
  const of = (table: string): [string, string | null][] => {
    // "0" is the character after "/", so the range holds a path and all that lies under it.
    const from = paths
      ? `json_each(?3) CROSS JOIN ${table} WHERE source_id >= value AND source_id < value || '0'
          AND (source_id = value OR source_id >= value || '/') AND`
      : `${table} WHERE`;
    // One JSON text crosses from SQLite much faster than a row for each item.
    const sql = `SELECT json_group_array(json_array(source_id, iif(recipe = ?1, version, NULL)))
      AS list FROM ${from} source = ?2`;
    const values = [recipe, source, ...paths ? [JSON.stringify(paths)] : []];
    return JSON.parse(rows<{ list: string }>(db, sql, ...values)[0]!.list);
  };
  return { documents: new Map(of("documents")), skipped: new Map(of("skipped")) };
}

function checkItem(item: SourceItem): void {
  const named = typeof item?.source_id === "string" && item.source_id !== "";
  if (named && (typeof item.body === "string" || typeof item.body === "function")) return;
  const fault = named ? `the item "${item.source_id}" has no body` : "an item has no source_id";
  throw new CtxError("bad_item", fault, { hint: "a connector gives both for each item, as text" });
}

function inPeriod(item: SourceItem, { since, until }: ScanOptions): boolean {
  if (since === undefined && until === undefined) return true;
  const time = timeOf(item, "updated_at") ?? Date.now() / 1000;
  return time >= (since ?? -Infinity) && time <= (until ?? Infinity);
}

/** The items of the source that are new or changed. Notes each `source_id` that is listed in `seen`. */
async function* changedItems(job: SourceSync, known: Known, seen: Set<string>, unlisted: string[]) {
  const { db, connector, settings: { source, redact }, options, report } = job;
  const { signal, full, scope, leftOut } = options;
  const reasonFor = db.prepare("SELECT reason FROM skipped WHERE source = ? AND source_id = ?");
  const scan = connector.scan({
    signal,
    leftOut,
    reaches: scope && ((path) => scope.reaches(path)),
    unlisted(prefix, reason) {
      unlisted.push(prefix);
      report.skipped.push({ source_id: prefix, reason: redact(reason) });
    },
  });
  let breathed = Date.now();
  for await (const item of await abortable(Promise.resolve(scan), signal)) {
    if (Date.now() - breathed > BREATH_MS) {
      options.onProgress?.({ source, items: seen.size });
      await sleep(0, signal);
      breathed = Date.now();
    }
    checkItem(item);
    const source_id = storable(item.source_id, redact);
    if (seen.has(source_id)) {
      report.skipped.push({ source_id, reason: "listed twice; the first was used" });
      continue;
    }
    seen.add(source_id);
    if (!inPeriod(item, options)) continue;
    const version = !full && item.version;
    if (version && known.documents.get(source_id) === version) report.unchanged++;
    else if (version && known.skipped.get(source_id) === version) {
      const reason = String(reasonFor.get(source, source_id)?.reason ?? "unreadable");
      report.skipped.push({ source_id, reason });
    } else yield item;
  }
}

/** Ingests items in order, a few ahead, since a remote body takes longer to come than to index. */
async function* ingestAhead(items: AsyncIterable<SourceItem>, { settings, options }: SourceSync) {
  const pending: { size: number; entry: Promise<Ingested | Unusable> }[] = [];
  const most = options.limit === undefined ? AHEAD : 1;
  const isFull = () =>
    pending.length >= most || pending.reduce((sum, { size }) => sum + size, 0) > BATCH_CHARS;
  const next = () => abortable(pending.shift()!.entry, options.signal);
  try {
    for await (const item of items) {
      const entry = ingest(item, settings);
      entry.catch(() => {}); // It is awaited in its turn.
      pending.push({ size: item.size ?? 0, entry });
      while (isFull()) yield await next();
    }
  } finally {
    // Also when the scan fails: what it had listed is worth keeping.
    while (pending.length > 0) yield await next();
  }
}

/**
 * Brings one source up to date, counting into its report. It takes no lock: a document is stored
 * together with its version, so syncs that race or are killed leave nothing for the next to miss.
 */
export async function syncSource(job: SourceSync): Promise<void> {
  const { db, settings, options, report } = job;
  const { signal, full = false, dryRun, limit } = options;
  const writer = new IndexWriter(db);
  const known = knownVersions(job);
  const seen = new Set<string>();
  const unlisted: string[] = [];
  let batch: (Ingested | Unusable)[] = [];
  let [chars, taken, flushed] = [0, 0, Date.now()];

  const flush = () => {
    const entries = batch;
    [batch, chars] = [[], 0];
    if (entries.length === 0) return;
    const changes = dryRun
      ? entries.flatMap((entry) => "reason" in entry ? [] : writer.compare(entry))
      : writer.store(entries, full);
    for (const change of changes) report[change]++;
    flushed = Date.now();
  };

  try {
    for await (const entry of ingestAhead(changedItems(job, known, seen, unlisted), job)) {
      batch.push(entry);
      if ("reason" in entry) {
        report.skipped.push({ source_id: entry.source_id, reason: entry.reason });
        continue;
      }
      // Only changes count, so that repeating a limited sync gets further each time.
      if (limit && (full || writer.compare(entry) !== "unchanged") && ++taken >= limit) break;
      chars += entry.chunks.reduce((sum, { text }) => sum + text.length, 500);
      if (chars > BATCH_CHARS || Date.now() - flushed > BATCH_MS) flush();
    }
  } finally {
    flush();
  }
  signal?.throwIfAborted();
  if ([options.since, options.until, options.limit].some((bound) => bound !== undefined)) return;
  const gone = [...new Set([...known.documents.keys(), ...known.skipped.keys()])]
    .filter((id) => !seen.has(id) && !unlisted.some((prefix) => id.startsWith(prefix)));
  report.removed = gone.filter((id) => known.documents.has(id)).length;
  if (dryRun || gone.length === 0) return;
  const { source } = settings;
  writer.remove(source, gone.map((id) => ({ source_id: id, id: documentId(source, id) })));
}
