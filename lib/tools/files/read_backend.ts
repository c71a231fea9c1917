// The tools that read files, each in a Worker that may read its scope and do nothing else.
import { fromColumn, headLines, type LineRange } from "../../base/line_range.ts";
import { portablePath } from "../../base/paths.ts";
import { headBytes, utf8 } from "../../base/text.ts";
import type { Backend, BackendSite } from "../backend.ts";
import { sandboxFor } from "../builtin_worker.ts";
import type { BoundTool } from "../implementation.ts";
import { NOTE_BYTES, page } from "../output.ts";
import { fenceOf } from "./fence_of.ts";
import { IgnoredFiles } from "./ignored.ts";
import type { GrepArguments, ListArguments, PageArguments, ReadArguments } from "./read_spec.ts";

function fits(text: string, maxBytes: number): boolean {
  return headBytes(text, maxBytes).length === text.length;
}

/** Lines within `maxBytes`. What does not fit is cut, with a note on where to go on. */
function fittedLines(lines: string, range: LineRange, maxBytes: number): string {
  const whole = fromColumn(lines, range);
  if (fits(whole, maxBytes) || maxBytes <= NOTE_BYTES) return whole;
  const { text, next } = headLines(whole, range, maxBytes - NOTE_BYTES);
  return `${text}${text.endsWith("\n") ? "" : "\n"}[cut: truncated; go on with ${next}]`;
}

/** A page of a text, by its bytes in UTF-8. */
function fittedPage(text: string, args: PageArguments, maxBytes: number): string {
  const { offset = 0, max_bytes: wanted = maxBytes } = args;
  const asked = page(text, offset, Math.min(wanted, maxBytes));
  if (fits(asked, maxBytes) || maxBytes <= 2 * NOTE_BYTES) return asked;
  return page(text, offset, maxBytes - NOTE_BYTES);
}

function readerOf(tool: BoundTool, site: BackendSite) {
  const sandbox = sandboxFor(site, tool.workerGrants);
  const call = { fence: fenceOf(tool.scope!, site), maxBytes: tool.maxOutputBytes };
  const ignored = new IgnoredFiles(site.workspace, call.fence);
  return { sandbox, call, ignored, warm: () => sandbox.start() };
}

function textBackend<Args extends { path: string }>(
  fitted: (text: string, args: Args, maxBytes: number) => string,
) {
  return (tool: BoundTool, site: BackendSite): Backend<Args> => {
    const { sandbox, call, ignored, warm } = readerOf(tool, site);
    return {
      warm,
      async call(args, { signal }) {
        ignored.refuse(args.path);
        const { text, fault, file } = await sandbox.call("readLines", { ...call, args }, signal);
        const note = fault && text.includes("\ufffd") ? `\n[${args.path}: ${fault}]` : "";
        const content = fitted(site.redact(text), args, call.maxBytes - utf8(note).length) + note;
        return { content, shown: [{ path: portablePath(site.workspace.root, file) }] };
      },
    };
  };
}

export const readBackend = textBackend<ReadArguments>(fittedLines);
export const pageBackend = textBackend<PageArguments>(fittedPage);

export function listBackend(tool: BoundTool, site: BackendSite): Backend<ListArguments> {
  const { sandbox, call, ignored, warm } = readerOf(tool, site);
  return {
    warm,
    call(args, { signal }) {
      ignored.refuse(args.path || ".");
      return ignored.walking(
        args.path || ".",
        (fence) => sandbox.call("list", { ...call, fence, args }, signal),
      );
    },
  };
}

export function grepBackend(tool: BoundTool, site: BackendSite): Backend<GrepArguments> {
  const { sandbox, call, ignored, warm } = readerOf(tool, site);
  return {
    warm,
    call(args, { signal }) {
      ignored.refuse(args.path || ".");
      return ignored.walking(
        args.path || ".",
        (fence) => sandbox.call("grep", { ...call, fence, args }, signal),
      );
    },
  };
}
