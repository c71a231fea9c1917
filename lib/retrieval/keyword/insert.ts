import type { StatementSync } from "node:sqlite";
import { searchable, wordParts } from "./words.ts";

/** The statement that {@link wordsInserter} takes. */
export const INSERT_WORDS =
  "INSERT INTO chunk_words (rowid, title, path, text, parts) VALUES (?, ?, ?, ?, ?)";

/** Gives a function that puts a chunk of one document into the full-text index. */
export function wordsInserter(insert: StatementSync, title: string, path: string) {
  const withParts = (text: string) => `${searchable(text)} ${wordParts(text)}`;
  const [titleWords, pathWords] = [withParts(title), withParts(path)];
  return (chunk: number | bigint, text: string, marks: string): void => {
    insert.run(chunk, titleWords, pathWords, searchable(text), wordParts(text) + marks);
  };
}
