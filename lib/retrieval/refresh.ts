import { messageOf } from "../base/errors.ts";
import type { Consent } from "../config/consent.ts";
import { embeddingEndpoint } from "../config/providers.ts";
import type { Workspace } from "../config/workspace.ts";
import { readIndex } from "./open_index.ts";
import { syncSources } from "./sync.ts";
import { countPending } from "./vectors/space.ts";

/** Options of {@link refreshSources}. */
export interface RefreshOptions {
  /** Each is `filesystem:NAME`. */
  sources: readonly string[];
  consent: Consent;
  signal?: AbortSignal;
  /** Also embeds their new text, so that a search by meaning finds it. */
  embed?: boolean;
}

/** Someone is waiting to search, so a refresh gives up sooner than `ctx sync` does. */
const RETRIES = 2;

function hasPending({ indexPath }: Workspace): boolean {
  using db = readIndex(indexPath);
  return countPending(db) > 0;
}

/** Brings sources up to date for someone who is about to search them. Gives the warnings. */
export async function refreshSources(
  workspace: Workspace,
  { sources, consent, signal, embed }: RefreshOptions,
): Promise<string[]> {
  const warnings = (await syncSources(workspace, { sources, consent, signal }))
    .flatMap(({ source, error }) => error ? [`${source} was not refreshed: ${error.message}`] : []);
  if (!embed || !embeddingEndpoint(workspace.config) || !hasPending(workspace)) return warnings;
  const { embedIndex } = await import("./vectors/embed_index.ts");
  const retries = Math.min(RETRIES, workspace.config.embedding.max_retries);
  try {
    await embedIndex(workspace, { sources, consent, signal, retries });
  } catch (error) {
    signal?.throwIfAborted();
    warnings.push(`new text is found by keyword only, as it was not embedded: ${messageOf(error)}`);
  }
  return warnings;
}
