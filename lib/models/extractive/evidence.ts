// Reads what the retrieval tools have returned so far out of a conversation.
import { isObject, type Json } from "../../base/json.ts";
import { oneLine } from "../../base/text.ts";
import type { ModelRequest } from "../model.ts";
import { parseCutJson } from "./cut_json.ts";

export const SEARCH = "builtin.retrieval.search";
export const GET = "builtin.retrieval.get";

/** A document that a search found. */
export interface Hit {
  id: string;
  path: string;
  snippet: string;
  /** The lines of its best chunk, from 1. */
  lines?: [first: number, last: number];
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

function hitOf(result: Json, rank: number, foundBy: string): Hit[] {
  if (!isObject(result) || typeof result.id !== "string") return [];
  const { id, source_id, title, snippet, start_line: first, end_line: last } = result;
  const path = source_id ?? title;
  if (typeof path !== "string") return [];
  const hit: Hit = { id, path, snippet: typeof snippet === "string" ? snippet : "", foundBy, rank };
  if (typeof first === "number" && typeof last === "number") hit.lines = [first, last];
  return [{ ...hit, stale: result.stale === true }];
}

export function gatherEvidence({ messages, tools }: ModelRequest): Evidence {
  const calls = messages.flatMap((message) => message.role === "assistant" ? message.calls : []);
  const hits = new Map<string, Hit>();
  const failures: string[] = [];
  for (const message of messages) {
    if (message.role !== "tool") continue;
    const tool = calls.find(({ id }) => id === message.callId)?.name ?? "";
    const { value, cut } = parseCutJson(message.text);
    if (message.isError || !isObject(value)) {
      const what = message.isError ? "failed" : "gave no JSON";
      failures.push(`${tool} ${what}: ${oneLine(message.text, 300)}`);
    } else if (tools.find(({ name }) => name === tool)?.implementation === SEARCH) {
      const results = Array.isArray(value.results) ? value.results : [];
      const found = results.flatMap((result, rank) => hitOf(result, rank, tool));
      for (const hit of found) if (!hits.has(hit.id)) hits.set(hit.id, hit);
      if (cut && !found.length) failures.push(`${tool} was cut short: raise max_output_bytes`);
    } else if (typeof value.body === "string") {
      const { body } = value;
      const hit = hits.get(String(value.id));
      const bodyWasCut = cut && Object.keys(value).at(-1) === "body";
      if (!hit) continue;
      hit.body = bodyWasCut ? body.slice(0, body.lastIndexOf("\n") + 1) : body;
      hit.firstLine = typeof value.start_line === "number" ? value.start_line : 1;
    }
  }
  return {
    hits: [...hits.values()].sort((a, b) => a.rank - b.rank),
    failures: [...new Set(failures)],
  };
}
