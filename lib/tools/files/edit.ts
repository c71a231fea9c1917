// Edits as values: a Worker that can only read works them out, and one that can write carries them out.
import { CtxError } from "../../base/errors.ts";
import type { FileEdit } from "../backend.ts";

/** The most that one call may change. */
export const [MAX_EDITED_FILES, MAX_EDITED_BYTES] = [1000, 100_000_000];

/** A file's new content: its old bytes, with `bytes` in the place of those `from` to `to`. */
export interface Splice {
  from: number;
  to: number;
  bytes: Uint8Array;
}

/** One change to one file, as the Worker that writes needs it. A side is a hash, or null for no file. */
export interface Step {
  path: string;
  /** The file's real path. */
  target: string;
  before: string | null;
  after: string | null;
  /** How it comes by its new content: by a splice, or as the file at this real path, which goes. */
  source?: Splice | string;
}

/** A step with the bytes of both its sides. */
export type Edit = FileEdit & Pick<Step, "target" | "source">;

/** The two sides of a text as a person is shown them, or a part of them that starts at `line`. */
export interface Shown {
  /** With LF line ends. Where the edit is about line ends, each CR shows as U+240D. */
  before: string;
  after: string;
  line?: number;
}

export interface PlannedEdit {
  edit: Edit;
  /**
   * A hash of what an approval rests on: the path, and the whole lines that a patch touches or all
   * that the edit replaces. The same call on the same basis shows the same changed lines.
   */
  basis: string;
  /** Absent for a binary file, and for one that only moves. */
  shown?: Shown;
  /** How many passages a patch replaces. */
  places?: number;
}

export function stepOf({ path, target, before, after, source }: Edit): Step {
  return { path, target, before: before?.hash ?? null, after: after?.hash ?? null, source };
}

/** The parts that a file consists of after a splice. */
export function spliced(old: Uint8Array, { from, to, bytes }: Splice): Uint8Array[] {
  return [old.subarray(0, from), bytes, old.subarray(to)];
}

/** Gives a function that hears the size of each file of a call, and throws once they are too much. */
export function editBudget(): (bytes: number) => void {
  let [files, size] = [0, 0];
  return (bytes) => {
    if (++files <= MAX_EDITED_FILES && (size += bytes) <= MAX_EDITED_BYTES) return;
    const limit = `${MAX_EDITED_FILES} files and ${MAX_EDITED_BYTES / 1e6} MB`;
    throw new CtxError("too_large", `one call can change at most ${limit}`, {
      hint: "do it in several calls",
    });
  };
}
