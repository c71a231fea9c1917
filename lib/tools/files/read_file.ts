import { CtxError } from "../../base/errors.ts";
import { readBytes } from "../../base/files.ts";
import { type LineRange, linesIn } from "../../base/line_range.ts";
import { decodeText, looksBinary, withLf } from "../../base/text.ts";
import { type FileCall, locate } from "./fence.ts";

/** The largest file that a tool opens. */
export const MAX_FILE_BYTES = 50_000_000;

/** The next step for a file with invalid bytes. */
export const SET_ENCODING = "if it has another encoding, set `encoding` in [workspace]";

/**
 * A file's lines, uncut: the supervisor cuts them after it has hidden secrets, so that no cut
 * splits one. `fault` says where the file has invalid bytes.
 */
export function readLines(
  { fence, args }: FileCall<{ path: string } & LineRange>,
): { file: string; text: string; fault?: string } {
  const { path } = args;
  const file = locate(fence, path, "read");
  const bytes = readBytes(file, MAX_FILE_BYTES, path);
  if (looksBinary(bytes, fence.encoding)) {
    throw new CtxError("binary_file", `${path} is a binary file of ${bytes.length} bytes`);
  }
  const { text, fault } = decodeText(bytes, fence.encoding);
  return {
    file,
    text: linesIn(withLf(text), args, path),
    fault: fault && `${fault}; ${SET_ENCODING}`,
  };
}
