// The implementations `mcp.<server>.<tool>`, as far as config alone describes them.
import { resolve } from "node:path";
import * as z from "zod/mini";
import { statIfPresent } from "../../base/files.ts";
import type { JsonObject } from "../../base/json.ts";
import { schemaFault } from "../../base/json_schema.ts";
import { isInside, portablePath } from "../../base/paths.ts";
import { secretNames } from "../../base/secrets.ts";
import { suggest } from "../../base/suggest.ts";
import type { Capability } from "../../config/capabilities.ts";
import type { Config, McpServerConfig } from "../../config/config_schema.ts";
import { anyTable, table, text } from "../../config/fields.ts";
import { resourceReach } from "../../config/reach.ts";
import { readSchemaFile } from "../../config/schema_file.ts";
import { resourcePath, type Workspace } from "../../config/workspace.ts";
import { type Grant, netTarget } from "../../sandbox/grants.ts";
import type { Binding, Definition, Implementation } from "../implementation.ts";
import { sandboxed, sandboxKeysIn } from "../programs/sandboxed.ts";
import { scriptIndex } from "../programs/scripts.ts";

/** What it takes to reach one server. */
export interface McpSettings {
  serverName: string;
  server: McpServerConfig;
  /** What to start: `command`, made absolute if it is a path. Undefined over HTTP. */
  program: string | undefined;
}

/** What the backend needs to reach one tool of one server. */
export interface McpToolSettings extends McpSettings {
  toolName: string;
}

/** All that a server inherits of ctx's environment. The official SDK passes on the same few. */
export const INHERITED_ENV: readonly string[] = Deno.build.os === "windows"
  ? ("APPDATA HOMEDRIVE HOMEPATH LOCALAPPDATA PATH PROCESSOR_ARCHITECTURE PROGRAMFILES " +
    "SYSTEMDRIVE SYSTEMROOT TEMP USERNAME USERPROFILE").split(" ")
  : ["HOME", "LOGNAME", "PATH", "SHELL", "TERM", "USER"];

const bindingConfig = table({
  input_schema: z.optional(z.union([anyTable, text], {
    error: "write a JSON Schema as a table, or the path of a JSON file",
  })),
});

/** The binding's pinned schema, with the file and the reach that come with it. */
function pinnedSchema(binding: Binding): Pick<Definition, "parameters" | "files" | "reach"> {
  const key = ["config", "input_schema"];
  const written = binding.config(bindingConfig)?.input_schema as JsonObject | string | undefined;
  if (typeof written !== "string") {
    const fault = written && schemaFault(written);
    if (fault) binding.report(key, `not a usable JSON Schema: ${fault}`, "correct the schema");
    return { parameters: fault ? undefined : written };
  }
  const path = resourcePath(binding.workspace, written);
  return {
    parameters: readSchemaFile(path, written, (...fault) => binding.report(key, ...fault)),
    files: [path],
    reach: resourceReach(binding.place(key), binding.workspace, written),
  };
}

function checkServer(binding: Binding, name: string, server: McpServerConfig): void {
  const report = (key: string, message: string, hint: string) =>
    binding.reportConfig(["mcp_servers", name, key], message, hint);
  const [way, unused] = server.url
    ? ["url", ["args", "env"]] as const
    : ["command", ["headers"]] as const;
  for (const key of unused.filter((key) => Object.keys(server[key]).length)) {
    report(key, `"${key}" has no effect on a server that has a "${way}"`, "remove it");
  }
  if (server.url && server.sandbox) {
    report("sandbox", '"sandbox" has no effect on a server that has a "url"', "remove it");
  }
  for (const key of server.sandbox ? [] : sandboxKeysIn(server)) {
    report(key, `"${key}" has no effect outside the sandbox`, "add sandbox = true, or remove it");
  }
  for (const header of Object.keys(server.headers)) {
    if (/^[\w!#$%&'*+.^`|~-]+$/.test(header)) continue;
    report("headers", `"${header}" is not a header's name`, 'write it like "X-Api-Key"');
  }
}

/** The files of the checkout that a command line names, such as the server's script. */
function namedFiles(workspace: Workspace, { command, args }: McpServerConfig): string[] {
  return [command ?? "", ...args]
    .map((word) => resourcePath(workspace, word.replace(/^--?[\w-]+=/, "")))
    .filter((path) => {
      try {
        return isInside(workspace.resourceRoot, path) && statIfPresent(path)?.isFile;
      } catch {
        // Most arguments are no paths at all, and some are too long to be one.
        return false;
      }
    });
}

const CODE = /\.([cm]?[jt]sx?|py|rb|pl|php|lua|go|java|(ba|z)?sh|ps1)$/i;

/** The named files that are code. The others may be data, which the server itself changes. */
function scriptsOf(workspace: Workspace, server: McpServerConfig): Record<string, string> {
  const argv = [server.command ?? "", ...server.args];
  const main = argv[scriptIndex(workspace, argv) ?? -1];
  const others = namedFiles(workspace, server).filter((path) => CODE.test(path));
  const paths = [...main ? [resourcePath(workspace, main)] : [], ...others];
  const nameOf = (path: string) =>
    isInside(workspace.resourceRoot, path) ? portablePath(workspace.resourceRoot, path) : main!;
  return Object.fromEntries(paths.map((path) => [nameOf(path), path]));
}

function grantsOf({ serverName, server, program }: McpSettings): Grant[] {
  const subject = `the MCP server ${serverName}`;
  const grants = (kind: Grant["kind"], targets: readonly string[], why: string) =>
    targets.map((target) => ({ kind, target, why }));
  return [
    ...program
      ? [
        ...grants("run", [program], `starts ${subject}`),
        ...grants("env", INHERITED_ENV, `inherited by ${subject}`),
      ]
      : grants("net", [netTarget(server.url!)], `calls ${subject}`),
    ...grants("env", secretNames(server), `a secret of ${subject}`),
  ];
}

/** How to reach a configured server. */
export function serverSettings(workspace: Workspace, serverName: string): McpSettings {
  const server = workspace.config.mcp_servers[serverName]!;
  const { command } = server;
  const isPath = command && /[\\/]/.test(command);
  return {
    serverName,
    server,
    program: isPath ? resolve(workspace.resourceRoot, command) : command,
  };
}

/** What a server's start and each call need. Whatever it says of itself, ctx cannot know what they do. */
export function capabilitiesOf({ command }: McpServerConfig): Capability[] {
  return [command ? "process_execute" : "network", "external_side_effect"];
}

function define(binding: Binding, serverName: string, toolName: string): Definition {
  const { workspace } = binding;
  const settings: McpToolSettings = { ...serverSettings(workspace, serverName), toolName };
  const { server } = settings;
  checkServer(binding, serverName, server);
  const { command, args, env, url = "", headers } = server;
  const box = command && server.sandbox ? sandboxed(binding, server) : undefined;
  const boxKeys = box && Object.fromEntries(
    ["sandbox", ...sandboxKeysIn(server)].map((key) => [key, Reflect.get(server, key)]),
  );
  const launch: JsonObject = command ? { command, args, env, ...boxKeys } : { url, headers };
  const capabilities: Capability[] = box
    ? [...box.capabilities, ...box.contained ? [] : ["external_side_effect" as const]]
    : capabilitiesOf(server);
  const warning = box
    ? box.warning
    : command
    ? `the MCP server ${serverName} is a program that runs with your rights, outside any sandbox`
    : `the MCP server ${serverName} at ${new URL(url).origin} is outside ctx's control`;
  const { parameters, files = [], reach } = pinnedSchema(binding);
  const serverScripts = scriptsOf(workspace, server);
  return {
    description: "",
    parameters,
    capabilities,
    repeatable: false,
    load: async (...at) => (await import("./backend.ts")).mcpBackend(settings, ...at),
    pinned: launch,
    serverScripts,
    // Never `contained`: a server keeps state that no rollback of files would undo.
    sandbox: box?.sandbox,
    supervisorGrants: [...grantsOf(settings), ...box?.supervisorGrants ?? []],
    preparation: {
      name: `runtime.mcp.start.${serverName}`,
      capabilities,
      arguments: launch,
      warning,
      approveEachTime: true,
    },
    warning,
    nonResumable: `it uses the MCP server ${serverName}, whose state the journal does not hold`,
    files: [...files, ...namedFiles(workspace, server), ...Object.values(serverScripts)],
    reach,
    subjects: [`mcp_servers.${serverName}`],
  };
}

/** Looks up `<server>.<tool>`. Both may hold dots, so the longest server name that fits wins. */
export function mcpTool(
  rest: string,
  config: Config,
): Implementation | { message: string; hint: string } {
  const servers = Object.keys(config.mcp_servers);
  const [serverName] = servers.filter((name) => `${rest}.`.startsWith(`${name}.`))
    .sort((a, b) => b.length - a.length);
  if (serverName === undefined) {
    const [typed = ""] = rest.split(".");
    return {
      message: `unknown MCP server "${typed}"`,
      hint: `add [mcp_servers.${typed}] to the config; ${suggest(typed, servers, "Servers")}`,
    };
  }
  const toolName = rest.slice(serverName.length + 1);
  if (!toolName || toolName.includes("*")) {
    return {
      message: `"mcp.${rest}" does not name one tool`,
      hint: `list each tool that the agent may use, as mcp.${serverName}.TOOL`,
    };
  }
  return {
    id: `mcp.${rest}`,
    version: "1",
    trust: "mcp_external",
    define: (binding) => define(binding, serverName, toolName),
  };
}
