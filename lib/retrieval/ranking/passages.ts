import type { DatabaseSync } from "node:sqlite";
import { definitionsIn } from "../code/definitions.ts";
import type { ChunkRow } from "../documents.ts";
import { nameMark } from "../keyword/marks.ts";
import type { KeywordQuery } from "../keyword/query.ts";
import { snippetMaker } from "../keyword/snippet.ts";
import type { Passage } from "../types.ts";
import type { Weighed } from "./weigh.ts";

/** A further passage is shown when it matches at least this well, beside its document's best. */
const CLOSE = 0.6;

/** Gives a function that shows a document by its best passage, and by up to `most - 1` further ones. */
export function passageMaker(
  db: DatabaseSync,
  query: KeywordQuery,
): (document: Weighed, most: number) => [Passage, ...Passage[]] {
  const read = db.prepare("SELECT * FROM chunks WHERE chunk = ?");
  const snippetOf = snippetMaker(query);
  const names = query.symbol
    ? [query.symbol]
    : query.terms.flatMap(({ words, defined }) => defined === "name" ? words : []);
  const marks = new Set(names.map((name) => nameMark(name).toLowerCase()));

  /** Where a chunk defines a name of the query, if it does. */
  function definitionIn(text: string, path: string): number | undefined {
    const all = names.length ? definitionsIn(text, path) : [];
    return (all.find(({ name }) => names.includes(name)) ??
      all.find(({ name }) => marks.has(nameMark(name).toLowerCase())))?.at;
  }

  function passageOf(chunk: number, path: string): Passage {
    const { text, start_line, end_line } = read.get(chunk) as unknown as ChunkRow;
    const { snippet, highlights, at } = snippetOf(text, definitionIn(text, path));
    const line = start_line + text.slice(0, at).split("\n").length - 1;
    return { snippet, highlights, start_line, end_line, line: Math.min(line, end_line) };
  }

  return ({ candidate, chunks: [best, ...others] }, most) => {
    const passages: [Passage] = [passageOf(best!.chunk, candidate.source_id)];
    for (const { chunk, match, cosine } of others.slice(0, most - 1)) {
      if (match < CLOSE * best!.match && !candidate.defining.includes(chunk)) continue;
      const passage = passageOf(chunk, candidate.source_id);
      // A chunk can match by its file's path alone, or by the lines that it shares with another.
      const showsMatch = passage.highlights.length > 0 || cosine !== null;
      if (showsMatch && passages.every(({ line }) => line !== passage.line)) passages.push(passage);
    }
    return passages;
  };
}
