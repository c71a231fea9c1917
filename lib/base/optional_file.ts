// Reading another program's settings, where a file that cannot be read counts as absent.
import { decodeText, withLf } from "./text.ts";

/** What is at `path`, without following a symlink there. */
export function statIfVisible(path: string): Deno.FileInfo | undefined {
  try {
    return Deno.lstatSync(path);
  } catch {
    return undefined;
  }
}

/** A regular file's bytes. With `Deno.lstatSync` as `stat`, a symlink is not followed. */
export function bytesIfReadable(path: string, stat = Deno.statSync): Uint8Array | undefined {
  try {
    return stat(path).isFile ? Deno.readFileSync(path) : undefined;
  } catch {
    return undefined;
  }
}

/** A regular file's text with LF line ends, or an empty text. */
export function textIfReadable(path: string, stat = Deno.statSync): string {
  const bytes = bytesIfReadable(path, stat);
  return bytes ? withLf(decodeText(bytes).text) : "";
}
