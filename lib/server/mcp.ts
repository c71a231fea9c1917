import {
  ProtocolError,
  ProtocolErrorCode,
  Server,
  type ServerContext,
  type Tool,
} from "@modelcontextprotocol/server";
import { CfWorkerJsonSchemaValidator } from "@modelcontextprotocol/server/validators/cf-worker";
import { isObject, type JsonObject } from "../base/json.ts";
import { VERSION } from "../base/version.ts";
import { named, type Offer } from "../host/offer/offer.ts";
import type { OfferedTool } from "../host/offer/offered_tool.ts";
import { faultOf } from "./faults.ts";

const PROGRESS_MS = 1000;

/** Hosts may show their model nothing else of the server until it picks a tool. */
const INSTRUCTIONS = "An index of this project's code and documents, and of the other sources " +
  "that it has connected. Use `search` to learn how or where something is done when you do not " +
  "know the file or the exact words: it takes a plain question, and gives ranked passages with " +
  "their paths and lines. Use `get` to read on from a result, and `sources` to see what is indexed.";

/** A script may do anything, which is what a host assumes of a tool with no annotations. */
function listed({ name, description, parameters, builtin }: OfferedTool): Tool {
  const inputSchema = parameters as Tool["inputSchema"];
  const annotations = builtin
    ? { readOnlyHint: true, destructiveHint: false, idempotentHint: true, openWorldHint: false }
    : undefined;
  return { name, description, inputSchema, annotations };
}

/** Tells a client that asked for progress that its request is still at work, so that it waits. */
function reportProgress({ mcpReq: { _meta, notify } }: ServerContext): Disposable | undefined {
  const progressToken = _meta?.progressToken;
  if (progressToken === undefined) return;
  let progress = 0;
  const timer = setInterval(() => {
    const params = { progressToken, progress: ++progress };
    notify({ method: "notifications/progress", params }).catch(() => {});
  }, PROGRESS_MS);
  return { [Symbol.dispose]: () => clearInterval(timer) };
}

/** The offer as an MCP server for one connection. `stop` aborts whatever it is doing. */
export function mcpServer(offer: Offer, stop?: AbortSignal): Server {
  const server = new Server({ name: "ctx", title: "Context Harness", version: VERSION }, {
    capabilities: { tools: {}, prompts: {} },
    instructions: INSTRUCTIONS,
    // The default, Ajv, takes longer to set up than a search takes to run.
    jsonSchemaValidator: new CfWorkerJsonSchemaValidator(),
  });

  function protocolError(thrown: unknown): Error {
    const { status, code, message } = faultOf(thrown, offer);
    const { InvalidParams, InternalError } = ProtocolErrorCode;
    const isCallers = status === 400 || status === 404;
    return new ProtocolError(isCallers ? InvalidParams : InternalError, message, { code });
  }

  server.setRequestHandler("tools/list", () => ({ tools: offer.tools.map(listed) }));

  server.setRequestHandler("tools/call", async ({ params }, context) => {
    using _progress = reportProgress(context);
    const signal = stop ?? context.mcpReq.signal;
    let tool;
    try {
      tool = named(offer.tools, params.name, "tool");
      const args = (params.arguments ?? {}) as JsonObject;
      const result = await tool.execute(args, { signal, isModel: true });
      const text = typeof result === "string" ? result : JSON.stringify(result);
      const structuredContent = isObject(result) ? result : undefined;
      return { content: [{ type: "text", text }], structuredContent };
    } catch (thrown) {
      if (!tool) throw protocolError(thrown);
      // As a result rather than an error, so that the model sees it and can correct its call.
      return { content: [{ type: "text", text: faultOf(thrown, offer).message }], isError: true };
    }
  });

  server.setRequestHandler("prompts/list", () => ({
    prompts: offer.profiles.map(({ name, description, arguments: args }) => (
      { name, description, arguments: [...args] }
    )),
  }));

  server.setRequestHandler("prompts/get", async ({ params }, context) => {
    using _progress = reportProgress(context);
    const signal = stop ?? context.mcpReq.signal;
    try {
      const profile = named(offer.profiles, params.name, "profile");
      const { system, tools, messages } = await profile.resolve(params.arguments ?? {}, {
        signal,
      });
      // An MCP prompt has no system role, so that text comes first, as the user's.
      const all = [...system ? [{ role: "system", content: system }] : [], ...messages];
      return {
        description: profile.description,
        messages: all.map(({ role, content }) => ({
          role: role === "assistant" ? role : "user",
          content: { type: "text", text: content },
        })),
        _meta: { "ctx/tools": tools },
      };
    } catch (thrown) {
      throw protocolError(thrown);
    }
  });
  return server;
}
