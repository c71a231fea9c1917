import { type Command, EVERYTHING } from "../command.ts";

export const TOOL_COMMANDS: Command[] = [
  {
    name: "tool bindings list",
    summary: "List the tool bindings",
    needs: [],
    load: async () => (await import("./bindings.ts")).list,
  },
  {
    name: "tool bindings show",
    args: "NAME",
    summary: "Show a resolved binding: schema, fixed values, restrictions and grants",
    needs: [],
    load: async () => (await import("./bindings.ts")).show,
  },
  {
    name: "tool bindings validate",
    summary: "Report every problem in the bindings",
    needs: [],
    load: async () => (await import("../validate.ts")).bindings,
  },
  {
    name: "tool mcp",
    args: "SERVER",
    summary: "Start an MCP server of the config, and list its tools",
    needs: EVERYTHING,
    load: async () => (await import("./mcp.ts")).list,
  },
  {
    name: "tool login",
    args: "SERVER",
    summary: "Log in to a remote MCP server with OAuth",
    flags: {
      scope: { value: "SCOPES", help: "Ask for these, not for what the server names" },
      "client-id": {
        value: "ID",
        help: "Use this registered client; by default ctx registers one",
      },
      "client-secret-env": { value: "NAME", help: "The variable that holds that client's secret" },
      port: { value: "N", min: 0, help: "Take the browser back at http://127.0.0.1:N/callback" },
    },
    needs: ["write", "net", "env"],
    load: async () => (await import("./mcp.ts")).login,
  },
  {
    name: "tool logout",
    args: "SERVER",
    summary: "Delete the stored login to an MCP server",
    needs: ["write"],
    load: async () => (await import("./mcp.ts")).logout,
  },
];
