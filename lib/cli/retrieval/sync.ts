import { explain } from "../../base/explain.ts";
import { count } from "../../base/text.ts";
import { embeddingEndpoint } from "../../config/providers.ts";
import { sourcesOf } from "../../host/index/status.ts";
import { embedChunks, syncIndex } from "../../host/index/update.ts";
import type { SyncReport } from "../../retrieval/sync.ts";
import type { Invocation } from "../invocation.ts";
import { noteFault } from "../report_error.ts";
import { noteLog } from "../script/log.ts";
import { bold, dim, note, print, printJson, progress, warn, yellow } from "../terminal.ts";

const FILES_SHOWN = 20;

function noteFiles(what: string, files: SyncReport["skipped"]): void {
  for (const { source_id, reason } of files.slice(0, FILES_SHOWN)) {
    note(dim(`  ${what} ${source_id}: ${reason}`));
  }
  if (files.length > FILES_SHOWN) {
    note(dim(`  and ${files.length - FILES_SHOWN} more; --json lists them all`));
  }
}

export function printReport(report: SyncReport, isPeriod: boolean): void {
  const { source, added, updated, unchanged, removed, skipped, error } = report;
  const counts = Object.entries({ added, updated, unchanged, removed, skipped: skipped.length });
  const summary = counts.filter(([, n]) => n > 0).map(([what, n]) => `${n} ${what}`).join(", ");
  const nothing = isPeriod ? "nothing was updated in that period" : "no documents";
  if (summary || !error) print(bold(source), ": ", summary || nothing);
  noteFiles("skipped", skipped);
  noteFiles("indexed", report.warnings ?? []);
}

/** Embeds what the sync brought. A failure is a warning: the sync stands, and keyword search works. */
async function embedNew(call: Invocation, signal: AbortSignal) {
  const { printEmbedReport, showEmbedProgress: onProgress } = await import("./embed.ts");
  try {
    const report = await embedChunks(call.host, { signal, onProgress })
      .finally(() => progress(""));
    if (!call.json) printEmbedReport(report);
    return report;
  } catch (thrown) {
    signal.throwIfAborted();
    const { code, message, hint } = explain(thrown);
    noteFault(
      `new chunks are left for \`ctx embed pending\`: ${message}`,
      hint,
      yellow("warning: "),
    );
    return { error: { code, message, hint } };
  }
}

/** `ctx sync`. */
export async function sync(call: Invocation): Promise<number> {
  const signal = call.stopSignal();
  if (!call.has("watch")) return await syncOnce(call, signal);
  const { watch } = await import("./watch.ts");
  return await watch(call, signal, () => syncOnce(call, signal));
}

async function syncOnce(call: Invocation, signal: AbortSignal): Promise<number> {
  const { host } = call;
  const [target = "all"] = call.args;
  const dryRun = call.has("dry-run");
  const reports = await syncIndex(host, {
    signal,
    dryRun,
    sources: target === "all" ? undefined : [target],
    full: call.has("full"),
    prune: call.has("prune"),
    since: call.text("since"),
    until: call.text("until"),
    limit: call.number("limit"),
    onProgress: ({ source, items }) => progress(`${source}: ${count(items, "item")}`),
    onLog(level, message) {
      if (level === "debug") return;
      progress("");
      noteLog(level, message);
    },
  }).finally(() => progress(""));

  const isPeriod = (call.text("since") ?? call.text("until")) !== undefined;
  if (!call.json) reports.forEach((report) => printReport(report, isPeriod));
  const embeds = embeddingEndpoint(host.workspace.config) && !dryRun && !call.has("no-embed");
  const embedding = embeds ? await embedNew(call, signal) : null;
  const indent = call.has("watch") ? 0 : undefined;
  if (call.json) printJson({ dry_run: dryRun, sources: reports, embedding }, indent);
  if (dryRun) note("This was a dry run: the index is as it was.");
  if (reports.length === 0) {
    warn('there are no sources; add [connectors.filesystem.project] with root = "." to the config');
  }
  for (const { name, configured, notes } of await sourcesOf(host)) {
    if (!configured) warn(`${name} is ${notes}`);
  }
  const failed = reports.filter(({ error }) => error);
  for (const { source, error } of failed) noteFault(`${source}: ${error!.message}`, error!.hint);
  if (failed.length === 0) return 0;
  // Nothing was done, and the config is why.
  return reports.every(({ error }) => error?.code === "untrusted") ? 2 : 1;
}
