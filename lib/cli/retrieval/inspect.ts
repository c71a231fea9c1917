import { CtxError } from "../../base/errors.ts";
import { oneLine } from "../../base/text.ts";
import { documentOf } from "../../host/index/search.ts";
import { sourcesOf, statsOf } from "../../host/index/status.ts";
import type { SourceStatus } from "../../retrieval/status.ts";
import type { Invocation } from "../invocation.ts";
import { columns, dim, green, note, print, printJson, printTable, red, warn } from "../terminal.ts";

/** Prints labelled values, leaving out those that are absent. */
export function printFields(fields: Record<string, string | number | null | undefined>): void {
  const given = Object.entries(fields).filter(([, value]) => value !== null && value !== undefined);
  print(columns(given.map(([label, value]) => [dim(label), String(value)])));
}

export function megabytes(bytes: number): string {
  return `${(bytes / 1e6).toFixed(1)} MB`;
}

/** `ctx get`. */
export async function get(call: Invocation): Promise<void> {
  const document = await documentOf(call.host, call.args[0]!);
  if (!document) {
    throw new CtxError("not_found", `no document has the id "${call.args[0]}"`, {
      hint: "`ctx search` shows the id of each result",
    });
  }
  if (call.json) return printJson(document);
  const { title, id, source, source_id: path, source_url: url, author, updated_at } = document;
  printFields({ title, id, source, path, url, author, updated: updated_at });
  print("\n", document.body.trimEnd());
  if (document.stale) warn("the file has changed or vanished since it was indexed; run `ctx sync`");
}

function printSources(list: readonly SourceStatus[]): void {
  if (list.length === 0) return note("No sources are configured.");
  printTable(
    ["SOURCE", "STATUS", "DOCUMENTS", "SYNCED", "NOTES"],
    list.map(({ name, healthy, documents, synced_at, notes }) => [
      ...[name, healthy ? green("ok") : red("failing"), String(documents)],
      ...[synced_at ?? "never", oneLine(notes ?? "", 400)],
    ]),
  );
}

/** `ctx sources`. */
export async function sources(call: Invocation): Promise<void> {
  const list = await sourcesOf(call.host);
  if (call.json) printJson({ sources: list });
  else printSources(list);
}

/** `ctx stats`. */
export async function stats(call: Invocation): Promise<void> {
  const all = await statsOf(call.host);
  if (call.json) return printJson(all);
  const { path, size_bytes, sources, ...counts } = all;
  printFields({ index: path, size: megabytes(size_bytes), ...counts });
  print();
  printSources(sources);
}
