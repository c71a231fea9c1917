// One tool call as an editor shows it.
import { resolve } from "node:path";
import type { ToolCall, ToolCallContent, ToolKind } from "@agentclientprotocol/sdk";
import { type JsonObject, own } from "../../base/json.ts";
import { isInside } from "../../base/paths.ts";
import { shellWord } from "../../base/shell.ts";
import { count, headBytes, oneLine } from "../../base/text.ts";
import type { Workspace } from "../../config/workspace.ts";
import type { CallResult, ImageRef } from "../../core/events.ts";
import { diffOf } from "../../host/file_diffs.ts";
import { readBlob } from "../../host/history.ts";
import type { Plan } from "../../resolve/plan.ts";
import { asContent, diffContent, fenced, inline } from "./content.ts";

/** Of one result. `ctx agent inspect` and `ctx agent diff` have the rest. */
const MAX_SHOWN_BYTES = 16_384;
const MAX_SHOWN_FILES = 50;

/** By the last word of a built-in implementation's id. An editor may approve reads unasked. */
const KINDS: Record<string, ToolKind> = {
  read: "read",
  get: "read",
  list: "read",
  diff: "read",
  log: "read",
  status: "read",
  search: "search",
  patch: "edit",
  write: "edit",
  delete: "delete",
  move: "move",
  exec: "execute",
  command: "execute",
  web_fetch: "fetch",
};

export interface Call {
  run_id: string;
  call_id: string;
  agent: string;
  tool: string;
  arguments: JsonObject;
}

/** A call's id is its own only within a run. */
export function idOf({ run_id, call_id }: Pick<Call, "run_id" | "call_id">): string {
  return `${run_id}:${call_id}`;
}

export function toolCallOf(call: Call, plan: Plan, root: string): ToolCall {
  const { agent, tool, arguments: args } = call;
  const bound = plan.agents.get(agent)?.tools.find(({ name }) => name === tool);
  const { id = "", trust } = bound?.implementation ?? {};
  const { argv, path, query, url } = args;
  const subject = Array.isArray(argv)
    ? argv.map((word) => shellWord(String(word))).join(" ")
    : query ?? path ?? url ?? args.from ?? args.agent;
  const file = typeof path === "string" && resolve(root, path);
  const title = [
    ...agent === plan.root.name ? [] : [`${agent}:`],
    bound ? tool : inline(oneLine(tool, 80)),
    ...typeof subject === "string" && subject ? [inline(oneLine(subject, 160))] : [],
  ];
  return {
    toolCallId: idOf(call),
    title: title.join(" "),
    kind: trust === "builtin" && own(KINDS, id.split(".").at(-1)!) || "other",
    locations: file && isInside(root, file) ? [{ path: file }] : [],
    rawInput: args,
  };
}

export async function imagesOf(workspace: Workspace, images: readonly ImageRef[] = []) {
  const blocks = await Promise.all(images.map(async ({ blob, media_type: mimeType }) => {
    const data = (await readBlob(workspace, blob))?.toBase64();
    return data ? [{ type: "image", mimeType, data } as const] : [];
  }));
  return blocks.flat();
}

/** What a call changed, then what it said. */
export async function resultContent(
  workspace: Workspace,
  { output, touched = [], images }: CallResult,
): Promise<ToolCallContent[]> {
  const all: ToolCallContent[] = [];
  for (const change of touched.slice(0, MAX_SHOWN_FILES)) {
    const diff = await diffOf(workspace, change);
    if (diff) all.push(...diffContent(diff, workspace.root));
    else all.push(asContent(`Changed ${inline(change.path)}, which is binary.`));
  }
  const rest = touched.length - MAX_SHOWN_FILES;
  if (rest > 0) all.push(asContent(`And ${count(rest, "more file")}.`));
  const head = headBytes(output, MAX_SHOWN_BYTES);
  if (head) all.push(asContent(fenced(head.length < output.length ? `${head}…` : head)));
  for (const content of await imagesOf(workspace, images)) all.push({ type: "content", content });
  return all;
}
