// `search` and `get` as a run's model is given them: only what it can use, and nothing that differs
// between two checkouts of the same files, so that a replay can compare them as they are.
import { dirname } from "node:path";
import { CtxError } from "../../base/errors.ts";
import { lineCount, linesIn } from "../../base/line_range.ts";
import { redactDeep } from "../../base/secrets.ts";
import { count } from "../../base/text.ts";
import type { Workspace } from "../../config/workspace.ts";
import { prepareQuery } from "../../retrieval/prepare_query.ts";
import { selects } from "../../retrieval/source_filter.ts";
import { type Indexed, markStale, staleWarning, workspacePath } from "../../retrieval/stale.ts";
import { type Backend, type BackendSite, currentIndex } from "../backend.ts";
import { workerOf } from "../builtin_worker.ts";
import type { IndexMethods } from "../index.worker.ts";
import type { BoundTool } from "../implementation.ts";
import { fits } from "../output.ts";
import { digestOf, numbered, passageOf, redactLines } from "../passages.ts";
import { fitted } from "./fitted.ts";
import type { Excerpt } from "./read_index.ts";
import type { GetArguments, SearchArguments } from "./schemas.ts";

/** The sources that a tool may see; undefined for all of them. */
type Allowed = string[] | undefined;

/** A file's name says what it is. The id of an issue or a page does not, so those get their title. */
function nameOf(workspace: Workspace, found: Indexed & { title: string; stale: boolean }) {
  const { id, source, title, stale } = found;
  const path = workspacePath(workspace, found);
  const isNamed = source.startsWith("filesystem:") || path.endsWith(title);
  return { id, path, ...!isNamed && { title }, ...stale && { stale } };
}

function quoted({ start_line, end_line, snippet }: Excerpt) {
  return { lines: `${start_line}-${end_line}`, snippet };
}

/** The Worker that may read this workspace's index, which in a staged run may be the run's own. */
function readerOf({ workerGrants }: BoundTool, site: BackendSite, { indexPath } = site.workspace) {
  const grants = workerGrants?.map((grant) => ({ ...grant, target: dirname(indexPath) }));
  return workerOf<IndexMethods>("index.worker", site, grants ?? []);
}

/** The supervisor embeds the query, so the Worker needs only to read the index. */
export function searchBackend(
  allowed: Allowed,
  tool: BoundTool,
  site: BackendSite,
): Backend<SearchArguments> {
  const { consent } = site;
  return {
    warm: () => readerOf(tool, site).start(),
    async call({ filters: { source, since } = {}, ...request }, { signal }) {
      const { workspace, faults } = await currentIndex(site, signal);
      const sandbox = readerOf(tool, site, workspace);
      const sources = source === undefined
        ? allowed
        : allowed?.filter((name) => selects([source], name)) ?? [source];
      const query = await prepareQuery(workspace, { ...request, sources, since }, {
        consent,
        signal,
        fallback: true,
      });
      const found = await sandbox.call("search", { indexPath: workspace.indexPath, query }, signal);
      const hits = redactDeep(markStale(workspace, found), site.redact);
      const results = hits.map((hit) => {
        const [best, ...more] = hit.excerpts.map(quoted);
        return { ...nameOf(workspace, hit), ...best, ...more.length && { more } };
      });
      for (let kept = results.length;; kept--) {
        const cut = kept < results.length &&
          { cut: `truncated; ${count(results.length - kept, "more result")}: narrow the query` };
        const content = JSON.stringify({
          results: results.slice(0, kept),
          ...cut,
          ...staleWarning(faults),
        });
        if (kept && !fits(content, tool.maxOutputBytes)) continue;
        const shown = hits.slice(0, kept).flatMap(({ excerpts }, at) =>
          excerpts.map(({ snippet, ...lines }) => ({
            path: results[at]!.path,
            ...lines,
            digest: digestOf(snippet),
          }))
        );
        return { content, details: { results: kept }, shown };
      }
    },
  };
}

export function getBackend(
  allowed: Allowed,
  tool: BoundTool,
  site: BackendSite,
): Backend<GetArguments> {
  return {
    warm: () => readerOf(tool, site).start(),
    async call({ id, ...range }, { signal }) {
      const { workspace } = await currentIndex(site, signal);
      const [{ indexPath }, sandbox] = [workspace, readerOf(tool, site, workspace)];
      const found = await sandbox.call("get", { indexPath, id, sources: allowed }, signal);
      // One answer for both cases, so that a model cannot probe another source's ids.
      if (!found) {
        const why = `no document with the id ${JSON.stringify(id)} is in this tool's sources`;
        throw new CtxError("not_found", why);
      }
      const { body, author, source_url, metadata } = found;
      const head = redactDeep({
        ...nameOf(workspace, markStale(workspace, [found])[0]!),
        ...author && { author },
        ...source_url?.startsWith("http") && { source_url },
        ...Object.keys(metadata).length && { metadata },
      }, site.redact);
      const lines = redactLines(linesIn(body, range, found.source_id), site.redact);
      // Lines that are asked for by number are likely to be cited, and a model cannot count them.
      const isRange = (range.start_line ?? range.end_line) !== undefined;
      let given = "";
      const document = fitted(lines, range, lineCount(body), tool.maxOutputBytes, (part) => {
        given = part.body;
        const numbers = isRange && { numbered: true, body: numbered(given, part.start_line) };
        return { ...head, ...part, ...numbers };
      });
      const { path, start_line, end_line, total_lines } = document;
      return {
        content: JSON.stringify(document),
        details: { path, start_line, end_line, total_lines },
        shown: [passageOf(path, start_line, given)],
      };
    },
  };
}
