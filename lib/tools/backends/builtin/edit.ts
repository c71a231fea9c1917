// An edit as a value: `planEdit` works it out and changes nothing, and `applyEdit` carries it out.

/** All of a file at one moment. */
export interface FileContent {
  bytes: Uint8Array;
  /** Of `bytes`, in hex. */
  sha256: string;
}

/** One change to one file. It is plain data, so it can go to a Worker or be stored. */
export interface FileEdit {
  /** Where the change lands, relative to the tool's root and after symlinks. */
  path: string;
  /** The same file's real path. */
  target: string;
  /** Undefined for a new file. */
  before: FileContent | undefined;
  after: FileContent;
  /**
   * A hash of what an approval rests on: the path, and the whole lines that a patch touches or all
   * that a write replaces. The same call on the same basis shows the same changed lines.
   */
  basis: string;
}

/** Which side of an edit its file holds. */
export type EditState = "before" | "after" | "other";

/** SHA-256 in hex, by the platform's code, which is the quickest for a whole file. */
export async function digest(...parts: (string | Uint8Array)[]): Promise<string> {
  const data = await new Blob(parts as BlobPart[]).bytes();
  return new Uint8Array(await crypto.subtle.digest("SHA-256", data)).toHex();
}
