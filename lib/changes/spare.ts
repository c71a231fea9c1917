// Making a file costs ten times as much as looking at one. So an ended run offers its copy's tree, and
// the next staged run keeps each file of it that has changed neither there nor in the workspace.
import { dirname, join } from "node:path";
import { lstatIfPresent } from "../base/files.ts";
import { entriesOf, removeTree } from "../sandbox/os/tree.ts";
import { foldersOf } from "./content.ts";
import { Pack } from "./pack.ts";
import { stampOf } from "./snapshot.ts";
import type { Listing } from "./walk.ts";

export const PACK_FILE = "base.pack";
/** Goes wherever the tree goes. */
export const STAMPS_FILE = "stamps.json";
const OFFER_FILE = "offer.json";

/** A smaller tree is copied in no time. */
const MIN_FILES = 200;

/** A base file as it was copied: its stamps in the workspace and in the copy, and its bytes' place. */
export type Copied = [path: string, real: string, own: string, offset: number, hash: string];

interface Stamps {
  /** Tells apart the workspace's path, and the secrets that the pack masks. */
  key: string;
  /** The base's hash, and the length of its pack. */
  base: string;
  end: number;
  files: Copied[];
}

interface Offer {
  /** What the run changed. A stamp can miss a change in the second that the file was copied in. */
  touched: string[];
  /** Whether a follow-up would start from this copy. */
  isNeeded: boolean;
}

/** What a new copy has taken over. Its tree holds these files and folders, and nothing else. */
export interface Spare extends Disposable {
  base: string;
  pack: Pack;
  packPath: string;
  files: Map<string, Copied>;
  folders: Set<string>;
}

export function noteStamps(folder: string, stamps: Stamps): void {
  if (stamps.files.length < MIN_FILES) return;
  Deno.writeTextFileSync(join(folder, STAMPS_FILE), JSON.stringify(stamps));
}

/** Offers the tree in `folder`, in which nothing runs any more. Gives whether that is worth it. */
export function offerTree(folder: string, offer: Offer): boolean {
  try {
    Deno.statSync(join(folder, STAMPS_FILE));
    Deno.writeTextFileSync(join(folder, OFFER_FILE), JSON.stringify(offer));
    return true;
  } catch {
    // The tree is small, or the disk is full.
    return false;
  }
}

/** Leaves in `tree` the folders of `real` and those of `wanted` that are as they were copied. */
function sortOut(
  tree: string,
  rest: string,
  { prefix, real, wanted }: { prefix: string; real: Listing; wanted: Map<string, Copied> },
): Pick<Spare, "files" | "folders"> {
  const kept = { files: new Map<string, Copied>(), folders: new Set<string>() };
  const folders = new Set([...foldersOf(`${prefix}.`), ...real.folders.map((it) => prefix + it)]);
  Deno.mkdirSync(rest);
  const plain = Deno.lstatSync(rest).mode;
  const visit = (folder: string) => {
    const entries = [...Deno.readDirSync(`${tree}/${folder}`)];
    if (entries.length === 0) Deno.mkdirSync(`${rest}/${folder}`, { recursive: true });
    for (const { name } of entries) {
      const path = folder + name;
      const info = Deno.lstatSync(`${tree}/${path}`);
      const inner = path.startsWith(prefix) ? path.slice(prefix.length) : "";
      const copied = wanted.get(inner);
      if (copied?.[2] === stampOf(info) && info.nlink === 1) kept.files.set(inner, copied);
      else if (info.isDirectory && info.mode === plain && folders.has(path)) {
        kept.folders.add(inner);
        visit(`${path}/`);
      } else {
        Deno.mkdirSync(`${rest}/${folder}`, { recursive: true });
        Deno.renameSync(`${tree}/${path}`, `${rest}/${path}`);
      }
    }
  };
  visit("");
  return kept;
}

function discard(folder: string): void {
  try {
    removeTree(folder);
  } catch {
    // A prune is at it too.
  }
}

function take(from: string, to: string, key: string, prefix: string, real: Listing): Spare | void {
  const read = (name: string) => JSON.parse(Deno.readTextFileSync(join(from, name)));
  const { touched, isNeeded }: Offer = read(OFFER_FILE);
  // Of several runs that start at once, this succeeds for one.
  Deno.removeSync(join(from, OFFER_FILE));
  using held = new DisposableStack();
  if (!isNeeded) held.defer(() => discard(from));
  const stamps: Stamps = read(STAMPS_FILE);
  Deno.removeSync(join(from, STAMPS_FILE));
  const packPath = join(from, PACK_FILE);
  const pack = held.use(new Pack(packPath));
  if (stamps.key !== key || pack.length !== stamps.end) return;

  const [tree, rest] = [join(to, "tree"), join(to, "rest")];
  const usable = new Set(real.files).difference(new Set(touched));
  const wanted = new Map<string, Copied>();
  for (const copied of stamps.files) if (usable.has(copied[0])) wanted.set(copied[0], copied);
  Deno.renameSync(join(from, "tree"), tree);
  const kept = sortOut(tree, rest, { prefix, real, wanted });
  // The other run's own files, such as its build output, stay for a follow-up of that run.
  Deno.renameSync(rest, join(from, "tree"));
  const taken = held.move();
  return { ...kept, base: stamps.base, pack, packPath, [Symbol.dispose]: () => taken.dispose() };
}

/** Gives the new copy in `folder` a tree that is on offer beside it, if there is one. */
export function takeSpare(
  folder: string,
  key: string,
  prefix: string,
  real: Listing,
): Spare | undefined {
  for (const { name } of entriesOf(dirname(folder))) {
    const from = join(dirname(folder), name);
    if (!lstatIfPresent(join(from, OFFER_FILE))) continue;
    try {
      const spare = take(from, folder, key, prefix, real);
      if (spare) return spare;
    } catch {
      // Another run or a prune was quicker, or a program has left the tree in a state.
      for (const part of ["tree", "rest"]) removeTree(join(folder, part));
    }
  }
}

/** Swaps the pack in `folder` for a link to the spare's, which holds the same. */
export function sharePack(folder: string, { packPath }: Spare): void {
  try {
    Deno.linkSync(packPath, join(folder, "link"));
    Deno.renameSync(join(folder, "link"), join(folder, PACK_FILE));
  } catch {
    // It was pruned, or the file system has no links.
  }
}
