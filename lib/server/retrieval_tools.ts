import { InputError } from "../base/errors.ts";
import { isObject, type Json, type JsonObject } from "../base/json.ts";
import { compileSchema } from "../base/json_schema.ts";
import { fromColumn, LINE_RANGE, lineCount, type LineRange, linesIn } from "../base/line_range.ts";
import { oneLine } from "../base/text.ts";
import { objectSchema } from "../base/typed_schema.ts";
import { sourceNames } from "../config/workspace.ts";
import type { ScriptSite } from "../profiles/site.ts";
import type { LiveIndex } from "../retrieval/fresh/live_index.ts";
import { prepareQuery } from "../retrieval/prepare_query.ts";
import { checkSelectors, selects } from "../retrieval/source_filter.ts";
import { staleWarning } from "../retrieval/stale.ts";
import { listSources } from "../retrieval/status.ts";
import type { Document, SearchMode } from "../retrieval/types.ts";
import type { Caller, OfferedTool } from "./offered_tool.ts";
import type { SearchPool } from "./search_pool.ts";

const SEARCH = objectSchema({
  query: { type: "string", minLength: 1, description: "A question, or words to look for" },
  limit: { type: "integer", minimum: 1, maximum: 1000, description: "The most results to return" },
  mode: { type: "string", enum: ["keyword", "semantic", "hybrid"] },
  filters: objectSchema({
    source: { type: "string", description: "Only this source, as TYPE or TYPE:NAME" },
    since: { type: "string", description: "Only documents updated on or after this YYYY-MM-DD" },
  }),
  explain: { type: "boolean", description: "Show how each score came about" },
}, ["query"]);

type SearchArguments = {
  query: string;
  limit?: number;
  mode?: SearchMode;
  filters?: { source?: string; since?: string };
  explain?: boolean;
};

/** Many clients write null for an argument that they leave out. */
function withoutNulls(args: JsonObject): JsonObject {
  return Object.fromEntries(
    Object.entries(args).filter(([, value]) => value !== null)
      .map(([key, value]) => [key, isObject(value) ? withoutNulls(value) : value]),
  );
}

function builtin<Args>(
  name: string,
  description: string,
  parameters: JsonObject,
  run: (args: Args, caller: Caller) => unknown,
): OfferedTool {
  const check = compileSchema(parameters);
  return {
    ...{ name, description, parameters, builtin: true },
    async execute(given, caller) {
      const args = withoutNulls(given);
      const faults = check(args).join("; ");
      if (faults) {
        throw new InputError("bad_request", `invalid arguments: ${oneLine(faults, 2000)}`);
      }
      return await run(args as Args, caller) as Json;
    },
  };
}

/** `document` with only some lines of its body, and the chunks that touch them. */
function narrowed(document: Document, range: LineRange) {
  const body = fromColumn(linesIn(document.body, range, document.source_id), range);
  const { start_line = 1 } = range;
  const end_line = start_line + lineCount(body) - 1;
  const chunks = document.chunks.filter((chunk) =>
    chunk.start_line <= end_line && chunk.end_line >= start_line
  );
  return { ...document, body, chunks, start_line, end_line, total_lines: lineCount(document.body) };
}

/** `search`, `get` and `sources`. With `live`, each first waits for the index to catch up. */
export function retrievalTools(
  { workspace, consent, extensions }: ScriptSite,
  pool: SearchPool,
  live?: LiveIndex,
): OfferedTool[] {
  const sources = () => listSources(workspace, extensions.connectors);

  async function search({ filters = {}, ...request }: SearchArguments, caller: Caller) {
    const { signal, isModel } = caller;
    const only = filters.source === undefined ? undefined : [filters.source];
    if (only && !sourceNames(workspace.config).some((name) => selects(only, name))) {
      checkSelectors(only, sources().map(({ name }) => name));
    }
    const embed = (request.mode ?? "keyword") !== "keyword";
    const faults = await live?.catchUp({ signal, sources: only, embed }) ?? [];
    const query = await prepareQuery(
      workspace,
      { ...request, sources: only, since: filters.since },
      { consent, signal, fallback: isModel },
    );
    return { results: await pool.search(query, signal), ...staleWarning(faults) };
  }

  async function get({ id, ...range }: { id: string } & LineRange, { signal }: Caller) {
    await live?.catchUp({ signal });
    const document = await pool.get(id, signal);
    if (document) return Object.keys(range).length ? narrowed(document, range) : document;
    throw new InputError("not_found", `no document has the id "${oneLine(id, 100)}"`, {
      hint: "take an id from a search result",
    });
  }

  return [
    builtin(
      "search",
      "Search the project's indexed documents. Gives the id, path, lines and a snippet of each match.",
      SEARCH,
      search,
    ),
    builtin(
      "get",
      "Read an indexed document, or the range of its lines that a search gave.",
      objectSchema({
        id: { type: "string", description: "The id from a search result" },
        ...LINE_RANGE,
      }, ["id"]),
      get,
    ),
    builtin(
      "sources",
      "List the sources of the index and how they stand.",
      objectSchema({}),
      () => ({ sources: sources() }),
    ),
  ];
}
