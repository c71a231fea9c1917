import { InputError } from "../../base/errors.ts";
import { isObject, type Json, type JsonObject } from "../../base/json.ts";
import { compileSchema } from "../../base/json_schema.ts";
import { lineCount, type LineRange, linesIn } from "../../base/line_range.ts";
import { oneLine } from "../../base/text.ts";
import { objectSchema, type ValueOf } from "../../base/typed_schema.ts";
import type { ScriptSite } from "../../profiles/site.ts";
import type { LiveIndex } from "../../retrieval/fresh/live_index.ts";
import { prepareQuery } from "../../retrieval/prepare_query.ts";
import { staleWarning } from "../../retrieval/stale.ts";
import { checkSources, listSources } from "../../retrieval/status.ts";
import type { Document } from "../../retrieval/types.ts";
import { fitted } from "../../tools/index/fitted.ts";
import {
  GET,
  GET_DESCRIPTION,
  type GetArguments,
  SEARCH,
  SEARCH_DESCRIPTION,
} from "../../tools/index/schemas.ts";
import { fits } from "../../tools/output.ts";
import type { Caller, OfferedTool } from "./offered_tool.ts";
import type { SearchPool } from "./search_pool.ts";

/** A program may ask for more than a run's model may. */
const SERVED_SEARCH = objectSchema({
  ...SEARCH.properties,
  query: { ...SEARCH.properties.query, minLength: 1 },
  limit: { ...SEARCH.properties.limit, maximum: 1000 },
  explain: { type: "boolean", description: "Show how each score came about" },
}, ["query"]);

/** The most of a document that a model is given at once. */
const MAX_MODEL_BYTES = 32_768;

/** Many clients write null for an argument that they leave out. */
function withoutNulls(args: JsonObject): JsonObject {
  return Object.fromEntries(
    Object.entries(args).filter(([, value]) => value !== null)
      .map(([key, value]) => [key, isObject(value) ? withoutNulls(value) : value]),
  );
}

function builtin<Schema extends JsonObject>(
  name: string,
  description: string,
  parameters: Schema,
  run: (args: ValueOf<Schema>, caller: Caller) => unknown,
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
      return await run(args as ValueOf<Schema>, caller) as Json;
    },
  };
}

/** `document` with some lines of its body, and the chunks that touch them: to a model, without their text. */
function narrowed({ chunks, ...document }: Document, range: LineRange, isModel: boolean) {
  const lines = linesIn(document.body, range, document.source_id);
  return fitted(
    lines,
    range,
    lineCount(document.body),
    isModel ? MAX_MODEL_BYTES : Infinity,
    (part) => ({
      ...document,
      ...part,
      chunks: chunks.filter((chunk) =>
        chunk.start_line <= part.end_line && chunk.end_line >= part.start_line
      )
        .slice(0, isModel ? 100 : undefined)
        .map(({ text, ...place }) => isModel ? place : { ...place, text }),
    }),
  );
}

/** `search`, `get` and `sources`. With `live`, each first waits for the index to catch up. */
export function retrievalTools(
  { workspace, consent, extensions }: ScriptSite,
  pool: SearchPool,
  live?: LiveIndex,
): OfferedTool[] {
  async function search(
    { filters = {}, ...request }: ValueOf<typeof SERVED_SEARCH>,
    caller: Caller,
  ) {
    const { signal, isModel } = caller;
    const only = filters.source === undefined ? undefined : [filters.source];
    checkSources(workspace, only, extensions.connectors);
    const embed = (request.mode ?? "keyword") !== "keyword";
    const faults = await live?.catchUp({ signal, sources: only, embed }) ?? [];
    const query = await prepareQuery(
      workspace,
      { ...request, sources: only, since: filters.since },
      { consent, signal, fallback: isModel },
    );
    return { results: await pool.search(query, signal), ...staleWarning(faults) };
  }

  async function get({ id, ...range }: GetArguments, { signal, isModel }: Caller) {
    await live?.catchUp({ signal });
    const document = await pool.get(id, signal);
    if (!document) {
      throw new InputError("not_found", `no document has the id "${oneLine(id, 100)}"`, {
        hint: "take an id from a search result",
      });
    }
    const isWhole = Object.keys(range).length === 0 &&
      (!isModel || fits(JSON.stringify(document), MAX_MODEL_BYTES));
    return isWhole ? document : narrowed(document, range, isModel);
  }

  return [
    builtin("search", SEARCH_DESCRIPTION, SERVED_SEARCH, search),
    builtin("get", GET_DESCRIPTION, GET, get),
    builtin(
      "sources",
      "List the sources of the index and how they stand.",
      objectSchema({}),
      () => ({ sources: listSources(workspace, extensions.connectors) }),
    ),
  ];
}
