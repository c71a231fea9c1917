// An authorization server and, on another port, an MCP server that takes its tokens.
import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { createMcpHandler, McpServer } from "@modelcontextprotocol/server";

const listen = (answer) => Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {} }, answer);
const originOf = (server) => `http://127.0.0.1:${server.addr.port}`;
const refuse = (error) => Response.json({ error }, { status: 400 });

/**
 * It demands PKCE, the resource indicator and a registered redirect, and a refresh token works
 * once. `state.access` holds the tokens that are good; clear it to let them expire.
 */
export function protectedServer({ client, needsScope } = {}) {
  const state = { access: new Map(), refresh: new Map(), issued: [], renewals: 0, foreign: [] };
  const clients = new Map(client ? [[client.client_id, client]] : []);
  const codes = new Map();

  function issue(scope) {
    const [access_token, refresh_token] = [crypto.randomUUID(), crypto.randomUUID()];
    state.access.set(access_token, scope);
    state.refresh.set(refresh_token, scope);
    state.issued.push(access_token, refresh_token);
    return Response.json({ access_token, refresh_token, scope, token_type: "Bearer" });
  }

  const routes = {
    "/.well-known/oauth-authorization-server": () =>
      Response.json({
        issuer,
        authorization_endpoint: `${issuer}/authorize`,
        token_endpoint: `${issuer}/token`,
        registration_endpoint: client ? undefined : `${issuer}/register`,
        response_types_supported: ["code"],
        code_challenge_methods_supported: ["S256"],
        token_endpoint_auth_methods_supported: ["none", "client_secret_post"],
        authorization_response_iss_parameter_supported: true,
      }),
    async "/register"(request) {
      const registered = { ...await request.json(), client_id: crypto.randomUUID() };
      clients.set(registered.client_id, registered);
      return Response.json(registered, { status: 201 });
    },
    "/authorize"(request) {
      const asked = Object.fromEntries(new URL(request.url).searchParams);
      assert.ok(clients.get(asked.client_id).redirect_uris?.includes(asked.redirect_uri) ?? true);
      assert.deepEqual([asked.resource, asked.code_challenge_method], [url, "S256"]);
      const code = crypto.randomUUID();
      codes.set(code, asked);
      const answer = new URLSearchParams({ code, state: asked.state, iss: issuer });
      return Response.redirect(`${asked.redirect_uri}?${answer}`);
    },
    async "/token"(request) {
      const form = Object.fromEntries(await request.formData());
      const known = clients.get(form.client_id);
      if (!known || known.client_secret !== form.client_secret) return refuse("invalid_client");
      if (form.resource !== url) return refuse("invalid_target");
      if (form.grant_type === "refresh_token") {
        const scope = state.refresh.get(form.refresh_token);
        if (!state.refresh.delete(form.refresh_token)) return refuse("invalid_grant");
        state.renewals++;
        return issue(scope);
      }
      const asked = codes.get(form.code);
      const proof = createHash("sha256").update(form.code_verifier).digest("base64url");
      const fits = asked?.code_challenge === proof && asked.redirect_uri === form.redirect_uri;
      return codes.delete(form.code) && fits ? issue(asked.scope) : refuse("invalid_grant");
    },
  };
  const authority = listen((request) => {
    if (request.headers.has("x-team")) state.foreign.push(request.url);
    return routes[new URL(request.url).pathname]?.(request) ?? new Response(null, { status: 404 });
  });
  const issuer = originOf(authority);

  const mcp = createMcpHandler(({ requestInfo }) => {
    const server = new McpServer({ name: "hosted", version: "1" });
    const text = `you sent ${requestInfo.headers.get("authorization")}`;
    server.registerTool("whoami", {}, () => ({ content: [{ type: "text", text }] }));
    return server;
  });
  const hosted = listen(async (request) => {
    if (request.url.endsWith("/metadata")) {
      return Response.json({ resource: url, authorization_servers: [issuer] });
    }
    const challenge = (status, more) =>
      new Response(null, { status, headers: { "www-authenticate": `Bearer ${more}` } });
    const scope = state.access.get(request.headers.get("authorization")?.slice("Bearer ".length));
    if (!scope) return challenge(401, `resource_metadata="${url}/metadata", scope="read"`);
    if (needsScope && !scope.includes(needsScope)) {
      return challenge(403, `error="insufficient_scope", scope="${needsScope}"`);
    }
    // A request of its own, which has no signal for Deno to warn of.
    const { method, headers } = request;
    return mcp.fetch(new Request(url, { method, headers, body: await request.text() }));
  });
  const url = `${originOf(hosted)}/mcp`;
  return {
    url,
    issuer,
    state,
    [Symbol.asyncDispose]: () => Promise.all([authority.shutdown(), hosted.shutdown()]),
  };
}
