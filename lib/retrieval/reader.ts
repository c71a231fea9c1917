// Runs in a Worker that may only read the index's folder: import no config code from here.
import type { DatabaseSync } from "node:sqlite";
import { explain } from "../base/explain.ts";
import { findDocument, loadDocument } from "./documents.ts";
import { inSnapshot, readIndex } from "./open_index.ts";
import { searchIndex } from "./search.ts";
import { selects } from "./source_filter.ts";
import type { Document, PreparedQuery, SearchResult } from "./types.ts";

/** A read-only view of the index. Each call sees what was last committed. */
export class IndexReader {
  readonly #db: DatabaseSync;
  readonly #path: string;

  private constructor(path: string) {
    this.#db = readIndex(path);
    this.#path = path;
    // The lists of common words, which most searches read, outgrow the default of 2 MB.
    this.#db.exec("PRAGMA cache_size = -16384");
  }

  /** Throws the error `no_index` when nothing has been synced yet. */
  static open(indexPath: string): IndexReader {
    return new IndexReader(indexPath);
  }

  /** The best documents, best first. `stale` is left false: only `markStale` can see the files. */
  search(query: PreparedQuery): SearchResult[] {
    return this.read((db) => searchIndex(db, this.#path, query));
  }

  /** The document with this id, unless `sources` (each `TYPE:NAME` or `TYPE`) leave it out. */
  get(id: string, sources?: readonly string[]): Document | undefined {
    return this.read((db) => {
      const row = findDocument(db, id);
      return row && selects(sources, row.source) ? loadDocument(db, row) : undefined;
    });
  }

  close(): void {
    if (this.#db.isOpen) this.#db.close();
  }

  [Symbol.dispose](): void {
    this.close();
  }

  /** Runs `body` on one snapshot of the database. */
  read<T>(body: (db: DatabaseSync) => T): T {
    try {
      return inSnapshot(this.#db, () => body(this.#db));
    } catch (error) {
      throw explain(error, this.#path);
    }
  }
}
