// An edit as a value: `planEdit` works it out and changes nothing, and `applyEdit` carries it out.
import type { FileEdit, Version } from "../backend.ts";

/** One change to one file, after symlinks. It is plain data, so it can go to a Worker. */
export interface Edit extends FileEdit {
  /** The file's real path. */
  target: string;
  after: Version;
  /**
   * A hash of what an approval rests on: the path, and the whole lines that a patch touches or all
   * that a write replaces. The same call on the same basis shows the same changed lines.
   */
  basis: string;
}
