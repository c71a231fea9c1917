// `workspace.search`, in the Worker.
import { CtxError } from "../../base/errors.ts";
import { readBytes } from "../../base/files.ts";
import { fingerprint } from "../../base/hash.ts";
import { decodeText, looksBinary, withLf } from "../../base/text.ts";
import type { Passage } from "../../core/events.ts";
import type { ToolResult } from "../backend.ts";
import type { FileCall } from "./fence.ts";
import { MAX_FILE_BYTES } from "./read_file.ts";
import { filesAt, fittingLines, shownPath, someOf } from "./read_tree.ts";

/** Longer lines, as in minified files, are left out whole: a cut could split a secret. */
const MAX_LINE = 1000;

/** Each line that a match of one of `forms` lies on, as `line: text`. */
function* matchingLines(text: string, forms: readonly string[]): Generator<string> {
  const places = forms.map((form) => text.indexOf(form));
  let [start, number] = [0, 1];
  while (places.some((at) => at >= 0)) {
    const at = Math.min(...places.filter((at) => at >= 0));
    const which = places.indexOf(at);
    const matchEnd = at + forms[which]!.length;
    for (; start < matchEnd; number++) {
      const newline = text.indexOf("\n", start);
      const end = newline < 0 ? text.length : newline;
      if (end >= at) {
        const column = Math.max(0, at - start) + 1;
        yield `${number}: ${
          end - start > MAX_LINE
            ? `[a line of ${end - start} characters; the match is at start_column=${column}]`
            : text.slice(start, end)
        }`;
      }
      start = end + 1;
    }
    // Only a match that reaches a further line has anything to add.
    places[which] = text.indexOf(forms[which]!, Math.max(at + 1, start - forms[which]!.length + 1));
  }
}

/** The lines that hold a literal text, as `path:line: text`, then what could not be searched. */
export function grep(
  { fence, args, maxBytes }: FileCall<{ query: string; path?: string; limit?: number }>,
): ToolResult {
  const passages: Passage[] = [];
  const { limit = 100 } = args;
  const query = withLf(args.query);
  const forms = [...new Set([query, query.normalize("NFC"), query.normalize("NFD")])];
  const hits: string[] = [];
  const missed: Record<string, string[]> = {};
  const miss = (why: string, path: string) => void (missed[why] ??= []).push(path);
  const unreadable = (path: string) => miss("not searched, as they cannot be read", path);

  function textOf(path: string, absolute: string): string | undefined {
    let bytes: Uint8Array;
    try {
      bytes = readBytes(absolute, MAX_FILE_BYTES);
    } catch (error) {
      if (!(error instanceof CtxError && error.code === "too_large")) return unreadable(path);
      return miss(`not searched, as they are over ${MAX_FILE_BYTES / 1e6} MB`, path);
    }
    if (looksBinary(bytes, fence.encoding)) return miss("not searched, as they are binary", path);
    const { text, fault, encoding } = decodeText(bytes, fence.encoding);
    if (fault && /\P{ASCII}/u.test(query)) {
      const hint = "set `encoding` in [workspace] if they have another";
      miss(`searched except for bytes that are not ${encoding.toUpperCase()}; ${hint}`, path);
    }
    return withLf(text);
  }

  for (const { path, absolute } of filesAt(fence, args.path || ".", unreadable)) {
    for (const line of matchingLines(textOf(path, absolute) ?? "", forms)) {
      passages.push({ path, digest: fingerprint(line).slice(0, 8) });
      if (hits.push(`${shownPath(path)}:${line}`) > limit) break;
    }
    if (hits.length > limit) break;
  }
  const notes = Object.entries(missed).map(([why, paths]) => `[${why}: ${someOf(paths)}]`);
  if (hits.length === 0) {
    return {
      content: [...notes, notes.length ? "[no match in what was searched]" : "[no matches]"].join(
        "\n",
      ),
    };
  }
  const { text, shown } = fittingLines(hits.slice(0, limit), maxBytes, (shown) => {
    if (shown === hits.length) return notes;
    const how = shown === limit ? "raise limit, or narrow" : "narrow";
    return [`[cut: more than ${shown} lines match; ${how} path or query]`, ...notes];
  });
  return { content: text, shown: passages.slice(0, shown) };
}
