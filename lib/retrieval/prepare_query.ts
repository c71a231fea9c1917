import { CtxError, InputError } from "../base/errors.ts";
import { suggest } from "../base/suggest.ts";
import type { Consent } from "../config/consent.ts";
import type { Workspace } from "../config/workspace.ts";
import { parseTime } from "./time.ts";
import type { PreparedQuery, SearchRequest } from "./types.ts";

export type { PreparedQuery, SearchRequest };

/** What a search needs besides the request. */
export interface SearchOptions {
  consent: Consent;
  signal?: AbortSignal;
  /** Without embeddings, run a hybrid search by keyword instead of refusing it. */
  fallback?: boolean;
}

const MODES = ["keyword", "semantic", "hybrid"];
const NO_VECTORS = ["embeddings_disabled", "embedding_model_changed"];

/** Checks a request and embeds its query if the mode needs that, so the reader needs no network. */
export async function prepareQuery(
  workspace: Workspace,
  request: SearchRequest,
  options: SearchOptions,
): Promise<PreparedQuery> {
  const { retrieval } = workspace.config;
  const { query, mode = "keyword", limit = retrieval.final_limit, sources, since } = request;
  if (!MODES.includes(mode)) {
    throw new InputError("bad_request", `there is no search mode "${mode}"`, {
      hint: suggest(String(mode), MODES),
    });
  }
  if (!Number.isSafeInteger(limit) || limit < 1) {
    throw new InputError("bad_request", `limit cannot be ${limit}`, {
      hint: "give a whole number of at least 1",
    });
  }
  const prepared: PreparedQuery = {
    ...{ query, mode, limit, sources, explain: request.explain ?? false },
    since: since === undefined ? undefined : parseTime(since, "since"),
    alpha: retrieval.hybrid_alpha,
    keywordCandidates: retrieval.candidate_k_keyword,
    vectorCandidates: retrieval.candidate_k_vector,
    chunksPerDocument: retrieval.max_chunks_per_doc,
  };
  await options.consent.requireFor("db");
  if (mode === "keyword") return prepared;
  const { embedQuery } = await import("./vectors/service.ts");
  try {
    return { ...prepared, embedding: await embedQuery(workspace, query, options) };
  } catch (error) {
    const noVectors = error instanceof CtxError && NO_VECTORS.includes(error.code);
    if (noVectors && mode === "hybrid" && options.fallback) return { ...prepared, mode: "keyword" };
    throw error;
  }
}
