import { dirname } from "node:path";
import * as z from "zod/mini";
import { suggest } from "../../base/suggest.ts";
import { objectSchema } from "../../base/typed_schema.ts";
import { table, text, texts } from "../../config/fields.ts";
import { embeddingEndpoint } from "../../config/providers.ts";
import { sourceNames } from "../../config/workspace.ts";
import { selects } from "../../retrieval/source_filter.ts";
import { type Grant, netTarget } from "../../sandbox/grants.ts";
import {
  type Binding,
  builtin,
  type Definition,
  type Implementation,
  typed,
} from "../implementation.ts";
import { GET, GET_DESCRIPTION, SEARCH, SEARCH_ARGUMENTS, SEARCH_DESCRIPTION } from "./schemas.ts";

function allowedSources(binding: Binding): string[] | undefined {
  const known = [...sourceNames(binding.workspace.config), ...binding.hostSources];
  const select = (selector: string, key: string[]) => {
    const found = known.filter((source) => selects([selector], source));
    if (!found.length) {
      binding.report(key, `unknown source "${selector}"`, suggest(selector, known, "Sources"));
    }
    return found;
  };
  const source = binding.config(table({ source: z.optional(text) }))?.source;
  const listed = binding.restrictions(table({ sources: z.optional(texts) }))?.sources;
  if (listed?.length === 0) {
    binding.report(
      ["restrictions", "sources"],
      '"sources" is empty, so nothing could be found',
      "name a source, or remove the key",
    );
  }
  const permitted = listed?.flatMap((selector) => select(selector, ["restrictions", "sources"]));
  if (source === undefined) return permitted;
  const chosen = select(source, ["config", "source"]);
  const both = chosen.filter((name) => !permitted || permitted.includes(name));
  if (chosen.length && permitted?.length && !both.length) {
    binding.report(
      ["config", "source"],
      `the source "${source}" is not among [restrictions] sources`,
      "add it there, or choose one that is",
    );
  }
  return both;
}

function embeddingGrants({ workspace }: Binding): Grant[] {
  const endpoint = embeddingEndpoint(workspace.config);
  if (!endpoint) return [];
  const why = "embeds the query";
  const key: Grant[] = endpoint.keyEnv ? [{ kind: "env", target: endpoint.keyEnv, why }] : [];
  return [{ kind: "net", target: netTarget(endpoint.url), why }, ...key];
}

/** What a tool needs to `get` from the index, or to `search` it, which may embed the query. */
export function indexAccess(binding: Binding, use: "search" | "get") {
  const { indexPath, config } = binding.workspace;
  const allowed = allowedSources(binding);
  const parts = {
    capabilities: ["read_only"],
    repeatable: true,
    workerGrants: [{ kind: "read", target: dirname(indexPath), why: "reads the index" }],
    supervisorGrants: use === "search" ? embeddingGrants(binding) : [],
    sources: allowed ?? sourceNames(config),
    subjects: use === "search" ? ["db", "embedding"] : ["db"],
  } satisfies Partial<Definition>;
  return { ...parts, allowed };
}

export const search: Implementation = {
  ...builtin("retrieval.search"),
  restrictions: ["sources"],
  define(binding) {
    const { allowed, ...access } = indexAccess(binding, "search");
    return typed({
      ...access,
      description: SEARCH_DESCRIPTION,
      parameters: binding.direct ? SEARCH : objectSchema(SEARCH_ARGUMENTS, ["query"]),
      load: async (...at) => (await import("./backend.ts")).searchBackend(allowed, ...at),
    });
  },
};

export const get: Implementation = {
  ...builtin("retrieval.get"),
  restrictions: ["sources"],
  define(binding) {
    const { allowed, ...access } = indexAccess(binding, "get");
    return typed({
      ...access,
      description: GET_DESCRIPTION,
      parameters: GET,
      load: async (...at) => (await import("./backend.ts")).getBackend(allowed, ...at),
    });
  },
};
