// Many embedding models were trained with a word before each query and each document, and rank
// worse without it. Servers do not add it.
import type { Config } from "../../config/config_schema.ts";
import type { VectorSpace } from "./space.ts";

const FOR_SEARCHING = "Represent this sentence for searching relevant passages: ";
const INSTRUCTED = "Instruct: Given a question, retrieve passages that answer it\nQuery: ";

/** By the model's name, the prefixes of a query and of a document. The first match counts. */
const KNOWN: readonly [RegExp, string, string][] = [
  [/nomic-embed-text/i, "search_query: ", "search_document: "],
  [/embeddinggemma/i, "task: search result | query: ", "title: none | text: "],
  [/qwen3-embedding|\be5-.*instruct/i, INSTRUCTED, ""],
  [/\be5-(small|base|large)/i, "query: ", "passage: "],
  [/arctic-embed(2|.*v2)/i, "query: ", ""],
  [/arctic-embed|mxbai-embed-large|bge-(small|base|large)(?!-zh)/i, FOR_SEARCHING, ""],
];

/** How texts are embedded for one index. */
export interface Prefixes {
  query: string;
  document: string;
  /** The space's `model`. It names the document prefix, so that vectors with another never mix. */
  label: string;
}

/** The prefixes that the config asks for, or else the model's own if `space` was made with them. */
export function prefixesOf(
  model: string,
  { query_prefix, document_prefix }: Config["embedding"],
  space: VectorSpace | undefined,
): Prefixes {
  const [, knownQuery = "", knownDocument = ""] = KNOWN.find(([name]) => name.test(model)) ?? [];
  // Vectors that were stored with no prefix stay in use, with bare queries, until a rebuild.
  const bare = knownDocument !== "" &&
    (document_prefix ?? (space?.model === model ? "" : knownDocument)) === "";
  const document = document_prefix ?? (bare ? "" : knownDocument);
  return {
    query: query_prefix ?? (bare ? "" : knownQuery),
    document,
    label: document ? `${model} (prefix ${JSON.stringify(document)})` : model,
  };
}
