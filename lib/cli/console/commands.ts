import type { Command } from "../command.ts";

export const CONSOLE_COMMANDS: Command[] = [
  {
    name: "agent report",
    args: "RUN",
    summary: "Write a run's timeline and changes as one self-contained HTML file",
    flags: { output: { short: "o", value: "FILE", required: true, help: "The file to write" } },
    needs: ["write", "run", "env"],
    load: async () => (await import("./report.ts")).report,
  },
  {
    name: "console",
    summary: "Find, review and approve runs in a browser",
    flags: {
      port: { value: "N", min: 0, help: "The port on 127.0.0.1; any free one by default" },
    },
    needs: ["write", "net", "run", "env"],
    load: async () => (await import("./serve.ts")).serveConsole,
  },
];
