// A server that speaks only revision 2026-07-28, made with the SDK. Run as a program, it uses stdio.
import { fromJsonSchema, McpServer } from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";

export function modernServer() {
  const server = new McpServer({ name: "modern", version: "1" });
  const region = { type: "string", "x-mcp-header": "Region" };
  server.registerTool(
    "where",
    { inputSchema: fromJsonSchema({ type: "object", properties: { region } }) },
    ({ region }) => ({ content: [{ type: "text", text: `in ${region}` }] }),
  );
  return server;
}

if (import.meta.main) serveStdio(modernServer, { legacy: "reject" });
