import { bodyOf, type DocumentRow } from "./documents.ts";
import { arrayQuery, readIndex } from "./open_index.ts";

/**
 * The whole index as one JSON text, `{documents, chunks}`, in pieces so that it never has to fit in
 * memory. The order is by source and path, so equal indexes give equal text.
 */
export function* exportIndex(indexPath: string): Generator<string> {
  using db = readIndex(indexPath);
  db.exec("BEGIN"); // One snapshot for both lists. Closing the database ends it.
  const ordered = db.prepare("SELECT * FROM documents ORDER BY source, source_id");
  const texts = arrayQuery<[string, number]>(
    db,
    "SELECT text, overlap FROM chunks WHERE doc = ? ORDER BY chunk",
  );
  const chunksOf = (doc: number) => texts(doc).map(([text, overlap]) => ({ text, overlap }));

  function* list(entriesOf: (row: DocumentRow) => object[]) {
    let separator = "\n";
    for (const row of ordered.iterate()) {
      for (const entry of entriesOf(row as unknown as DocumentRow)) {
        yield separator + JSON.stringify(entry);
        separator = ",\n";
      }
    }
  }

  yield '{"documents":[';
  yield* list(({ doc, id, source, source_id, source_url, title, updated_at }) => [
    { id, source, source_id, source_url, title, updated_at, body: bodyOf(chunksOf(doc)) },
  ]);
  yield '\n],"chunks":[';
  yield* list(({ doc, id }) =>
    chunksOf(doc).map(({ text }, i) => ({
      id: `${id}:${i}`,
      document_id: id,
      chunk_index: i,
      text,
    }))
  );
  yield "\n]}\n";
}
