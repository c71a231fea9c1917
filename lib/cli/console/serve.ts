import { InputError } from "../../base/errors.ts";
import { restartsServers } from "../../host/plans.ts";
import { keepOnly } from "../../sandbox/release_flags.ts";
import { consoleApp } from "../../server/console/app.ts";
import { listen } from "../../server/listen.ts";
import type { Handler } from "../command.ts";
import { bold, dim, note, print, printJson, warn } from "../terminal.ts";

const MAX_PORT = 65_535;
/** Every route answers at once, so only a stalled client could use more. */
const DRAIN_MS = 1000;

export const serveConsole: Handler = async (call) => {
  const port = call.number("port") ?? 0;
  if (port > MAX_PORT) {
    throw new InputError("usage", `--port must be at most ${MAX_PORT}`, {
      hint: "leave it out to take any free port",
    });
  }
  const stop = call.stopSignal();
  const token = crypto.getRandomValues(new Uint8Array(24)).toHex();
  const app = consoleApp({
    host: call.host,
    token,
    resumeCommand: ({ id, agent }) =>
      `${call.ctx} agent resume ${id}${restartsServers(call, agent) ? " --restart-mcp" : ""}`,
    log: warn,
  });
  const { url, drain } = listen({ host: "127.0.0.1", port, loopback: true }, app.fetch);
  // The server is listening, so network access can go unless the journal is shared. `run` stays,
  // since reconciling a call looks for programs that are still alive.
  if (!call.workspace.locations.journalUrl) keepOnly(["write", "run", "env"]);
  const link = `${url}/#token=${token}`;
  if (call.json) printJson({ url: link }, 0);
  else print(bold(link));
  note(
    dim(
      "Open that link. Whoever has it can approve calls and apply changes, until Ctrl-C stops the console.",
    ),
  );
  if (!stop.aborted) await new Promise((resolve) => stop.addEventListener("abort", resolve));
  await drain(DRAIN_MS);
};
