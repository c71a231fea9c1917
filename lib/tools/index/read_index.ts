import { IndexReader } from "../../retrieval/reader.ts";

let reader: IndexReader | undefined;

type Query = Parameters<IndexReader["search"]>[0];

export function search({ indexPath, query }: { indexPath: string; query: Query }) {
  return (reader ??= IndexReader.open(indexPath)).search(query);
}

export function get(
  { indexPath, id, sources }: { indexPath: string; id: string; sources?: string[] },
) {
  return (reader ??= IndexReader.open(indexPath)).get(id, sources);
}
