// The harness's MCP server, for any transport. `mod.ts` leaves it out, since it needs the SDK.
import {
  type McpServerFactory,
  ProtocolError,
  ProtocolErrorCode,
  ResourceNotFoundError,
  Server,
} from "@modelcontextprotocol/server";
import { CfWorkerJsonSchemaValidator } from "@modelcontextprotocol/server/validators/cf-worker";
import { CtxError, messageOf } from "../base/errors.ts";
import { VERSION } from "../base/version.ts";
import { checkKeys } from "./edits.ts";
import { stringifyExact } from "./exact_json.ts";
import type { Harness } from "./harness.ts";
import { type Arguments, HARNESS_TOOLS } from "./mcp_tools.ts";
import { type HarnessScope, SCOPES } from "./types.ts";

const POLL_MS = 500;
const mimeType = "application/json";

/** Hosts may show their model nothing else of the server until it picks a tool. */
const INSTRUCTIONS = "Memory that outlasts this conversation, shared by the user's agents. Save " +
  "with `harness_create_memory` when the user asks you to remember something, or when you learn a " +
  "fact, a decision or a preference that later work will need; a standing rule goes in " +
  "`harness_create_prompt`. Update or delete an entry that proves wrong. `harness_get_state` " +
  "reads what is saved. The scope `local` is this project and `global` is all of them. Save no secrets.";

const uriOf = (scope: HarnessScope) => `harness://state/${scope}`;

function scopeAt(uri: string): HarnessScope {
  const scope = SCOPES.find((name) => uriOf(name) === uri);
  if (scope) return scope;
  const known = SCOPES.map(uriOf).join(", ");
  throw new ResourceNotFoundError(uri, `unknown resource ${uri}. Resources: ${known}`);
}

function faultText(error: unknown): string {
  return messageOf(error) + (error instanceof CtxError && error.hint ? `; ${error.hint}` : "");
}

/** Gives a text that changes whenever the scope does. */
export type Revision = (scope: HarnessScope) => Promise<string>;

/** Tells subscribers of changes by any process. It polls, as the folder may not exist yet. */
async function serveSubscriptions(server: Server, revision: Revision, isModern: boolean) {
  const seen = new Map<HarnessScope, string>();
  const current = (scope: HarnessScope) => revision(scope).catch(messageOf);
  let timer: ReturnType<typeof setInterval> | undefined;
  const announce = async () => {
    for (const scope of seen.keys()) {
      const now = await current(scope);
      if (!seen.has(scope) || seen.get(scope) === now) continue;
      seen.set(scope, now);
      // A client that has gone must not turn a stored change into a failed call.
      await server.sendResourceUpdated({ uri: uriOf(scope) }).catch(() => {});
    }
  };
  const watch = async (scope: HarnessScope) => {
    seen.set(scope, await current(scope));
    timer ??= setInterval(announce, POLL_MS);
    return {};
  };
  server.setRequestHandler("resources/subscribe", ({ params }) => watch(scopeAt(params.uri)));
  server.setRequestHandler("resources/unsubscribe", ({ params }) => {
    seen.delete(scopeAt(params.uri));
    return {};
  });
  server.onclose = () => clearInterval(timer);
  // From revision 2026-07-28 the SDK keeps the subscriptions, and passes on only what was asked for.
  if (isModern) await Promise.all(SCOPES.map(watch));
  return announce;
}

/** Makes servers with the eight `harness_*` tools and a resource for each scope. */
export function harnessServers(harness: Harness, revision: Revision): McpServerFactory {
  return async ({ era }) => {
    const server = new Server({ name: "continual-harness", version: VERSION }, {
      capabilities: { tools: {}, resources: { subscribe: true } },
      instructions: INSTRUCTIONS,
      // The default, Ajv, is slow to set up.
      jsonSchemaValidator: new CfWorkerJsonSchemaValidator(),
    });
    serveTools(server, harness, await serveSubscriptions(server, revision, era === "modern"));
    serveResources(server, harness);
    return server;
  };
}

function serveTools(server: Server, harness: Harness, announce: () => Promise<void>): void {
  server.setRequestHandler("tools/list", () => ({
    tools: HARNESS_TOOLS.map(({ name, description, inputSchema, effect }) => ({
      name,
      description,
      inputSchema: inputSchema as { type: "object" },
      annotations: {
        readOnlyHint: effect === "reads",
        destructiveHint: effect === "replaces",
        openWorldHint: false,
      },
    })),
  }));
  server.setRequestHandler("tools/call", async ({ params }, { mcpReq: { signal } }) => {
    const tool = HARNESS_TOOLS.find(({ name }) => name === params.name);
    if (!tool) {
      throw new ProtocolError(ProtocolErrorCode.InvalidParams, `unknown tool ${params.name}`);
    }
    try {
      checkKeys(params.arguments ?? {}, Object.keys(tool.inputSchema.properties));
      const result = await tool.call(harness, { ...params.arguments, signal } as Arguments);
      await announce();
      return { content: [{ type: "text", text: stringifyExact(result) }] };
    } catch (error) {
      return { content: [{ type: "text", text: faultText(error) }], isError: true };
    }
  });
}

function serveResources(server: Server, harness: Harness): void {
  server.setRequestHandler("resources/list", () => ({
    resources: SCOPES.map((scope) => ({
      uri: uriOf(scope),
      name: `${scope}-harness-state`,
      description: `The entries and refinements of the ${scope} harness`,
      mimeType,
    })),
  }));
  server.setRequestHandler("resources/templates/list", () => ({ resourceTemplates: [] }));
  server.setRequestHandler("resources/read", async ({ params: { uri } }) => {
    const state = await harness.snapshot(scopeAt(uri)).catch((error) => {
      throw new ProtocolError(ProtocolErrorCode.InternalError, faultText(error));
    });
    return { contents: [{ uri, mimeType, text: stringifyExact(state) }] };
  });
}
