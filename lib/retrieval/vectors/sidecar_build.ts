import type { DatabaseSync } from "node:sqlite";
import { CtxError } from "../../base/errors.ts";
import { statIfPresent, unlessMissing, writeAtomic } from "../../base/files.ts";
import { inSnapshot, scalar } from "../open_index.ts";
import { quantize } from "./quantize.ts";
import { encodeSidecar, loadSidecar, sidecarPath, type Unusable } from "./sidecar.ts";
import { vectorSpace } from "./space.ts";

/** How the sidecar stands. Any state but `fresh` costs only speed. */
export interface SidecarStatus {
  path: string;
  state: "fresh" | Unusable["state"];
  reason: string | null;
  size_bytes: number;
  model: string | null;
  dims: number | null;
  /** The vectors in SQLite, and how many of them the sidecar speeds up. */
  vectors: number;
  indexed: number;
}

/** Scanning a few vectors from SQLite costs less than building the file again for them. */
const TOLERATED_SHARE = 0.01;

export function sidecarStatus(db: DatabaseSync, indexPath: string): SidecarStatus {
  const path = sidecarPath(indexPath);
  return inSnapshot(db, () => {
    const space = vectorSpace(db);
    const sidecar = loadSidecar(db, indexPath, space);
    const vectors = scalar(db, "SELECT count(*) FROM vectors");
    const facts = {
      size_bytes: statIfPresent(path)?.size ?? 0,
      ...{ model: space?.model ?? null, dims: space?.dims ?? null, vectors },
    };
    if ("state" in sidecar) return { path, ...sidecar, ...facts, indexed: 0 };
    const newer = scalar(
      db,
      "SELECT count(*) FROM vectors WHERE vector > ?",
      sidecar.ids.at(-1) ?? 0,
    );
    const indexed = vectors - newer;
    const gone = sidecar.ids.length - indexed;
    if (newer + gone === 0) return { path, state: "fresh", reason: null, ...facts, indexed };
    const reason = `since it was built, ${newer} vectors were added and ${gone} removed`;
    return { path, state: "stale", reason, ...facts, indexed };
  });
}

/** Writes the sidecar anew from the vectors in SQLite, or removes it when there are none. */
export function rebuildSidecar(db: DatabaseSync, indexPath: string): void {
  const { path, state, reason } = sidecarStatus(db, indexPath);
  if (state === "newer") {
    throw new CtxError("newer_format", `${path} was left untouched: ${reason}`, {
      hint: "upgrade ctx, or delete the file",
    });
  }
  const bytes = inSnapshot(db, () => {
    const [space, count] = [vectorSpace(db), scalar(db, "SELECT count(*) FROM vectors")];
    if (!space || count === 0) return;
    return encodeSidecar(db, space, count, (sidecar) => quantize(db, space.dims, sidecar));
  });
  // If the workspace brought a symlink here, writing would follow it.
  unlessMissing(() => Deno.removeSync(path));
  if (bytes) writeAtomic(path, bytes, 0o600);
}

/** Rebuilds the sidecar, unless it is close to fresh or is a newer ctx's. */
export function refreshSidecar(db: DatabaseSync, indexPath: string): void {
  const { state, vectors, indexed } = sidecarStatus(db, indexPath);
  const nearlyFresh = indexed < vectors && vectors - indexed < vectors * TOLERATED_SHARE;
  if (state !== "fresh" && state !== "newer" && !nearlyFresh) rebuildSidecar(db, indexPath);
}
