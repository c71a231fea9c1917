// Bringing the index up to date. Each function loads its own code, since a command uses only some.
import { InputError } from "../../base/errors.ts";
import { sourceNames } from "../../config/workspace.ts";
import type { LiveOptions } from "../../retrieval/fresh/live_index.ts";
import { readIndex } from "../../retrieval/open_index.ts";
import { selects } from "../../retrieval/source_filter.ts";
import type * as sync from "../../retrieval/sync.ts";
import type * as vectors from "../../retrieval/vectors/embed_index.ts";
import type { Host } from "../host.ts";
import { indexedWorkspace } from "./status.ts";

/** What to sync, and how. */
export type SyncOptions = Omit<sync.SyncOptions, "consent" | "connectors">;
/** What to embed, and how. */
export type EmbedOptions = Pick<
  vectors.EmbedOptions,
  "rebuild" | "limit" | "batchSize" | "dryRun" | "signal" | "onProgress"
>;

/** What to watch, and who hears of it. */
export interface WatchOptions extends Pick<LiveOptions, "sources" | "embed" | "onSync"> {
  onWarning?(message: string): void;
}

/** Creates or migrates the index, and syncs nothing. */
export async function createIndex(host: Host): Promise<void> {
  const { ensureIndex } = await import("../../retrieval/sync.ts");
  ensureIndex(await indexedWorkspace(host));
}

export async function syncIndex(host: Host, options: SyncOptions = {}): Promise<sync.SyncReport[]> {
  const { workspace, consent, extensions: { connectors } } = host;
  const { syncSources } = await import("../../retrieval/sync.ts");
  return await syncSources(workspace, { ...options, consent, connectors });
}

export async function embedChunks({ workspace, consent }: Host, options: EmbedOptions = {}) {
  const { embedIndex } = await import("../../retrieval/vectors/embed_index.ts");
  return await embedIndex(workspace, { ...options, consent });
}

/** How the file that speeds up semantic search stands; with `rebuild`, after it is built again. */
export async function vectorFile(host: Host, rebuild: boolean) {
  const { indexPath } = await indexedWorkspace(host);
  const sidecar = await import("../../retrieval/vectors/sidecar_build.ts");
  using db = readIndex(indexPath);
  if (rebuild) sidecar.rebuildSidecar(db, indexPath);
  return sidecar.sidecarStatus(db, indexPath);
}

/** Throws unless one of `sources` can be watched. */
export function checkWatchable({ workspace }: Host, sources?: readonly string[]): void {
  const isWatched = (name: string) => selects(["filesystem"], name) && selects(sources, name);
  if (sourceNames(workspace.config).some(isWatched)) return;
  throw new InputError("usage", "there is no filesystem source to watch", {
    hint: "only [connectors.filesystem.NAME] can be watched; `ctx sources` lists the sources",
  });
}

/** Keeps the filesystem sources up to date until the result is disposed of. */
export async function watchIndex(
  host: Host,
  { onWarning: warn = () => {}, ...options }: WatchOptions = {},
): Promise<AsyncDisposable> {
  checkWatchable(host, options.sources);
  const { LiveIndex } = await import("../../retrieval/fresh/live_index.ts");
  const live = { ...options, consent: host.consent, warn, poll: true };
  return await LiveIndex.start(await indexedWorkspace(host), live);
}
