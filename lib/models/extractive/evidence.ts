// Reads what the retrieval tools have returned so far out of a conversation.
import { isObject, type Json, jsonIfValid } from "../../base/json.ts";
import { plainBody } from "../../base/line_range.ts";
import { oneLine } from "../../base/text.ts";
import type { ModelRequest } from "../model.ts";

export const SEARCH = "builtin.retrieval.search";
export const GET = "builtin.retrieval.get";

/** A document that a search found. */
export interface Hit {
  id: string;
  path: string;
  snippet: string;
  /** The lines of its snippet, from 1. */
  lines?: [first: number, last: number];
  /** The lines of the document's next best snippet. */
  moreLines?: Hit["lines"];
  stale?: boolean;
  /** The tool that found it, and its place in that tool's results. */
  foundBy: string;
  rank: number;
  /** The lines of its text that were opened, and the number of the first. */
  body?: string;
  firstLine?: number;
}

/** Hits, best first, and what went wrong on the way. */
export interface Evidence {
  hits: Hit[];
  failures: string[];
}

function rangeOf(excerpt: Json | undefined): Hit["lines"] {
  const [first, last] = String(isObject(excerpt) && excerpt.lines).split("-").map(Number);
  return first && last ? [first, last] : undefined;
}

function hitOf(result: Json, rank: number, foundBy: string): Hit[] {
  if (!isObject(result) || typeof result.id !== "string") return [];
  const { id, path, snippet, more } = result;
  if (typeof path !== "string") return [];
  const hit: Hit = { id, path, snippet: typeof snippet === "string" ? snippet : "", foundBy, rank };
  const moreLines = rangeOf(Array.isArray(more) ? more[0] : undefined);
  return [{ ...hit, lines: rangeOf(result), moreLines, stale: result.stale === true }];
}

export function gatherEvidence({ messages, tools }: ModelRequest): Evidence {
  const calls = messages.flatMap((message) => message.role === "assistant" ? message.calls : []);
  const hits = new Map<string, Hit>();
  const failures: string[] = [];
  for (const message of messages) {
    if (message.role !== "tool") continue;
    const tool = calls.find(({ id }) => id === message.callId)?.name ?? "";
    // An error is not JSON, and nor is a result that a very small bound has cut.
    const value = jsonIfValid(message.text);
    if (message.isError || !isObject(value)) {
      const what = message.isError ? "failed" : "gave no JSON";
      failures.push(`${tool} ${what}: ${oneLine(message.text, 300)}`);
    } else if (tools.find(({ name }) => name === tool)?.implementation === SEARCH) {
      const results = Array.isArray(value.results) ? value.results : [];
      const found = results.flatMap((result, rank) => hitOf(result, rank, tool));
      for (const hit of found) if (!hits.has(hit.id)) hits.set(hit.id, hit);
      if (typeof value.warning === "string") failures.push(oneLine(value.warning, 300));
      if (value.cut && !found.length) {
        failures.push(`${tool} was cut short: raise max_output_bytes`);
      }
    } else if (typeof value.body === "string") {
      const hit = hits.get(String(value.id));
      if (!hit) continue;
      hit.body = plainBody(value.body, value.numbered);
      hit.firstLine = typeof value.start_line === "number" ? value.start_line : 1;
    }
  }
  return {
    hits: [...hits.values()].sort((a, b) => a.rank - b.rank),
    failures: [...new Set(failures)],
  };
}
