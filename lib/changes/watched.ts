// The workspace as an ordinary run's program found it, kept on the disk. If ctx is killed inside the
// program, a later command can still tell what it changed. The note's time says when ctx last lived.
import { join } from "node:path";
import { CtxError } from "../base/errors.ts";
import { lstatIfPresent, writeAtomic } from "../base/files.ts";
import { poll } from "../base/poll.ts";
import type { SecretForm } from "../base/secrets.ts";
import { makePrivateDir } from "../config/state_dir.ts";
import type { Workspace } from "../config/workspace.ts";
import { changedAt, foldersOf } from "./content.ts";
import { MaskedPack } from "./masked_pack.ts";
import { type Difference, type Entry, Snapshot } from "./snapshot.ts";
import { Walker } from "./walk.ts";

const NOTE_FILE = "program.json";
const PACK_FILE = "before.pack";
const FORMAT = 1;

const BEAT_MS = 200;
/** How long after the last beat a write still counts as the program's. */
const GRACE_MS = 1000;

/** A call that is about to start. `sequence` is its run's last event. */
export interface WatchedCall {
  runId: string;
  callId: string;
  sequence: number;
}

interface Note extends WatchedCall {
  format: number;
  since: number;
  /** The pack's length and key, and the paths that hold a secret. */
  end: number;
  key: string;
  masked: string[];
  entries: [string, Entry][];
}

/** What changed after `until` is not the program's work. */
type LastWatched = Note & { until: number };

export class Watched implements Disposable {
  readonly snapshot: Snapshot;
  readonly #pack: MaskedPack;
  readonly #note: string;

  constructor(folder: string, workspace: Workspace, secrets: readonly SecretForm[], end = 0) {
    makePrivateDir(folder);
    this.#note = join(folder, NOTE_FILE);
    this.#pack = new MaskedPack(join(folder, PACK_FILE), end, secrets);
    this.snapshot = new Snapshot(new Walker(workspace), this.#pack, false);
  }

  /** Stores the snapshot before a program starts. Dispose of the result when that has ended. */
  begin(call: WatchedCall): Disposable {
    const [pack, entries] = [this.#pack, [...this.snapshot.entries]];
    const masked = entries.filter(([, { slot }]) => slot && pack.holdsSecret(slot));
    pack.sync();
    const stored = { end: pack.end, key: pack.key, masked: masked.map(([path]) => path), entries };
    const note: Note = { format: FORMAT, ...call, since: Date.now(), ...stored };
    writeAtomic(this.#note, JSON.stringify(note), 0o600);
    return poll(() => {
      try {
        Deno.utimeSync(this.#note, new Date(), new Date());
        return BEAT_MS;
      } catch {
        // After a kill, the program's later changes would be listed and left alone.
      }
    });
  }

  /**
   * What a killed program changed. `unclear` has the paths that differ too, but may be someone else's
   * work, or whose earlier bytes are not known. A deletion has no time, and to undo one loses nothing.
   */
  changesOfKilled(note: LastWatched): { own: Difference[]; unclear: string[] } {
    const { snapshot } = this;
    for (const [path, entry] of note.entries) snapshot.entries.set(path, entry);
    for (const path of note.key === this.#pack.key ? [] : note.masked) {
      delete snapshot.entries.get(path)!.slot;
    }
    const all = snapshot.compare();
    const isLate = (info?: Deno.FileInfo) => info !== undefined && changedAt(info) > note.until;
    const anyLate = all.some(({ now }) => isLate(now));
    const isUnclear = ({ path, was, now }: Difference) => {
      if (isLate(now) || (was && !was.slot)) return true;
      // A file older than the program came with its folder, or into view through an ignore file.
      const above = (folder: string) => lstatIfPresent(join(snapshot.walker.root, folder));
      return now && changedAt(now) < note.since &&
        (anyLate || foldersOf(path).map(above).some(isLate));
    };
    const { own = [], unclear = [] } = Object.groupBy(
      all,
      (it) => isUnclear(it) ? "unclear" : "own",
    );
    return { own, unclear: unclear.map(({ path }) => path) };
  }

  [Symbol.dispose](): void {
    this.#pack[Symbol.dispose]();
  }
}

/** The last program that was watched in `folder`, if one began. */
export function lastWatched(folder: string): LastWatched | undefined {
  const path = join(folder, NOTE_FILE);
  const info = lstatIfPresent(path);
  const note: Note | undefined = info && JSON.parse(Deno.readTextFileSync(path));
  if (note && note.format > FORMAT) {
    throw new CtxError("newer_format", "a newer ctx was killed inside a program here", {
      hint: "upgrade ctx, which then records what the program changed",
    });
  }
  return note && { ...note, until: Number(info!.mtime) + GRACE_MS };
}
