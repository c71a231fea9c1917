import assert from "node:assert/strict";
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { WebStandardStreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/webStandardStreamableHttp.js";
import { agentProject, call } from "../support/agents.ts";
import { until } from "../support/project.ts";
import { APPROVE } from "./support.ts";

const TOKEN = "Bearer s3cret-of-the-server";

/** The SDK's own server, with a session, behind a token. `answer` can take a request over. */
async function remote(answer = () => {}) {
  const mcp = new McpServer({ name: "remote", version: "1" });
  mcp.registerTool("hello", {}, () => ({ content: [{ type: "text", text: "hi" }] }));
  mcp.registerTool("hang", {}, () => new Promise(() => {}));
  const transport = new WebStandardStreamableHTTPServerTransport({
    sessionIdGenerator: () => "one",
  });
  await mcp.connect(transport);
  const heard = [];
  const stop = new AbortController();
  const options = { hostname: "127.0.0.1", port: 0, onListen() {}, signal: stop.signal };
  const server = Deno.serve(options, async (request) => {
    const parsedBody = request.method === "POST" ? await request.json() : undefined;
    heard.push(parsedBody?.method ?? request.method);
    const given = request.headers.get("authorization");
    if (given !== TOKEN) return new Response(`${given} is wrong`, { status: 401 });
    return answer(parsedBody, request) ?? transport.handleRequest(request, { parsedBody });
  });
  return {
    url: `http://127.0.0.1:${server.addr.port}/mcp`,
    heard,
    stop: () => stop.abort(),
    async [Symbol.asyncDispose]() {
      await mcp.close();
      stop.abort();
      await server.finished;
    },
  };
}

function client({ url }, tool) {
  const p = agentProject({
    worker: {
      tools: [`mcp.web.${tool}`],
      permissions: { allow: ["network", "external_side_effect"] },
      turns: [call(`mcp.web.${tool}`), "done"],
    },
  }, {
    config: {
      mcp_servers: {
        web: { url, headers: { Authorization: { env: "AUTH" } }, timeout_seconds: 200 },
      },
    },
  });
  Object.assign(p.env, { AUTH: TOKEN, CTX_TRUST: "1" });
  return p;
}

Deno.test("over HTTP nothing is sent before the approval, and the session is ended", async () => {
  await using server = await remote();
  using p = client(server, "hello");
  await using proxy = await remote(() => new Response(null, { status: 502 }));
  p.env.HTTP_PROXY = new URL(proxy.url).origin;
  await p.go([], { code: 1 });
  assert.deepEqual(server.heard, []);
  assert.equal((await p.calls(APPROVE))[0].output, "hi");
  assert.deepEqual(
    server.heard,
    ["initialize", "notifications/initialized", "tools/list", "tools/call", "DELETE"],
  );
  assert.deepEqual(proxy.heard, [], "loopback takes no proxy");
});

Deno.test("a refused or unsendable token is an error that does not show it", async () => {
  await using server = await remote();
  using p = client(server, "hello");
  const fault = async (AUTH) => (await p.go(APPROVE, { code: 1, env: { AUTH } })).error.message;
  assert.match(await fault("Bearer mistaken"), /HTTP 401: \[redacted:AUTH\] is wrong/);
  assert.equal(await fault("two\nlines"), "the value of the header Authorization cannot be sent");
});

Deno.test("a 4xx answer is a failure, and a 5xx or oversized one leaves the outcome unknown", async () => {
  const json = { headers: { "content-type": "application/json" } };
  const endless = new ReadableStream({
    start: (body) => body.enqueue(new TextEncoder().encode("x".repeat(1 << 20))),
  });
  for (
    const [response, expected] of [
      [new Response("slow down", { status: 429 }), /^error: .*refused the call: HTTP 429: slow/],
      [new Response(null, { status: 502 }), /^outcome unknown: .*HTTP 502(?!:)/],
      [new Response(endless, { status: 400 }), /^error: .*HTTP 400: xxx/],
      [new Response(" ".repeat(17 << 20), json), /^outcome unknown: .*limit of 16 MiB/],
    ]
  ) {
    await using server = await remote((body) =>
      body?.method === "tools/call" ? response : undefined
    );
    using p = client(server, "hello");
    assert.match((await p.calls(APPROVE))[0].output, expected);
  }
});

Deno.test("a session that the server has forgotten is renewed, once for each request", async () => {
  const json = (id, result, headers) => Response.json({ jsonrpc: "2.0", id, result }, { headers });
  for (
    const [status, forgets, expected, handshakes] of [
      [404, (n) => n === 1, /^session 2$/, 2],
      [400, (n) => n === 1, /^session 2$/, 2],
      [404, () => true, /^error: .*HTTP 404: no such session/, 2],
    ]
  ) {
    let sessions = 0;
    await using server = await remote(({ id, method, params } = {}, { headers }) => {
      const session = Number(headers.get("mcp-session-id"));
      if (method === "initialize") {
        const serverInfo = { name: "s", version: "1" };
        const result = { ...params, capabilities: { tools: {} }, serverInfo };
        return json(id, result, { "mcp-session-id": ++sessions });
      }
      if (method === "tools/list") return json(id, { tools: [{ name: "hello" }] });
      if (method !== "tools/call") return new Response(null, { status: 202 });
      if (forgets(session)) return new Response("no such session", { status });
      return json(id, { content: [{ type: "text", text: `session ${session}` }] });
    });
    using p = client(server, "hello");
    assert.match((await p.calls(APPROVE))[0].output, expected);
    assert.equal(sessions, handshakes);
  }
});

Deno.test("a server that goes away during a call is noticed before the timeout", async () => {
  await using server = await remote();
  using p = client(server, "hang");
  const calls = p.calls(APPROVE);
  await until(() => server.heard.includes("tools/call"));
  server.stop();
  assert.match((await calls)[0].output, /^outcome unknown: .*was lost/);
});

Deno.test("a signal cancels the call on the server", async () => {
  await using server = await remote();
  using p = client(server, "hang");
  const live = p.start(["agent", "run", "worker", "go", ...APPROVE]);
  await until(() => server.heard.includes("tools/call"));
  live.kill("SIGINT");
  assert.equal((await live.done).code, 130);
  assert.deepEqual(server.heard.slice(-2), ["notifications/cancelled", "DELETE"]);
});
