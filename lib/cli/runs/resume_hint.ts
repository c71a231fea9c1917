import type { RunRecord } from "../../core/record.ts";
import { restartsServers } from "../../host/plans.ts";
import type { Invocation } from "../invocation.ts";

/** The line that tells how to go on with a stopped run. */
export function resumeHint(call: Invocation, { id, agent, pending }: RunRecord): string {
  const opening = pending.length ? "Then go on" : "Go on";
  const command = `${call.ctx} agent resume ${id}`;
  return restartsServers(call, agent)
    ? `${opening}, if its MCP servers keep no state, with: ${command} --restart-mcp`
    : `${opening} with: ${command}`;
}
