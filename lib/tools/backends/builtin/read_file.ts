import { CtxError } from "../../../base/errors.ts";
import { readBytes } from "../../../base/files.ts";
import { decodeText, headBytes, looksBinary, withLf } from "../../../base/text.ts";
import { NOTE_BYTES, page, REDACTION_MARGIN } from "../../output.ts";
import { type Fence, type FileCall, locate } from "./fence.ts";

/** The largest file that a tool opens. */
export const MAX_FILE_BYTES = 50_000_000;

function textOf(fence: Fence, path: string): string {
  const bytes = readBytes(locate(fence, path, "read"), MAX_FILE_BYTES, path);
  if (looksBinary(bytes, fence.encoding)) {
    throw new CtxError("binary_file", `${path} is a binary file of ${bytes.length} bytes`);
  }
  return withLf(decodeText(bytes, fence.encoding).text);
}

/** A file's lines. What does not fit is cut at a line, with a note on where to go on. */
export function readLines(
  { fence, args, maxBytes }: FileCall<{ path: string; start_line?: number; end_line?: number }>,
): string {
  const { path, start_line: first = 1, end_line: last } = args;
  let text = textOf(fence, path);
  if (first > 1 || last !== undefined) {
    const lines = text.split(/(?<=\n)/);
    if (first > Math.min(lines.length, last ?? Infinity)) {
      throw new CtxError(
        "bad_range",
        `there are no such lines: ${path} has ${lines.length}, and start_line cannot be after end_line`,
      );
    }
    text = lines.slice(first - 1, last).join("");
  }
  if (headBytes(text, maxBytes).length === text.length) return text;
  const head = headBytes(text, maxBytes - NOTE_BYTES);
  const whole = head.slice(0, head.lastIndexOf("\n") + 1);
  if (!whole) return headBytes(text, maxBytes + REDACTION_MARGIN);
  return `${whole}[cut: truncated; go on with start_line=${first + whole.split("\n").length - 1}]`;
}

/** A page of a file, by bytes of its text in UTF-8. */
export function readPage(
  { fence, args, maxBytes }: FileCall<{ path: string; offset?: number; max_bytes?: number }>,
): string {
  const { path, offset = 0, max_bytes: wanted = maxBytes } = args;
  const text = textOf(fence, path);
  const asked = page(text, offset, Math.min(wanted, maxBytes));
  const fits = headBytes(asked, maxBytes).length === asked.length;
  return fits || maxBytes <= 2 * NOTE_BYTES ? asked : page(text, offset, maxBytes - NOTE_BYTES);
}
