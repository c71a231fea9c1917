import type { DatabaseSync } from "node:sqlite";
import { definitionsIn } from "../code/definitions.ts";
import { nameMark } from "../keyword/marks.ts";
import type { Postings } from "../keyword/postings.ts";
import type { Candidates } from "./candidates.ts";

/** A name such as `main` is defined in thousands of places. */
const MOST_READ = 60;

/** Puts forward the chunks that define `symbol`, among those that have a score in `total`. */
export function takeDefinitions(
  db: DatabaseSync,
  postings: Postings,
  candidates: Candidates,
  symbol: string,
  total: Float64Array,
): void {
  const read = db.prepare("SELECT text FROM chunks WHERE chunk = ?");
  const marked = postings.chunksWith([nameMark(symbol)]).filter((chunk) => total[chunk])
    .sort((a, b) => total[b]! - total[a]!).slice(0, MOST_READ);
  for (const chunk of marked) {
    const candidate = candidates.of(chunk);
    const isExact = definitionsIn(read.get(chunk)!.text as string, candidate.source_id)
      .some(({ name }) => name === symbol);
    if (isExact && !candidate.isExact) Object.assign(candidate, { isExact, defining: [] });
    if (isExact === candidate.isExact) candidate.defining.push(chunk);
  }
}
