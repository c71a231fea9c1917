import { join } from "node:path";
import { fromColumn, headLines, type LineRange } from "../../base/line_range.ts";
import { portablePath, realPathIfVisible } from "../../base/paths.ts";
import { headBytes, utf8 } from "../../base/text.ts";
import type { FileScope } from "./scope.ts";
import { stateFolders } from "../../config/state_dir.ts";
import type { BoundTool } from "../implementation.ts";
import type { BackendFactory, BackendSite } from "../backend.ts";
import { NOTE_BYTES, page } from "../output.ts";
import type { Fence } from "./fence.ts";
import { sandboxFor } from "../builtin_worker.ts";
import { IgnoredFiles } from "./ignored.ts";

type Operation = "readLines" | "readPage" | "list" | "grep";
type PageArguments = { offset?: number; max_bytes?: number };

/** A file tool's fence. `readOnly` matters only to the tools that write. */
export function fenceOf(
  tool: BoundTool,
  { workspace }: BackendSite,
  readOnly: string[] = [],
): Fence {
  const { root, indexPath } = workspace;
  const hidden = [join(root, ".ctx", "data"), ...stateFolders(workspace)].map(realPathIfVisible);
  return {
    ...tool.settings as FileScope,
    indexPath,
    hidden,
    readOnly,
    encoding: workspace.config.workspace.encoding,
  };
}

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

/** The tools that read files, each in a Worker that may read its scope and do nothing else. */
export const fileBackend: BackendFactory = (tool, site) => {
  const operation = tool.implementation.backend.split(".")[1] as Operation;
  const sandbox = sandboxFor(site, tool.workerGrants);
  const fence = fenceOf(tool, site);
  const ignored = new IgnoredFiles(site.workspace, fence);
  const maxBytes = tool.maxOutputBytes;
  return {
    warm: () => sandbox.start(),
    async call(args, { signal }) {
      const call = { fence, args: args as never, maxBytes };
      const path = String(args.path || ".");
      ignored.refuse(path);
      if (operation === "list" || operation === "grep") {
        return await ignored.walking(
          path,
          (fence) => sandbox.call(operation, { ...call, fence }, signal),
        );
      }
      const { text, fault, file } = await sandbox.call("readLines", call, signal);
      const note = fault && text.includes("\ufffd") ? `\n[${args.path}: ${fault}]` : "";
      const fitted = operation === "readPage" ? fittedPage : fittedLines;
      const content = fitted(site.redact(text), args, maxBytes - utf8(note).length) + note;
      return { content, shown: [{ path: portablePath(site.workspace.root, file) }] };
    },
  };
};
