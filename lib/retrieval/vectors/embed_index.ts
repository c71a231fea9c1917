import type { DatabaseSync } from "node:sqlite";
import { sleep } from "../../base/async.ts";
import { CtxError } from "../../base/errors.ts";
import { openDatabase, transaction } from "../../base/sqlite.ts";
import { utf8 } from "../../base/text.ts";
import type { Consent } from "../../config/consent.ts";
import type { Workspace } from "../../config/workspace.ts";
import { readIndex, rows, scalar } from "../open_index.ts";
import { INDEX_FORMAT } from "../schema.ts";
import type { Embed } from "./embedder.ts";
import { prefixesOf } from "./prefixes.ts";
import { embeddingService } from "./service.ts";
import { refreshSidecar } from "./sidecar_build.ts";
import { countPending, spaceFault, vectorSpace } from "./space.ts";

/** What a round of embedding did, in chunks. */
export interface EmbedReport {
  model: string;
  /** Sent to the server. */
  embedded: number;
  /** Given the vector that the same text already had. */
  reused: number;
  /** Too long for the model, and embedded by their start alone. */
  truncated: number;
  /** Refused by the server. They stay pending. */
  failed: { source_id: string; start_line: number; reason: string }[];
  /** Still without a vector. */
  pending: number;
}

/** Options of {@link embedIndex}. */
export interface EmbedOptions {
  consent: Consent;
  signal?: AbortSignal;
  /** Embeds everything anew. The old vectors stay until the server has given the first new ones. */
  rebuild?: boolean;
  /** Stops after this many chunks. */
  limit?: number;
  /** Overrides `[embedding] batch_size`. */
  batchSize?: number;
  /** Overrides `[embedding] max_retries`. */
  retries?: number;
  /** Embeds only the chunks of these sources, each `TYPE:NAME`. */
  sources?: readonly string[];
  /** Keeps vectors whose text has gone, which a switch of branch may bring back, unless most have. */
  keepUnused?: boolean;
  /** Only counts what is pending. */
  dryRun?: boolean;
  onProgress?(done: number, total: number): void;
}

interface PendingChunk {
  chunk: number;
  source_id: string;
  start_line: number;
  text: string;
}

/** A distinct text, and the chunks that have it. */
interface Passage {
  hash: Uint8Array;
  chunks: PendingChunk[];
  vector?: Float32Array;
}

/** So many refusals with no success mean that the request is at fault, not the texts. */
const MAX_REFUSALS = 5;
const SHORTEST_CUT = 64;

async function passagesOf(chunks: readonly PendingChunk[]): Promise<Passage[]> {
  return await Promise.all([...Map.groupBy(chunks, ({ text }) => text)].map(
    async ([text, chunks]) => (
      { chunks, hash: new Uint8Array(await crypto.subtle.digest("SHA-256", utf8(text)), 0, 16) }
    ),
  ));
}

/** Fills in vectors. A refused batch is halved until the text at fault stands alone. */
async function fill(
  passages: readonly Passage[],
  embed: (texts: string[]) => ReturnType<Embed>,
  report: EmbedReport,
  cut = Infinity,
): Promise<void> {
  if (passages.length === 0) return;
  const texts = passages.map(({ chunks }) => chunks[0]!.text.slice(0, cut).toWellFormed());
  try {
    (await embed(texts)).forEach((vector, i) => passages[i]!.vector = vector);
    report.embedded += passages.length;
    if (cut < Infinity) report.truncated++;
  } catch (error) {
    if (!(error instanceof CtxError) || !error.code.startsWith("input_")) throw error;
    if (passages.length > 1) {
      await fill(passages.slice(0, passages.length >> 1), embed, report);
      await fill(passages.slice(passages.length >> 1), embed, report);
    } else if (error.code === "input_too_long" && texts[0]!.length > SHORTEST_CUT) {
      await fill(passages, embed, report, Math.floor(texts[0]!.length * 0.7));
    } else {
      for (const { source_id, start_line } of passages[0]!.chunks) {
        report.failed.push({ source_id, start_line, reason: error.message });
      }
      if (report.embedded === 0 && report.failed.length >= MAX_REFUSALS) throw error;
    }
  }
}

/** Stores new vectors and links chunks to theirs. With `reset`, they start a new space. */
function store(db: DatabaseSync, passages: readonly Passage[], model: string, reset: boolean) {
  const dims = passages.find(({ vector }) => vector)?.vector?.length;
  transaction(db, () => {
    if (dims && (reset || !vectorSpace(db))) {
      db.exec("DELETE FROM chunk_vectors; DELETE FROM vectors; DELETE FROM vector_space");
      db.prepare("INSERT INTO vector_space VALUES (?, ?, ?)").run(crypto.randomUUID(), model, dims);
    }
    const fault = dims && spaceFault(vectorSpace(db), model, dims);
    if (fault) throw fault;
    const add = db.prepare("INSERT OR IGNORE INTO vectors (hash, data) VALUES (?, ?)");
    // Through `chunks`, because a sync may have removed the chunk while the server was working.
    const link = db.prepare(`REPLACE INTO chunk_vectors
      SELECT chunk, vector FROM chunks, vectors WHERE chunk = ? AND hash = ?`);
    for (const { hash, vector, chunks } of passages) {
      if (vector) add.run(hash, new Uint8Array(vector.buffer));
      for (const { chunk } of chunks) link.run(chunk, hash);
    }
  });
}

/** Embeds the chunks that have no vector. Each batch is committed, so an interrupted run resumes. */
export async function embedIndex(
  workspace: Workspace,
  options: EmbedOptions,
): Promise<EmbedReport> {
  const { consent, signal, limit = Infinity } = options;
  const { indexPath, config: { embedding } } = workspace;
  await consent.requireFor("db");
  const { model, embed } = await embeddingService(workspace, consent, options.retries);
  readIndex(indexPath).close();
  using db = openDatabase(indexPath, INDEX_FORMAT);
  let reset = options.rebuild ?? false;
  const space = vectorSpace(db);
  const { document: prefix, label } = prefixesOf(model, embedding, reset ? undefined : space);
  const fault = space && !reset && spaceFault(space, label, embedding.dims);
  if (fault) throw fault;
  const total = reset ? scalar(db, "SELECT count(*) FROM chunks") : countPending(db);
  const report: EmbedReport = {
    model,
    embedded: 0,
    reused: 0,
    truncated: 0,
    failed: [],
    pending: total,
  };
  if (options.dryRun) return report;

  const known = db.prepare("SELECT 1 FROM vectors WHERE hash = ?");
  for (let [done, last] = [0, 0]; total > 0 && done < limit;) {
    options.onProgress?.(done, total);
    await sleep(0, signal);
    const chunks = rows<PendingChunk>(
      db,
      `SELECT chunk, source_id, start_line, text FROM chunks CROSS JOIN documents USING (doc)
        WHERE chunk > ?1 AND (?2 OR chunk NOT IN (SELECT chunk FROM chunk_vectors))
          AND (?3 IS NULL OR source IN (SELECT value FROM json_each(?3)))
        ORDER BY chunk LIMIT ?4`,
      ...[last, Number(reset), options.sources ? JSON.stringify(options.sources) : null],
      Math.min(options.batchSize ?? embedding.batch_size, limit - done),
    );
    if (chunks.length === 0) break;
    const passages = await passagesOf(chunks);
    const fresh = passages.filter(({ hash }) => reset || !known.get(hash));
    const [embedded, failed] = [report.embedded, report.failed.length];
    await fill(fresh, (texts) => embed(texts.map((text) => prefix + text), signal), report);
    report.reused += chunks.length - (report.embedded - embedded) - (report.failed.length - failed);
    store(db, passages, label, reset);
    reset &&= report.embedded === 0;
    [done, last] = [done + chunks.length, chunks.at(-1)!.chunk];
  }
  transaction(db, () => {
    report.pending = countPending(db);
    // While a chunk is pending, a vector that no chunk uses may yet be the one for its text.
    if (report.pending > 0) return;
    const count = (table: string) => scalar(db, `SELECT count(*) FROM ${table}`);
    if (options.keepUnused && count("vectors") < 2 * count("chunk_vectors") + 1000) return;
    db.exec("DELETE FROM vectors WHERE vector NOT IN (SELECT vector FROM chunk_vectors)");
  });
  refreshSidecar(db, indexPath);
  return report;
}
