// `search` and `get`, in a Worker that may only read the index.
import { lineCount } from "../../base/line_range.ts";
import { chunkTextsAt } from "../../retrieval/documents.ts";
import { IndexReader } from "../../retrieval/reader.ts";
import type { Passage, PreparedQuery } from "../../retrieval/types.ts";

let reader: IndexReader | undefined;

/** A snippet, and the lines that it was taken from. */
export interface Excerpt {
  snippet: string;
  start_line: number;
  end_line: number;
}

/** A snippet is a stretch of a chunk with its white space squeezed, so its words find it there. */
function excerptOf({ snippet, start_line, line }: Passage, chunks: readonly string[]): Excerpt {
  const words = snippet.replace(/^…|…$/g, "").trim().split(" ");
  const pattern = new RegExp(words.map(RegExp.escape).join("\\s+"), "g");
  const spans = chunks.flatMap((text) =>
    [...text.matchAll(pattern)].map(({ 0: match, index }) => {
      const first = start_line + lineCount(`${text.slice(0, index)}.`) - 1;
      return { start_line: first, end_line: first + Math.max(0, lineCount(match) - 1) };
    })
  );
  return {
    snippet,
    start_line: line,
    end_line: line,
    ...spans.find(({ end_line }) => end_line >= line),
  };
}

export function search({ indexPath, query }: { indexPath: string; query: PreparedQuery }) {
  const results = (reader ??= IndexReader.open(indexPath)).search(query);
  return reader.read((db) =>
    results.map((result) => {
      const { id, source, source_id, title, other_passages = [] } = result;
      const excerpts = [result, ...other_passages]
        .map((passage) => excerptOf(passage, chunkTextsAt(db, id, passage.start_line)));
      return { id, source, source_id, title, excerpts };
    })
  );
}

export function get(
  { indexPath, id, sources }: { indexPath: string; id: string; sources?: string[] },
) {
  const document = (reader ??= IndexReader.open(indexPath)).get(id, sources);
  // The chunks would only repeat the body.
  return document && { ...document, chunks: [] };
}
