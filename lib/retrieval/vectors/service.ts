import { InputError } from "../../base/errors.ts";
import type { Consent } from "../../config/consent.ts";
import { embeddingEndpoint } from "../../config/providers.ts";
import type { Workspace } from "../../config/workspace.ts";
import { readIndex } from "../open_index.ts";
import type { PreparedQuery } from "../types.ts";
import { type Embed, embedder } from "./embedder.ts";
import { prefixesOf } from "./prefixes.ts";
import { spaceFault, vectorSpace } from "./space.ts";

/** The configured model and its client, once the endpoint has consent. */
export async function embeddingService(
  { config }: Workspace,
  consent: Consent,
  retries?: number,
): Promise<{ model: string; embed: Embed }> {
  const endpoint = embeddingEndpoint(config);
  const { model, provider } = config.embedding;
  if (!endpoint) {
    throw new InputError(
      "embeddings_disabled",
      "embeddings are disabled, so only keyword search works",
      {
        hint:
          'set provider ("openai" or "ollama") and model under [embedding], then run `ctx sync`',
      },
    );
  }
  if (!model) {
    const example = provider === "ollama" ? "nomic-embed-text" : "text-embedding-3-small";
    throw new InputError("invalid_config", "[embedding] names no model", {
      hint: `add one, such as model = "${example}"`,
    });
  }
  await consent.requireFor("embedding");
  return { model, embed: embedder(config.embedding, endpoint, retries) };
}

/** Someone is waiting for a query, so it gives up sooner than a batch does. */
const QUERY_RETRIES = 2;

function storedSpace({ indexPath }: Workspace) {
  using db = readIndex(indexPath);
  return vectorSpace(db);
}

/** Embeds a query, after checking that the index holds vectors to compare it with. */
export async function embedQuery(
  workspace: Workspace,
  query: string,
  { consent, signal }: { consent: Consent; signal?: AbortSignal },
): Promise<PreparedQuery["embedding"]> {
  const { max_retries, dims } = workspace.config.embedding;
  const retries = Math.min(max_retries, QUERY_RETRIES);
  const { model, embed } = await embeddingService(workspace, consent, retries);
  const space = storedSpace(workspace);
  const prefixes = prefixesOf(model, workspace.config.embedding, space);
  const fault = spaceFault(space, prefixes.label, dims);
  if (fault) throw fault;
  if (!query.trim()) return;
  const [vector] = await embed([prefixes.query + query.toWellFormed()], signal);
  return { model: prefixes.label, vector: vector! };
}
