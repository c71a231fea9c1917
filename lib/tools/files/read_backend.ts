// The tools that read one file, in a Worker that may read their scope and do nothing else.
import { CtxError, messageOf } from "../../base/errors.ts";
import { digest } from "../../base/hash.ts";
import { imageType, MAX_IMAGE_BYTES } from "../../base/images.ts";
import { fromColumn, headLines, lineCount, type LineRange } from "../../base/line_range.ts";
import { portablePath } from "../../base/paths.ts";
import { byteCount, count, headBytes } from "../../base/text.ts";
import type { Backend, BackendSite, ToolResult } from "../backend.ts";
import { sandboxFor } from "../builtin_worker.ts";
import type { BoundTool } from "../implementation.ts";
import { fits, NOTE_BYTES, pageNote, pageSpan } from "../output.ts";
import { numbered, passageOf, redactLines } from "../passages.ts";
import { fenceOf } from "./fence_of.ts";
import { IgnoredFiles } from "./ignored.ts";
import { type Lines, linesFor } from "./read_file.ts";
import type { PageArguments, ReadArguments } from "./read_spec.ts";

/** How much of its start is shown with the outline of a file that is too long. */
const OUTLINED_BYTES = 2000;

function readerOf(tool: BoundTool, site: BackendSite) {
  const sandbox = sandboxFor(site, tool.workerGrants);
  const call = { fence: fenceOf(tool.scope!, site), maxBytes: tool.maxOutputBytes };
  return { sandbox, call, ignored: new IgnoredFiles(site.workspace, call.fence) };
}

function faultNote(path: string, text: string, fault: string | undefined): string {
  return fault && text.includes("\ufffd") ? `\n[${path}: ${fault}]` : "";
}

/** Numbered lines within `maxBytes`, then which they are and, if some did not fit, how to go on. */
function linesResult(path: string, { text, total }: Lines, range: LineRange, maxBytes: number) {
  const { start_line: first = 1, end_line = total } = range;
  const whole = fromColumn(text, range);
  for (let room = maxBytes;;) {
    const head = headLines(whole, range, room);
    const last = first + lineCount(head.text) - 1;
    const next = head.next ?? (last < Math.min(end_line, total) && `start_line=${last + 1}`);
    const place = total ? `lines ${first}-${last} of ${total}` : "an empty file";
    const note = next ? `[cut: truncated; ${place}; go on with ${next}]` : `[${place}]`;
    const content = numbered(head.text, first) +
      (maxBytes > NOTE_BYTES ? note : next ? "[cut]" : "");
    const size = byteCount(content);
    if (size <= maxBytes || room <= 0) {
      const details = { path, start_line: first, end_line: last, total_lines: total };
      return { content, details, shown: [passageOf(path, first, head.text)] };
    }
    room = Math.min(room - 1, Math.floor(room * maxBytes / size));
  }
}

async function imageResult(
  path: string,
  mediaType: string,
  bytes: Uint8Array,
): Promise<ToolResult> {
  if (bytes.length > MAX_IMAGE_BYTES) {
    const why = `${path} is an image of ${bytes.length} bytes; the limit is ${MAX_IMAGE_BYTES}`;
    throw new CtxError("too_large", why, { hint: "read a smaller copy of it" });
  }
  return {
    content: [`[${path}: ${mediaType}, ${count(bytes.length, "byte")}]`, { mediaType, bytes }],
    details: { path, media_type: mediaType },
    shown: [{ path, digest: (await digest(bytes)).slice(0, 8) }],
  };
}

/** `workspace.read`. */
export function readBackend(tool: BoundTool, site: BackendSite): Backend<ReadArguments> {
  const { sandbox, call, ignored } = readerOf(tool, site);
  const { maxBytes } = call;
  /** A long document is read in several calls, and extracted once. */
  let lastDocument: { hash: string; text: string } | undefined;

  async function documentOf(bytes: Uint8Array, path: string, signal: AbortSignal) {
    const hash = await digest(bytes);
    if (lastDocument?.hash === hash) return lastDocument.text;
    const { documentText } = await import("../../retrieval/extract/mod.ts");
    const text = await documentText(bytes, path, { signal }).catch((error) => {
      signal.throwIfAborted();
      throw new CtxError("unreadable_document", `cannot read ${path}: ${messageOf(error)}`);
    });
    lastDocument = { hash, text };
    return text;
  }

  return {
    warm: () => sandbox.start(),
    async call(args, { signal }) {
      const read = await ignored.reading(
        args.path,
        sandbox.call("readFile", { ...call, args }, signal),
      );
      const path = portablePath(site.workspace.root, read.file);
      const mediaType = "bytes" in read && imageType(read.bytes);
      if (mediaType) return await imageResult(path, mediaType, read.bytes);
      const { text, total, fault, outline = [] }: Lines & { outline?: string[] } = "bytes" in read
        ? linesFor(await documentOf(read.bytes, path, signal), args, args.path, maxBytes)
        : read;
      const outlined = site.redact(`\n[outline, by line:\n${outline.join("\n")}]`);
      const hasOutline = outline.length > 0 && fits(outlined, maxBytes / 2);
      const notes = (hasOutline ? outlined : "") + faultNote(args.path, text, fault);
      const room = Math.min(maxBytes - byteCount(notes), hasOutline ? OUTLINED_BYTES : Infinity);
      const result = linesResult(path, { text: redactLines(text, site.redact), total }, args, room);
      return { ...result, content: result.content + notes };
    },
  };
}

/** `builtin.scoped_file_read`: a page of a text, by its bytes in UTF-8. */
export function pageBackend(tool: BoundTool, site: BackendSite): Backend<PageArguments> {
  const { sandbox, call, ignored } = readerOf(tool, site);
  return {
    warm: () => sandbox.start(),
    async call({ offset = 0, max_bytes: wanted = Infinity, ...args }, { signal }) {
      const { file, text, fault } = await ignored.reading(
        args.path,
        sandbox.call("readWhole", { ...call, args }, signal),
      );
      const note = faultNote(args.path, text, fault);
      const room = call.maxBytes - byteCount(note);
      const hidden = redactLines(text, site.redact);
      let span = pageSpan(hidden, offset, Math.min(wanted, room));
      if (!fits(span.text + pageNote(span), room) && room > 2 * NOTE_BYTES) {
        span = pageSpan(hidden, offset, room - NOTE_BYTES);
      }
      const path = portablePath(site.workspace.root, file);
      const first = lineCount(`${headBytes(hidden, span.start)}.`);
      return {
        content: span.text + pageNote(span) + note,
        shown: [passageOf(path, first, span.text)],
      };
    },
  };
}
