import { join } from "node:path";
import { sleep } from "../../../base/async.ts";
import { makePrivate, readText, statIfPresent, unlessMissing } from "../../../base/files.ts";
import { git, gitFetch } from "./process.ts";

/** What to keep a clone of. */
export interface Remote {
  url: string;
  /** A branch or a tag; the remote's default branch when absent. */
  branch?: string;
  shallow: boolean;
}

const REF = "refs/indexed";
const STAMP = "ctx-stamp";

/** Waits for the clone's lock, which lasts until the file is closed or the process ends. */
export async function lockClone(folder: string, signal?: AbortSignal): Promise<Deno.FsFile> {
  const path = `${folder}.lock`;
  try {
    // createNew does not write through a symlink.
    Deno.openSync(path, { write: true, createNew: true }).close();
  } catch (error) {
    if (!(error instanceof Deno.errors.AlreadyExists)) throw error;
  }
  const file = Deno.openSync(path);
  try {
    while (!file.tryLockSync(true)) await sleep(100, signal);
    return file;
  } catch (error) {
    file.close();
    throw error;
  }
}

/**
 * Tells a clone that we made here from a folder that came with the workspace, whose git config could
 * name programs to run: no checkout can know its own inode and time of birth in advance.
 */
function stampOf(folder: string): string {
  const { ino, birthtime } = Deno.lstatSync(folder);
  return `${ino}:${birthtime?.getTime()}`;
}

function remove(path: string): void {
  unlessMissing(() => Deno.removeSync(path, { recursive: true }));
}

/** Fetches into the bare clone in `folder`, making it if need be, and gives the newest commit. */
export async function updateClone(
  folder: string,
  { url, branch, shallow }: Remote,
  signal?: AbortSignal,
): Promise<string> {
  const stamp = join(folder, STAMP);
  if (!statIfPresent(stamp)?.isFile || readText(stamp) !== stampOf(folder)) {
    remove(folder);
    await git(folder, ["init", "--quiet", "--bare", "--template="], signal);
    Deno.writeTextFileSync(stamp, stampOf(folder));
  }
  makePrivate(folder);
  // We hold the lock, so these are what a killed fetch left behind.
  for (const name of ["shallow.lock", `${REF}.lock`]) remove(join(folder, name));
  await gitFetch(folder, [
    ...["--no-tags", "--no-recurse-submodules"],
    ...shallow ? ["--depth=1"] : [],
    ...["--", url, `+${branch ?? "HEAD"}:${REF}`],
  ], signal);
  // Upkeep that fails, as a fetch's own would, costs only disk.
  await git(folder, ["-c", "gc.autoDetach=false", "gc", "--auto", "--quiet"], signal).catch(
    () => {},
  );
  return await git(folder, ["rev-parse", "--verify", `${REF}^{commit}`], signal);
}
