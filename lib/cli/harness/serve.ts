import { MAX_FILE_BYTES } from "../../harness/config.ts";
import { Harness } from "../../harness/harness.ts";
import { harnessServers } from "../../harness/mcp_server.ts";
import { serveStdio } from "../../server/mcp_stdio.ts";
import type { Handler } from "../command.ts";
import { note } from "../terminal.ts";
import { storeOf } from "./handlers.ts";
import { programName } from "./program.ts";

/** Serves until stdin ends and every request has its answer. */
export const serve: Handler = async (call) => {
  const store = storeOf(call);
  const servers = harnessServers(new Harness(store), (scope) => store.revision(scope));
  if (Deno.stdin.isTerminal()) {
    note(`Serving MCP on stdio; Ctrl-D ends it. \`${programName()} --help\` lists the commands.`);
  }
  await serveStdio(servers, {
    input: Deno.stdin.readable,
    output: Deno.stdout.writable,
    maxBytes: MAX_FILE_BYTES,
  });
};
