// A server's tool list. It is read leniently, so that a faulty tool spoils none of the others.
import type { JSONRPCMessage } from "@modelcontextprotocol/client";
import { messageOf } from "../../base/errors.ts";
import { isObject, type JsonObject, nestsTooDeep } from "../../base/json.ts";
import { withoutFaults } from "../../base/json_schema.ts";
import { oneLine } from "../../base/text.ts";
import { detailOf, isRefusal } from "./failures.ts";

const MAX_PAGES = 1000;
const ASIDE = "ctx/page";

/** One tool of a server. */
export interface ListedTool {
  name: string;
  description?: string;
  parameters: JsonObject;
  /** What the server says of the tool's effects. It grants nothing. */
  annotations?: JsonObject;
  /** Why it cannot be called. */
  flaw?: string;
}

/** What a server listed. */
export interface Listing {
  tools: ReadonlyMap<string, ListedTool>;
  /** Why the list may lack tools. */
  gap?: string;
}

/** Moves a page of tools to where the SDK does not look: it would refuse all for a fault in one. */
export function setListAside(message: JSONRPCMessage): void {
  if (!("result" in message) || !Array.isArray(message.result.tools)) return;
  const { tools, nextCursor, ...rest } = message.result;
  message.result = { ...rest, tools: [], [ASIDE]: { tools, nextCursor } };
}

function readTool(name: string, tool: JsonObject): ListedTool {
  const { description, title, inputSchema, execution, annotations } = tool;
  const listed: ListedTool = {
    name,
    description: [description, title].find((text) => typeof text === "string"),
    parameters: { type: "object" },
  };
  if (nestsTooDeep(tool)) return { ...listed, flaw: "its input schema nests too deep" };
  if (isObject(annotations)) listed.annotations = annotations;
  if (isObject(execution) && execution.taskSupport === "required") {
    return { ...listed, flaw: "it runs only as a background task, which ctx does not support" };
  }
  try {
    return isObject(inputSchema) ? { ...listed, parameters: withoutFaults(inputSchema) } : listed;
  } catch (error) {
    return { ...listed, flaw: `its input schema is unusable: ${oneLine(messageOf(error), 300)}` };
  }
}

/** Reads every page. A cursor is opaque, and even an empty one means that there is more. */
export async function listTools(
  ask: (params: JsonObject) => Promise<JsonObject>,
): Promise<Listing> {
  const tools = new Map<string, ListedTool>();
  const cursors = new Set<string>();
  for (let params = {}; cursors.size < MAX_PAGES;) {
    let page;
    try {
      page = (await ask(params))[ASIDE];
    } catch (error) {
      if (cursors.size === 0 || !isRefusal(error)) throw error;
      return { tools, gap: `it refused a page of its list: ${oneLine(detailOf(error), 300)}` };
    }
    if (!isObject(page)) return { tools };
    for (const tool of (page.tools as unknown[]).filter(isObject)) {
      if (typeof tool.name === "string") tools.set(tool.name, readTool(tool.name, tool));
    }
    const cursor = page.nextCursor;
    // Some servers end their list with an empty cursor, and answer it with the same page.
    if (typeof cursor !== "string" || cursors.has(cursor)) return { tools };
    cursors.add(cursor);
    params = { cursor };
  }
  return { tools, gap: `its list of tools goes on past ${MAX_PAGES} pages` };
}
