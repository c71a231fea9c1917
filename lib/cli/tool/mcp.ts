import { oneLine } from "../../base/text.ts";
import { listMcpTools, logInTo, logOutOf } from "../../host/mcp_servers.ts";
import type { Handler } from "../command.ts";
import { dim, note, print, printJson, printTable, red, warn } from "../terminal.ts";

export const list: Handler = async (call) => {
  const listed = await listMcpTools(call.host, call.args[0]!, {
    signal: call.stopSignal(),
    onStart: (command) => note(dim(`Starting ${command}`)),
    onWarning: warn,
  });
  if (call.json) return printJson(listed);
  if (listed.length === 0) return note("The server offers no tools.");
  printTable(
    ["NAME", "ARGUMENTS", "DESCRIPTION"],
    listed.map(({ name, parameters, description = "", flaw }) => [
      name,
      oneLine(Object.keys(parameters.properties ?? {}).join(", "), 40),
      flaw ? red(`cannot be used: ${flaw}`) : oneLine(description, 80),
    ]),
  );
};

export const login: Handler = async (call) => {
  const server = call.args[0]!;
  await logInTo(call.host, server, {
    clientId: call.text("client-id"),
    secretEnv: call.text("client-secret-env"),
    scope: call.text("scope"),
    port: call.number("port") ?? 0,
    visit: (url, origin) => note(`To log in to ${origin}, open:\n\n  ${url}\n`),
    signal: call.stopSignal(),
  });
  if (call.json) printJson({ server, logged_in: true });
  else print(`Logged in to ${server}.`);
};

export const logout: Handler = (call) => {
  const server = call.args[0]!;
  const removed = logOutOf(call.host, server);
  if (call.json) printJson({ server, removed });
  else print(removed ? `Logged out of ${server}.` : "There was no login.");
};
