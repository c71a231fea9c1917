import type { JsonObject } from "../../base/json.ts";

/** One thing that a source holds. Times are a `Date`, ISO 8601 text or Unix seconds. */
export interface SourceItem {
  /** Unique within the source and the same at every scan, such as a path. */
  source_id: string;
  /**
   * The text, or a function that fetches it and is called only when `version` is new. Bytes are read
   * by the extension of `source_id`, so a PDF works. If the function throws, the item is skipped and
   * what was indexed for it stays.
   */
  body: string | (() => string | Uint8Array | Promise<string | Uint8Array>);
  /** Anything that changes whenever the item does. Without it, the text is compared at each sync. */
  version?: string;
  /** In bytes. An item over the limit is then skipped without being fetched. */
  size?: number;
  title?: string;
  content_type?: string;
  source_url?: string;
  author?: string;
  created_at?: Date | string | number;
  updated_at?: Date | string | number;
  metadata?: JsonObject;
}

/** What a scan is given. */
export interface ScanContext {
  signal?: AbortSignal;
  /** Says that what lies under the `source_id` prefix could not be listed, so none of it is removed. */
  unlisted(prefix: string, reason: string): void;
  /** For local files: only the paths that this passes have to be listed. */
  reaches?(path: string): boolean;
  /** For local files: hears of each folder or symlink that is not entered, so that no one watches it. */
  leftOut?(path: string): void;
}

/** A source of documents. */
export interface Connector {
  /**
   * Lists everything that the source holds now. What was indexed and is not listed is removed,
   * unless the scan throws.
   */
  scan(
    context: ScanContext,
  ): Iterable<SourceItem> | AsyncIterable<SourceItem> | Promise<Iterable<SourceItem>>;
}

/** A host program's connectors by name. Each is the source `custom:NAME`. */
export type HostConnectors = Readonly<Record<string, Connector>>;

/** The largest item that is indexed, in bytes. */
export const MAX_ITEM_BYTES = 50_000_000;
