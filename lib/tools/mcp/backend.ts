import { CtxError } from "../../base/errors.ts";
import { suggest } from "../../base/suggest.ts";
import { oneLine } from "../../base/text.ts";
import type { BoundTool } from "../implementation.ts";
import type { McpToolSettings } from "./spec.ts";
import { runsDir } from "../../config/state_dir.ts";
import { whileServing } from "../../sandbox/running.ts";
import type { Backend, BackendSite } from "../backend.ts";
import { resultParts } from "./content.ts";
import { requireSandbox, serverLauncher } from "../programs/launcher.ts";
import type { ListedTool, Listing } from "./listing.ts";
import type { McpSession } from "./session.ts";

/** The names that a wildcard takes from a server. They go into approvals and the journal. */
const PLAIN_NAME = /^[\w./-]{1,128}$/;

const unusable = (flaw: string) => `the MCP server's tool cannot be used: ${flaw}`;

/** A name that a whole list lacks is a fault of the agent, and not of the server. */
function find(
  { tools, gap }: Listing,
  { serverName, toolName: name }: McpToolSettings,
): ListedTool {
  const tool = tools.get(name);
  if (tool || gap) return tool ?? { name, parameters: {}, flaw: gap };
  throw new CtxError("preparation_failed", `the MCP server ${serverName} has no tool "${name}"`, {
    hint: oneLine(suggest(name, tools.keys(), "Tools"), 2000),
  });
}

/** A tool of an MCP server. The SDK loads, and the server starts, only once that was approved. */
export async function mcpBackend(
  settings: McpToolSettings,
  tool: BoundTool,
  site: BackendSite,
): Promise<Backend> {
  const { workspace, shared, redact } = site;
  if (tool.sandbox) await requireSandbox(site);
  const prefix = `mcp.${settings.serverName}.`;
  let session: McpSession;
  let listing: Listing;

  async function start(signal: AbortSignal): Promise<void> {
    const { McpSession } = await import("./session.ts");
    const launch = await serverLauncher(tool, site);
    session = shared.get(
      `mcp:${settings.serverName}`,
      () => new McpSession(settings, workspace, redact, launch),
    );
    listing = await session.list(signal);
  }

  return {
    async prepare({ signal }) {
      await start(signal);
      const { flaw, description, parameters } = find(listing, settings);
      if (!flaw) return { description, parameters };
      // A schema that fits the binding, so that the run goes on with its other tools.
      const properties = Object.fromEntries(Object.keys(tool.fixed).map((name) => [name, {}]));
      return {
        description: unusable(flaw),
        parameters: tool.parameters ?? { type: "object", properties },
      };
    },
    async prepareAll({ signal }) {
      await start(signal);
      return Object.fromEntries(
        listing.tools.values()
          .filter(({ name, flaw }) => !flaw && PLAIN_NAME.test(name) && redact(name) === name)
          .map(({ name, description, parameters }) => [prefix + name, { description, parameters }]),
      );
    },
    async call(args, { signal, runId, callId, tool: called }) {
      const toolName = settings.toolName === "*" ? called.slice(prefix.length) : settings.toolName;
      const listed = find(listing, { ...settings, toolName });
      if (listed.flaw) throw new CtxError("tool_error", unusable(listed.flaw));
      const key = { folder: runsDir(workspace)!, runId, callId };
      const result = await whileServing(
        key,
        session.family,
        signal,
        () => session.call(listed, args, signal),
      );
      const content = resultParts(result);
      if (!result.isError) return { content };
      const said = content.filter((part) => typeof part === "string");
      throw new CtxError("tool_error", said.join("\n"));
    },
  };
}
