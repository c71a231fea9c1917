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
];
