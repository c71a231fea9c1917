import {
  createMcpHandler,
  isLegacyRequest,
  ProtocolErrorCode,
  WebStandardStreamableHTTPServerTransport,
} from "@modelcontextprotocol/server";
import { isObject, type Json, type JsonObject } from "../base/json.ts";
import { readJson } from "./body.ts";
import { faultOf } from "./faults.ts";
import { mcpServer } from "./mcp.ts";
import { dropNullArguments, unreadable } from "./mcp_wire.ts";
import type { Offer } from "../host/offer/offer.ts";

const SESSION = "mcp-session-id";

const fieldsOf = (value: Json | undefined): JsonObject => isObject(value) ? value : {};
const isCancellation = (message: Json) => fieldsOf(message).method === "notifications/cancelled";

/**
 * The revisions before 2026-07-28. The SDK's own stateless handler for them cannot cancel, since
 * the cancellation comes in another request. So a session id tells whose request it means. Nothing
 * else is kept for the id, so clients cost no memory and outlast a restart.
 */
function legacyEndpoint(offer: Offer): (request: Request, body: Json) => Promise<Response> {
  const open = new Map<string, AbortController>();

  return async (request, body) => {
    // The SDK would wait for good on a request that its own batch cancels.
    const parsedBody = Array.isArray(body) ? body.filter((one) => !isCancellation(one)) : body;
    const { id, method, params } = fieldsOf(body);
    const { requestId, _meta } = fieldsOf(params);
    const session = request.headers.get(SESSION);
    const keyOf = (requestId: Json | undefined) => JSON.stringify([session, requestId]);
    if (isCancellation(body)) open.get(keyOf(requestId))?.abort();

    const cancel = new AbortController();
    const server = mcpServer(offer, cancel.signal);
    // Progress needs a stream. Any other answer is plain JSON.
    const enableJsonResponse = fieldsOf(_meta).progressToken === undefined;
    const transport = new WebStandardStreamableHTTPServerTransport({ enableJsonResponse });
    if (session && id !== undefined) open.set(keyOf(id), cancel);
    const finish = () => {
      open.delete(keyOf(id));
      return server.close();
    };
    await server.connect(transport);
    const response = await transport.handleRequest(request, { parsedBody });
    if (method === "initialize") response.headers.set(SESSION, crypto.randomUUID());
    if (enableJsonResponse || !response.body) return finish().then(() => response);
    // Read to its end even if the client hangs up, which cancels nothing in these revisions.
    const [sent, watched] = response.body.tee();
    watched.pipeTo(new WritableStream()).finally(finish).catch(() => {});
    return new Response(sent, response);
  };
}

/** MCP over Streamable HTTP, in both generations, with a server for each request. */
export function mcpEndpoint(offer: Offer): (request: Request) => Promise<Response> {
  const legacy = legacyEndpoint(offer);
  const modern = createMcpHandler(() => mcpServer(offer), { legacy: "reject" });

  return async (request) => {
    if (request.method !== "POST") {
      const refusal = unreadable(-32000, "this endpoint takes only POST");
      return Response.json(refusal, { status: 405, headers: { allow: "POST" } });
    }
    let parsedBody: Json;
    try {
      parsedBody = await readJson(request) ?? null;
    } catch (thrown) {
      const { status, message } = faultOf(thrown, offer);
      return Response.json(unreadable(ProtocolErrorCode.ParseError, message), { status });
    }
    [parsedBody].flat().forEach(dropNullArguments);
    return await isLegacyRequest(request, parsedBody)
      ? legacy(request, parsedBody)
      : modern.fetch(request, { parsedBody });
  };
}
