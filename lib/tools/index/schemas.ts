// The arguments of `search` and `get`, for a run and for the server alike.
import type { JsonObject } from "../../base/json.ts";
import { LINE_RANGE } from "../../base/line_range.ts";
import { objectSchema, type ValueOf } from "../../base/typed_schema.ts";

export const SEARCH_DESCRIPTION =
  "Search the indexed documents. Gives the id, path, lines and a snippet of each match.";

/** All but `filters`, which a binding does not offer. */
export const SEARCH_ARGUMENTS = {
  query: { type: "string", description: "A question, or words to look for" },
  limit: { type: "integer", minimum: 1, maximum: 100 },
  mode: { type: "string", enum: ["keyword", "semantic", "hybrid"] },
} as const satisfies JsonObject;

export const SEARCH = objectSchema({
  ...SEARCH_ARGUMENTS,
  filters: objectSchema({
    source: { type: "string", description: "TYPE or TYPE:NAME" },
    since: { type: "string", description: "Updated on or after YYYY-MM-DD" },
  }),
}, ["query"]);

export const GET_DESCRIPTION =
  "Read an indexed document by a search result's id, or some of its lines.";

export const GET = objectSchema({ id: { type: "string" }, ...LINE_RANGE }, ["id"]);

export type SearchArguments = ValueOf<typeof SEARCH>;
export type GetArguments = ValueOf<typeof GET>;
