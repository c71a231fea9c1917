import assert from "node:assert/strict";
import { join } from "node:path";
import { createMcpHandler } from "@modelcontextprotocol/server";
import { agentProject, call } from "../support/agents.ts";
import { modernServer } from "./modern_server.js";
import { APPROVE, denoProgram } from "./support.ts";

async function callWhere(server) {
  const turns = [call("mcp.s.where", { region: "eu" }), "done"];
  using p = agentProject(
    { worker: { tools: ["mcp.s.where"], permissions: { mode: "full" }, turns } },
    { config: { mcp_servers: { s: { ...server, timeout_seconds: 90 } } } },
  );
  return (await p.calls(APPROVE))[0].output;
}

Deno.test("a server on stdio that speaks only 2026-07-28 is called", async () => {
  assert.equal(
    await callWhere(denoProgram(join(import.meta.dirname, "modern_server.js"))),
    "in eu",
  );
});

Deno.test("so is one over HTTP, with its headers, though it lists a faulty tool", async () => {
  const handler = createMcpHandler(modernServer, { legacy: "reject" });
  const regions = [];
  await using server = Deno.serve(
    { hostname: "127.0.0.1", port: 0, onListen() {} },
    async (request) => {
      const method = request.headers.get("mcp-method");
      if (method === "tools/call") regions.push(request.headers.get("mcp-param-region"));
      // A request of its own, which has no signal for Deno to warn of.
      const init = { method: request.method, headers: request.headers, body: await request.text() };
      const response = await handler.fetch(new Request(request.url, init));
      if (method !== "tools/list") return response;
      const answer = await response.json();
      answer.result.tools.push({ name: "faulty", inputSchema: "none" });
      return Response.json(answer);
    },
  );
  assert.equal(await callWhere({ url: `http://127.0.0.1:${server.addr.port}/mcp` }), "in eu");
  assert.deepEqual(regions, ["eu"]);
});
