import { CtxError } from "../../base/errors.ts";
import { fingerprint } from "../../base/hash.ts";
import {
  fromColumn,
  headLines,
  lineCount,
  type LineRange,
  linesIn,
} from "../../base/line_range.ts";
import { utf8 } from "../../base/text.ts";
import type { BoundTool } from "../implementation.ts";
import type { GetArguments, SearchArguments } from "./spec.ts";
import { prepareQuery } from "../../retrieval/prepare_query.ts";
import { selects } from "../../retrieval/source_filter.ts";
import { markStale, workspacePath } from "../../retrieval/stale.ts";
import type { Backend, BackendSite } from "../backend.ts";
import { sandboxFor } from "../builtin_worker.ts";

/**
 * A document with the lines of its body that were asked for, cut so that the whole stays valid JSON
 * within `maxBytes`. Unless that is all of the body, it says which lines it holds.
 */
function fitted(
  head: object,
  lines: string,
  range: LineRange,
  total_lines: number,
  maxBytes: number,
): object {
  const { start_line = 1 } = range;
  const isRange = (range.start_line ?? range.end_line ?? range.start_column) !== undefined;
  const whole = fromColumn(lines, range);
  for (let room = maxBytes;;) {
    const { text: body, next } = headLines(whole, range, room);
    const end_line = start_line + lineCount(body) - 1;
    const document = {
      ...head,
      ...isRange || next ? { start_line, end_line, total_lines } : {},
      body,
      ...next ? { cut: `truncated; go on with ${next}` } : {},
    };
    const size = utf8(JSON.stringify(document)).length;
    if (size <= maxBytes || room <= 0) return document;
    room = Math.min(room - 1, Math.floor(room * maxBytes / size));
  }
}

/** The supervisor embeds the query, so the Worker needs only to read the index. */
export function searchBackend(
  allowed: string[] | undefined,
  tool: BoundTool,
  site: BackendSite,
): Backend<SearchArguments> {
  const { workspace, consent } = site;
  const { indexPath } = workspace;
  const sandbox = sandboxFor(site, tool.workerGrants);
  return {
    warm: () => sandbox.start(),
    async call({ filters = {}, ...request }, { signal }) {
      const { source, since } = filters;
      const sources = source === undefined
        ? allowed
        : allowed
        ? allowed.filter((name) => selects([source], name))
        : [source];
      const query = await prepareQuery(workspace, { ...request, sources, since }, {
        consent,
        signal,
        fallback: true,
      });
      const results = markStale(
        workspace,
        await sandbox.call("search", { indexPath, query }, signal),
      );
      const shown = results.map((hit) => ({
        path: workspacePath(workspace, hit),
        digest: fingerprint(hit.snippet).slice(0, 8),
      }));
      return { content: JSON.stringify({ results }), shown };
    },
  };
}

export function getBackend(
  allowed: string[] | undefined,
  tool: BoundTool,
  site: BackendSite,
): Backend<GetArguments> {
  const { workspace } = site;
  const { indexPath } = workspace;
  const sandbox = sandboxFor(site, tool.workerGrants);
  return {
    warm: () => sandbox.start(),
    async call({ id, ...range }, { signal }) {
      const found = await sandbox.call("get", { indexPath, id, sources: allowed }, signal);
      // One answer for both cases, so that a model cannot probe another source's ids.
      if (!found) {
        throw new CtxError(
          "not_found",
          `no document with the id ${JSON.stringify(id)} is in this tool's sources`,
        );
      }
      // The chunks would only repeat the body.
      const { body, chunks: _chunks, ...head } = found;
      const lines = site.redact(linesIn(body, range, head.source_id));
      const document = fitted(
        head,
        lines,
        range,
        lineCount(body),
        tool.maxOutputBytes,
      );
      return {
        content: JSON.stringify(document),
        shown: [{ path: workspacePath(workspace, found) }],
      };
    },
  };
}
