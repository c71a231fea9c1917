// The private copies of one workspace's runs, each in a folder named after its tree's root.
import { join } from "node:path";
import { CtxError } from "../base/errors.ts";
import type { Awaitable } from "../base/async.ts";
import { MIB } from "../base/files.ts";
import type { SecretForm } from "../base/secrets.ts";
import { runsDir } from "../config/state_dir.ts";
import type { Workspace } from "../config/workspace.ts";
import { holdsSecret, unseal } from "../journal/blobs.ts";
import { entriesOf, lstat, removeTree } from "../sandbox/os/tree.ts";
import type { ReadBlob } from "./rebuild.ts";

export function copyFolder(workspace: Workspace, rootId: string): string {
  return join(runsDir(workspace)!, "copies", rootId);
}

/** The ids of the trees that have a copy here. */
export function copiedRuns(workspace: Workspace): string[] {
  return entriesOf(copyFolder(workspace, ".")).map(({ name }) => name);
}

function sizeOf(path: string): number {
  const info = lstat(path);
  // A pack that another copy shares is not freed.
  if (!info?.isDirectory) return info && (info.nlink ?? 1) === 1 ? info.size : 0;
  return entriesOf(path).reduce((sum, { name }) => sum + sizeOf(join(path, name)), 0);
}

/** How many bytes a tree's copy holds alone. */
export function copySize(workspace: Workspace, rootId: string): number {
  return sizeOf(copyFolder(workspace, rootId));
}

/** Deletes a tree's copy. The caller owns the tree. */
export function removeCopy(workspace: Workspace, rootId: string): void {
  const folder = copyFolder(workspace, rootId);
  try {
    // Otherwise a new run could take the tree over while its files are being deleted.
    Deno.renameSync(join(folder, "tree"), join(folder, crypto.randomUUID()));
  } catch {
    // It has none.
  }
  try {
    Deno.removeSync(folder, { recursive: true });
  } catch {
    // It is gone, or a program has closed one of its folders.
    removeTree(folder);
  }
}

export const BACKUP_FOLDER = "backup";

/** A larger file is taken for data or a build's output, and is not searched. */
const SEARCHED_SIZE = 16 * MIB;

/** Deletes each file that holds a secret, at or under `path`. It follows no symlink. */
export function dropSecrets(path: string, secrets: readonly SecretForm[]): void {
  const info = secrets.length ? lstat(path) : undefined;
  if (info?.isDirectory) {
    for (const { name } of entriesOf(path)) dropSecrets(join(path, name), secrets);
  }
  if (!info?.isFile || info.size > SEARCHED_SIZE) return;
  try {
    if (holdsSecret(Deno.readFileSync(path), secrets)) Deno.removeSync(path);
  } catch {
    // A program has closed it or its folder. It goes when the run is pruned.
  }
}

/** `PrivateCopy.retire` for a tree that ended while no process had its copy open. */
export function retireCopy(
  workspace: Workspace,
  rootId: string,
  secrets: readonly SecretForm[],
): void {
  const folder = copyFolder(workspace, rootId);
  removeTree(join(folder, BACKUP_FOLDER));
  dropSecrets(join(folder, "tree"), secrets);
}

/** A blob as it is stored, with its secrets cut out. */
export async function sealedBlob(
  store: { blob(hash: string): Awaitable<Uint8Array | undefined> },
  hash: string,
): Promise<Uint8Array> {
  const sealed = await store.blob(hash);
  if (sealed) return sealed;
  throw new CtxError("damaged_run", `the journal lacks the blob ${hash}`);
}

/** Reads blobs exactly, with their secrets put back. */
export function blobReader(
  store: Parameters<typeof sealedBlob>[0],
  secrets: readonly SecretForm[],
): ReadBlob {
  return async (hash) => unseal(hash, await sealedBlob(store, hash), secrets);
}
