import { join } from "node:path";
import picomatch from "picomatch";
import { CtxError } from "../../../base/errors.ts";
import { readBytes, statIfPresent } from "../../../base/files.ts";
import { portablePath } from "../../../base/paths.ts";
import { decodeText, looksBinary, withLf } from "../../../base/text.ts";
import { walkFiles } from "../../../retrieval/connectors/walk.ts";
import { type Fence, type FileCall, locate, whyHidden } from "./fence.ts";
import { MAX_FILE_BYTES } from "./read_file.ts";

/** Longer lines, as in minified files, are left out whole: a cut could split a secret. */
const MAX_LINE = 1000;

function filesAt(fence: Fence, path: string): Iterable<{ path: string; absolute: string }> {
  const absolute = locate(fence, path, "read");
  const info = statIfPresent(absolute);
  if (!info) throw new CtxError("not_found", `${path} does not exist`);
  const under = portablePath(fence.root, absolute);
  if (!info.isDirectory) return [{ path: under, absolute }];
  return walkFiles(fence.root, {
    under: under === "." ? undefined : under,
    skip: (relative) => whyHidden(fence, join(fence.root, relative)) !== undefined,
  });
}

/** The files under a folder, one on each line. A glob with no slash matches names at any depth. */
export function list(
  { fence, args, maxBytes }: FileCall<{ path?: string; glob?: string }>,
): string {
  const folder = args.path || ".";
  const base = locate(fence, folder, "read");
  const matches = args.glob
    ? picomatch(args.glob, { dot: true, basename: !args.glob.includes("/") })
    : () => true;
  let listing = "";
  for (const { path, absolute } of filesAt(fence, folder)) {
    if (matches(path) || matches(portablePath(base, absolute))) listing += `${path}\n`;
    if (listing.length > maxBytes) break;
  }
  return listing || "[no files]";
}

function searchableText(path: string, encoding?: string): string {
  try {
    const bytes = readBytes(path, MAX_FILE_BYTES);
    return looksBinary(bytes, encoding) ? "" : withLf(decodeText(bytes, encoding).text);
  } catch {
    // Too large, unreadable or gone: it has no lines to offer.
    return "";
  }
}

/** The lines that hold a literal text, as `path:line: text`. */
export function grep(
  { fence, args }: FileCall<{ query: string; path?: string; limit?: number }>,
): string {
  const { query, limit = 100 } = args;
  const hits: string[] = [];
  for (const { path, absolute } of filesAt(fence, args.path || ".")) {
    const text = searchableText(absolute, fence.encoding);
    if (!text.includes(query)) continue;
    for (const [index, line] of text.split("\n").entries()) {
      if (!line.includes(query)) continue;
      if (hits.length === limit) return `${hits.join("\n")}\n[cut: more than ${limit} lines match]`;
      hits.push(
        `${path}:${index + 1}: ${
          line.length > MAX_LINE ? `[a line of ${line.length} characters]` : line
        }`,
      );
    }
  }
  return hits.join("\n") || "[no matches]";
}
