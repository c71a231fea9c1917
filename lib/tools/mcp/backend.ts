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
  let session: McpSession;
  let listed: ListedTool;
  const unusable = () => `the MCP server's tool cannot be used: ${listed.flaw}`;
  return {
    async prepare({ signal }) {
      const { McpSession } = await import("./session.ts");
      const launch = await serverLauncher(tool, site);
      session = shared.get(
        `mcp:${settings.serverName}`,
        () => new McpSession(settings, workspace, redact, launch),
      );
      listed = find(await session.list(signal), settings);
      if (!listed.flaw) return { description: listed.description, parameters: listed.parameters };
      // A schema that fits the binding, so that the run goes on with its other tools.
      const properties = Object.fromEntries(Object.keys(tool.fixed).map((name) => [name, {}]));
      return {
        description: unusable(),
        parameters: tool.parameters ?? { type: "object", properties },
      };
    },
    async call(args, { signal, runId, callId }) {
      if (listed.flaw) throw new CtxError("tool_error", unusable());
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
