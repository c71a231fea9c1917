// Opens one file for a reading tool, in the Worker.
import { CtxError } from "../../base/errors.ts";
import { readBytes } from "../../base/files.ts";
import { imageType } from "../../base/images.ts";
import { lineCount, type LineRange, linesIn } from "../../base/line_range.ts";
import { decodeText, looksBinary, withLf } from "../../base/text.ts";
import { contentTypeOf, isPacked } from "../../retrieval/extract/content_type.ts";
import { REDACTION_MARGIN } from "../output.ts";
import { type Fence, type FileCall, locate } from "./fence.ts";

/** The largest file that a tool opens. */
export const MAX_FILE_BYTES = 50_000_000;

/** The next step for a file with invalid bytes. */
export const SET_ENCODING = "if it has another encoding, set `encoding` in [workspace]";

/** An outline is made only of a file whose lines could be worth listing. */
const MAX_OUTLINED_LENGTH = 2_000_000;

/** Lines of a text, and how many it has in all. */
export interface Lines {
  text: string;
  total: number;
  /** Where the file has invalid bytes. */
  fault?: string;
}

function textOf(bytes: Uint8Array, { encoding }: Fence, path: string): Omit<Lines, "total"> {
  if (looksBinary(bytes, encoding)) {
    throw new CtxError("binary_file", `${path} is a binary file of ${bytes.length} bytes`);
  }
  const { text, fault } = decodeText(bytes, encoding);
  return { text: withLf(text), fault: fault && `${fault}; ${SET_ENCODING}` };
}

/**
 * At least as much of a range as a result can hold, in whole lines. The supervisor cuts it after it
 * has hidden secrets, so that no cut splits one.
 */
export function linesFor(whole: string, range: LineRange, name: string, maxBytes: number): Lines {
  const lines = linesIn(whole, range, name);
  const enough = (range.start_column ?? 0) + maxBytes + REDACTION_MARGIN;
  return {
    text: lines.slice(0, lines.indexOf("\n", enough) + 1 || undefined),
    total: lineCount(whole),
  };
}

/** All of a text file. */
export function readWhole({ fence, args: { path } }: FileCall<{ path: string }>) {
  const file = locate(fence, path, "read");
  return { file, ...textOf(readBytes(file, MAX_FILE_BYTES, path), fence, path) };
}

/** Lines of a text file, or the bytes of an image or a document. `outline` is for a long file's start. */
export async function readFile(
  { fence, args: { path, ...range }, maxBytes }: FileCall<{ path: string } & LineRange>,
): Promise<{ file: string } & ({ bytes: Uint8Array } | Lines & { outline?: string[] })> {
  const file = locate(fence, path, "read");
  const bytes = readBytes(file, MAX_FILE_BYTES, path);
  if ((looksBinary(bytes) && imageType(bytes)) || isPacked(contentTypeOf(file))) {
    return { file, bytes };
  }
  const { text, fault } = textOf(bytes, fence, path);
  const isTooLong = Object.keys(range).length === 0 && text.length > maxBytes;
  const outline = isTooLong && text.length <= MAX_OUTLINED_LENGTH
    ? (await import("./outline.ts")).outlineOf(text, file)
    : undefined;
  return { file, fault, outline, ...linesFor(text, range, path, maxBytes) };
}
