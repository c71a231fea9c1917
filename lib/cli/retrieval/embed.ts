import { count } from "../../base/text.ts";
import { embedChunks, vectorFile } from "../../host/index/update.ts";
import type { EmbedReport } from "../../retrieval/vectors/embed_index.ts";
import type { Invocation } from "../invocation.ts";
import { bold, note, print, printJson, progress, warn } from "../terminal.ts";
import { megabytes, printFields } from "./inspect.ts";

export function showEmbedProgress(done: number, total: number): void {
  progress(`embedding: ${done} of ${count(total, "chunk")}`);
}

export function printEmbedReport({ model, embedded, reused, pending, ...rest }: EmbedReport): void {
  print(
    bold(model),
    `: ${count(embedded, "chunk")} embedded, ${reused} reused, ${pending} pending`,
  );
  if (rest.truncated > 0) {
    const chunks = count(rest.truncated, "chunk");
    warn(
      `${chunks} had to be cut to fit the model; lower [chunking] max_tokens to embed them whole`,
    );
  }
  for (const { source_id, start_line, reason } of rest.failed) {
    warn(`${source_id}:${start_line} was not embedded: ${reason}`);
  }
}

/** `ctx embed pending`, or with `rebuild`, `ctx embed rebuild`. */
export async function embed(call: Invocation, rebuild: boolean): Promise<number> {
  const report = await embedChunks(call.host, {
    rebuild,
    signal: call.stopSignal(),
    limit: call.number("limit"),
    batchSize: call.number("batch-size"),
    dryRun: call.has("dry-run"),
    onProgress: showEmbedProgress,
  }).finally(() => progress(""));
  if (call.json) printJson(report);
  else printEmbedReport(report);
  return report.failed.length > 0 ? 1 : 0;
}

/** `ctx vector-index status`, or with `rebuild`, `ctx vector-index rebuild`. */
export async function vectorIndex(call: Invocation, rebuild: boolean): Promise<void> {
  const status = await vectorFile(call.host, rebuild);
  if (call.json) return printJson(status);
  const { size_bytes, ...facts } = status;
  printFields({ ...facts, size: megabytes(size_bytes) });
  if (status.vectors === 0) note("There are no vectors yet; `ctx embed pending` makes them.");
  else if (status.state !== "fresh") {
    note("Searches are right but slower; `ctx vector-index rebuild` mends that.");
  }
}
