import { InputError } from "../../base/errors.ts";
import { own } from "../../base/json.ts";
import { readSecret, redactDeep } from "../../base/secrets.ts";
import { shellWord } from "../../base/shell.ts";
import { suggest } from "../../base/suggest.ts";
import { oneLine } from "../../base/text.ts";
import { capabilitiesOf, type McpSettings, serverSettings } from "../../tools/mcp/spec.ts";
import { launcherOf } from "../../tools/programs/launcher.ts";
import { sandboxSettings } from "../../tools/programs/sandboxed.ts";
import { Shared } from "../../tools/shared.ts";
import { workspaceRedactor } from "../../config/configured_secrets.ts";
import { LoginFile } from "../../config/mcp_logins.ts";
import { stateDirError } from "../../config/state_dir.ts";
import type { Handler } from "../command.ts";
import type { Invocation } from "../invocation.ts";
import { dim, note, print, printJson, printTable, red, warn } from "../terminal.ts";

function namedServer({ workspace, args: [name = ""] }: Invocation): McpSettings {
  const servers = workspace.config.mcp_servers;
  if (own(servers, name)) return serverSettings(workspace, name);
  throw new InputError("not_found", `unknown MCP server "${name}"`, {
    hint: `add [mcp_servers.${name}] to the config; ${
      suggest(name, Object.keys(servers), "Servers")
    }`,
  });
}

/** Typing the command is the approval, but the operator's policy and consent hold as in a run. */
async function allowedServer(call: Invocation): Promise<McpSettings> {
  const settings = namedServer(call);
  const { serverName, server } = settings;
  const denied = capabilitiesOf(server).find((it) =>
    call.workspace.config.policy.deny.includes(it)
  );
  if (denied) {
    throw new InputError("denied", `the MCP server ${serverName} needs ${denied}`, {
      hint: "[policy] in your global config denies that",
    });
  }
  await call.consent.require(call.consent.reachOf(`mcp_servers.${serverName}`));
  return settings;
}

function loginFile(call: Invocation, { serverName, server }: McpSettings): LoginFile {
  if (!call.workspace.locations.stateDir) throw stateDirError();
  if (server.url) return new LoginFile(call.workspace, server.url);
  throw new InputError("usage", `the MCP server ${serverName} is a program, so it has no login`, {
    hint: `give it its key in "env" of [mcp_servers.${serverName}]`,
  });
}

export const list: Handler = async (call) => {
  const signal = call.stopSignal();
  const settings = await allowedServer(call);
  const redact = workspaceRedactor(call.workspace);
  const { command, args } = settings.server;
  if (command) note(dim(redact(`Starting ${[command, ...args].map(shellWord).join(" ")}`)));
  const { McpSession } = await import("../../tools/mcp/session.ts");
  const { workspace } = call;
  const sandbox = settings.server.sandbox ? sandboxSettings(workspace, settings.server) : undefined;
  const launch = await launcherOf({ sandbox }, { workspace, planFiles: [], shared: new Shared() });
  const session = new McpSession(settings, workspace, redact, launch);
  const { tools, gap } = await session.list(signal).finally(() => session.close());
  const listed = redactDeep([...tools.values()], redact)
    .map((tool) => ({ ...tool, name: `mcp.${settings.serverName}.${tool.name}` }));
  if (gap) warn(`there may be more: ${redact(gap)}`);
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
  const signal = call.stopSignal();
  const settings = await allowedServer(call);
  const { serverName, server } = settings;
  const file = loginFile(call, settings);
  const [client_id, env] = [call.text("client-id"), call.text("client-secret-env")];
  if (env && !client_id) {
    throw new InputError("usage", "a client's secret needs its id", { hint: "add --client-id" });
  }
  if (Object.keys(server.headers).some((name) => name.toLowerCase() === "authorization")) {
    throw new InputError(
      "usage",
      `${serverName} has an Authorization header, so it uses no login`,
      {
        hint: `remove that header from [mcp_servers.${serverName}] first`,
      },
    );
  }
  const { logIn } = await import("../../tools/mcp/login.ts");
  await logIn(settings, file, {
    client: client_id ? { client_id, client_secret: env && readSecret({ env }) } : undefined,
    scope: call.text("scope"),
    port: call.number("port") ?? 0,
    visit: (url) => note(`To log in to ${new URL(server.url!).origin}, open:\n\n  ${url}\n`),
    signal,
  });
  if (call.json) printJson({ server: serverName, logged_in: true });
  else print(`Logged in to ${serverName}.`);
};

export const logout: Handler = (call) => {
  const settings = namedServer(call);
  const removed = loginFile(call, settings).remove();
  if (call.json) printJson({ server: settings.serverName, removed });
  else print(removed ? `Logged out of ${settings.serverName}.` : "There was no login.");
};
