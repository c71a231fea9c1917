import { InputError } from "../base/errors.ts";
import { isObject, type Json, type JsonObject } from "../base/json.ts";
import type { Consent } from "../config/consent.ts";
import type { Workspace } from "../config/workspace.ts";
import type { ContextRequest } from "../lua/job.ts";
import { getDocument, type HostConnectors, listSources, search } from "./mod.ts";
import { selects } from "./source_filter.ts";
import type { SearchRequest } from "./types.ts";

function searchRequest([first, second]: Json[]): SearchRequest {
  const given: JsonObject = isObject(first)
    ? first
    : { ...isObject(second) ? second : {}, query: first ?? null };
  const { query, mode, limit, source, since } = {
    ...isObject(given.filters) ? given.filters : {},
    ...given,
  };
  if (typeof query !== "string" && typeof query !== "number") {
    throw new InputError("bad_request", "context.search needs a query");
  }
  if (Number.isNaN(Number(limit ?? 0))) {
    throw new InputError("bad_request", `limit must be a number, not ${JSON.stringify(limit)}`);
  }
  return {
    query: String(query),
    mode: mode as SearchRequest["mode"],
    // A limit often comes straight from the config, where it may be written "5".
    limit: limit === undefined ? undefined : Number(limit),
    sources: source ? [String(source)] : undefined,
    since: since ? String(since) : undefined,
  };
}

/** Answers a script's `context.search`, `get` and `sources`. With `sources`, it sees no others. */
export function scriptContext(
  workspace: Workspace,
  consent: Consent,
  { connectors, sources }: { connectors?: HostConnectors; sources?: readonly string[] },
) {
  async function answer({ method, args }: ContextRequest, signal: AbortSignal): Promise<unknown> {
    await consent.requireFor("db");
    if (method === "sources") {
      return listSources(workspace, connectors).filter(({ name }) => selects(sources, name));
    }
    if (method === "search") {
      const request = searchRequest(args);
      const chosen = sources?.filter((name) => selects(request.sources, name)) ?? request.sources;
      const options = { consent, connectors, signal, fallback: true };
      return search(workspace, { ...request, sources: chosen }, options);
    }
    const document = getDocument(workspace, String(args[0]));
    if (document && selects(sources, document.source)) return document;
    throw new InputError("not_found", `no document has the id ${JSON.stringify(args[0])}`);
  }
  return answer as (...args: Parameters<typeof answer>) => Promise<Json>;
}
