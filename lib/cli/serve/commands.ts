import { type Command, EVERYTHING } from "../command.ts";

export const SERVE_COMMANDS: Command[] = [
  {
    name: "serve mcp",
    summary: "Offer search, script tools and profiles over MCP and REST",
    flags: {
      stdio: { help: "Speak MCP on stdin and stdout, for a client that starts ctx itself" },
      "no-sync": { help: "Do not keep the filesystem sources up to date" },
      bind: {
        value: "HOST:PORT",
        help: "Listen here, not at [server] bind; port 0 is any free one",
      },
    },
    needs: EVERYTHING,
    load: async () => (await import("./mcp.ts")).serveMcp,
  },
  {
    name: "serve acp",
    summary: "Let an editor drive agents, over the Agent Client Protocol on stdin and stdout",
    flags: {
      agent: { value: "NAME", help: "Offer only this agent" },
      model: { value: "ALIAS", help: "Start sessions on this model, not the agent's own" },
      staged: { help: "Start sessions on a private copy; /apply carries their changes over" },
      approve: {
        value: "NAME",
        repeatable: true,
        help: "Approve calls of this tool or capability; it grants nothing that the agent lacks",
      },
      "no-sync": { help: "Do not refresh the filesystem sources before each prompt" },
    },
    needs: EVERYTHING,
    load: async () => (await import("./acp.ts")).serveAcp,
  },
];
