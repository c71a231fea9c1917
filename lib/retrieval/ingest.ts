import { sha1 } from "@noble/hashes/legacy.js";
import { CtxError, messageOf } from "../base/errors.ts";
import { type Redact, redactDeep } from "../base/secrets.ts";
import { utf8, withLf } from "../base/text.ts";
import { type Chunk, type ChunkSettings, chunkText } from "./chunking.ts";
import { MAX_ITEM_BYTES, type SourceItem } from "./connectors/connector.ts";
import type { DocumentRow } from "./documents.ts";
import { contentTypeOf, isProse } from "./extract/content_type.ts";
import { type Extracted, ExtractionLost, type TextReader } from "./extract/mod.ts";
import { withoutEscapes } from "./extract/plain.ts";
import { titleOf } from "./extract/title.ts";
import { parseTime } from "./time.ts";

/** How the items of one source become documents. */
export interface IngestSettings {
  source: string;
  /** A fingerprint of all that shapes the result, so that a change of settings redoes the work. */
  recipe: string;
  chunking: ChunkSettings;
  maxBytes: number;
  /** Of text files with no byte order mark; by default UTF-8. */
  encoding?: string;
  redact: Redact;
  reader: TextReader;
}

/** A document that is ready to store. Null times are those that the source did not give. */
export interface Ingested extends Omit<DocumentRow, "doc" | "created_at" | "updated_at"> {
  created_at: number | null;
  updated_at: number | null;
  chunks: Chunk[];
}

/** An item with no text to index. */
export interface Unusable extends Pick<DocumentRow, "source" | "source_id" | "version" | "recipe"> {
  id: string;
  reason: string;
  /** The fault may pass: keep what was indexed, and try again at the next sync. */
  transient: boolean;
}

/** RFC 9562's namespace for URLs. */
const NAMESPACE = Uint8Array.fromHex("6ba7b8119dad11d180b400c04fd430c8");

/** The version 5 UUID of `ctx:SOURCE/SOURCE_ID`: the same at every sync, on every machine. */
export function documentId(source: string, sourceId: string): string {
  const hash = sha1.create().update(NAMESPACE).update(utf8(`ctx:${source}/${sourceId}`)).digest();
  hash[6] = hash[6]! & 0x0f | 0x50;
  hash[8] = hash[8]! & 0x3f | 0x80;
  return hash.toHex().replace(/^(.{8})(.{4})(.{4})(.{4})(.{12}).*/, "$1-$2-$3-$4-$5");
}

/** As seconds this is the year 5138, so from here on a number is the milliseconds that APIs give. */
const FIRST_MILLISECONDS = 1e11;

/** One of an item's times in Unix seconds. */
export function timeOf(item: SourceItem, field: "created_at" | "updated_at"): number | null {
  const time = item[field];
  if (time === undefined || time === null) return null;
  if (typeof time === "string") return parseTime(time, `${field} of "${item.source_id}"`);
  const date = new Date(typeof time === "number" && time < FIRST_MILLISECONDS ? time * 1000 : time);
  const year = date.getUTCFullYear();
  if (year >= 0 && year <= 9999) return Math.floor(date.getTime() / 1000);
  throw new CtxError("bad_item", `${field} of "${item.source_id}" is not a time: ${time}`, {
    hint: "give ISO 8601 text or Unix seconds",
  });
}

/** `text` as SQLite gives it back: it would cut at a NUL and replace half of a surrogate pair. */
export function storable(text: string, redact: Redact): string {
  return redact(text).replaceAll("\0", " ").toWellFormed();
}

/** Fetches an item, extracts its text, hides secrets in it and cuts it into chunks. */
export async function ingest(
  item: SourceItem,
  settings: IngestSettings,
): Promise<Ingested | Unusable> {
  const { source, recipe, maxBytes, redact } = settings;
  const clean = (text: string) => storable(text, redact);
  const source_id = clean(item.source_id);
  const version = item.version ?? null;
  const key = { id: documentId(source, source_id), source, source_id, version, recipe };
  const unusable = (reason: string, transient = false) => (
    { ...key, reason: clean(reason), transient }
  );
  const tooLarge = (size: number) => unusable(`${size} bytes; the limit is ${maxBytes}`);
  if (item.size && item.size > maxBytes) return tooLarge(item.size);
  let content: string | Uint8Array;
  try {
    content = typeof item.body === "string" ? item.body : await item.body();
  } catch (error) {
    return unusable(messageOf(error), true);
  }
  if (content.length > maxBytes) return tooLarge(content.length);
  let extracted: Extracted;
  try {
    extracted = typeof content === "string"
      ? { text: content }
      : await settings.reader.read(content, source_id, MAX_ITEM_BYTES, settings.encoding);
  } catch (error) {
    return unusable(messageOf(error), error instanceof ExtractionLost);
  }
  let text = clean(extracted.text);
  if (typeof content !== "string") {
    // A secret can be spelled with escapes, or look as if it held one: hide it before and after.
    const plain = await withoutEscapes(text, source_id);
    if (plain !== text) text = clean(plain);
  }
  const body = withLf(text);
  const content_type = item.content_type ?? contentTypeOf(source_id);
  const title = item.title || extracted.title || titleOf(body, content_type) ||
    source_id.slice(source_id.lastIndexOf("/") + 1);
  const { source_url, author } = item;
  const encoding_warning = extracted.fault &&
    `${extracted.fault}; if it has another encoding, set \`encoding\` in [connectors.${
      source.replace(":", ".")
    }]`;
  const { unread = [] } = extracted;
  const unread_warning = unread.length === 0 ? undefined : clean(
    `not read: ${unread.slice(0, 3).join("; ")}${
      unread.length > 3 ? `; and ${unread.length - 3} more` : ""
    }`,
  );
  return {
    ...key,
    title: clean(title),
    source_url: source_url ? clean(source_url) : null,
    author: author ? clean(author) : null,
    created_at: timeOf(item, "created_at"),
    updated_at: timeOf(item, "updated_at"),
    content_type,
    metadata: JSON.stringify({
      ...redactDeep(item.metadata ?? {}, redact),
      encoding_warning,
      unread_warning,
    }),
    chunks: chunkText(body, settings.chunking, isProse(source_id, content_type)),
  };
}
