import { serveEditor } from "../../server/acp/agent.ts";
import type { Handler } from "../command.ts";
import { note, warn } from "../terminal.ts";

export const serveAcp: Handler = async (call) => {
  const signal = call.stopSignal();
  if (Deno.stdin.isTerminal()) note("Waiting for an ACP client on stdin. Ctrl-C stops.");
  await serveEditor({ input: Deno.stdin.readable, output: Deno.stdout.writable, signal }, {
    hostAt: (cwd) => call.hostAt(cwd),
    agent: call.text("agent"),
    model: call.text("model"),
    staged: call.has("staged"),
    approve: call.list("approve"),
    sync: !call.has("no-sync"),
    warn,
  });
};
