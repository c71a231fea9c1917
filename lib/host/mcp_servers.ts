// The config's MCP servers outside any run: listing their tools, and logging in and out.
import { InputError } from "../base/errors.ts";
import { own } from "../base/json.ts";
import { readSecret, redactDeep } from "../base/secrets.ts";
import { shellLine } from "../base/shell.ts";
import { suggest } from "../base/suggest.ts";
import { workspaceRedactor } from "../config/configured_secrets.ts";
import { LoginFile } from "../config/mcp_logins.ts";
import { stateDirError } from "../config/state_dir.ts";
import type { Workspace } from "../config/workspace.ts";
import { capabilitiesOf, type McpSettings, serverSettings } from "../tools/mcp/spec.ts";
import { launcherOf } from "../tools/programs/launcher.ts";
import { sandboxSettings } from "../tools/programs/sandboxed.ts";
import { Shared } from "../tools/shared.ts";
import type { Host } from "./host.ts";
import { resolverOf } from "./plans.ts";

function namedServer(workspace: Workspace, name: string): McpSettings {
  const servers = workspace.config.mcp_servers;
  if (own(servers, name)) return serverSettings(workspace, name);
  const known = suggest(name, Object.keys(servers), "Servers");
  throw new InputError("not_found", `unknown MCP server "${name}"`, {
    hint: `add [mcp_servers.${name}] to the config; ${known}`,
  });
}

/** Asking for the server counts as approving it, but policy and consent hold as they do in a run. */
async function allowedServer(host: Host, name: string): Promise<McpSettings> {
  const settings = namedServer(host.workspace, name);
  const { deny } = resolverOf(host).policy;
  const denied = capabilitiesOf(settings.server).find((it) => deny.includes(it));
  if (denied) {
    throw new InputError("denied", `the MCP server ${name} needs ${denied}`, {
      hint: "[policy] in your global config denies that",
    });
  }
  await host.consent.requireFor(`mcp_servers.${name}`);
  return settings;
}

function loginFile(workspace: Workspace, { serverName, server }: McpSettings): LoginFile {
  if (!workspace.locations.stateDir) throw stateDirError();
  if (server.url) return new LoginFile(workspace, server.url);
  throw new InputError("usage", `the MCP server ${serverName} is a program, so it has no login`, {
    hint: `give it its key in "env" of [mcp_servers.${serverName}]`,
  });
}

/** Starts a server and lists its tools. `onStart` hears a program's command line before it runs. */
export async function listMcpTools(
  host: Host,
  name: string,
  { signal, onStart, onWarning }: {
    signal: AbortSignal;
    onStart?(command: string): void;
    onWarning?(message: string): void;
  },
) {
  const { workspace } = host;
  const settings = await allowedServer(host, name);
  const redact = workspaceRedactor(workspace);
  const { command, args } = settings.server;
  if (command) onStart?.(redact(shellLine([command, ...args])));
  const { McpSession } = await import("../tools/mcp/session.ts");
  const sandbox = settings.server.sandbox ? sandboxSettings(workspace, settings.server) : undefined;
  const launch = await launcherOf({ sandbox }, { workspace, planFiles: [], shared: new Shared() });
  const session = new McpSession(settings, workspace, redact, launch);
  const { tools, gap } = await session.list(signal).finally(() => session.close());
  if (gap) onWarning?.(`there may be more: ${redact(gap)}`);
  return redactDeep([...tools.values()], redact)
    .map((tool) => ({ ...tool, name: `mcp.${name}.${tool.name}` }));
}

interface LoginOptions {
  /** A client that is registered already, and the variable that holds its secret. */
  clientId?: string;
  secretEnv?: string;
  scope?: string;
  port: number;
  /** Asks the person to open `url`, in order to log in to `origin`. */
  visit(url: string, origin: string): void;
  signal: AbortSignal;
}

export async function logInTo(
  host: Host,
  name: string,
  { clientId: client_id, secretEnv: env, visit, ...options }: LoginOptions,
): Promise<void> {
  const settings = await allowedServer(host, name);
  const { headers, url: address } = settings.server;
  const file = loginFile(host.workspace, settings);
  if (env && !client_id) {
    throw new InputError("usage", "a client's secret needs its id", { hint: "add --client-id" });
  }
  if (Object.keys(headers).some((header) => header.toLowerCase() === "authorization")) {
    throw new InputError("usage", `${name} has an Authorization header, so it uses no login`, {
      hint: `remove that header from [mcp_servers.${name}] first`,
    });
  }
  const { logIn } = await import("../tools/mcp/login.ts");
  await logIn(settings, file, {
    ...options,
    client: client_id ? { client_id, client_secret: env && readSecret({ env }) } : undefined,
    visit: (url) => visit(String(url), new URL(address!).origin),
  });
}

/** Deletes the stored login, and gives whether there was one. */
export function logOutOf({ workspace }: Host, name: string): boolean {
  return loginFile(workspace, namedServer(workspace, name)).remove();
}
