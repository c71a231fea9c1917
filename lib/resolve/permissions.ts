// All that an agent and its children may do, for `ctx agent permissions` and the console.
import type { Workspace } from "../config/workspace.ts";
import { type Authority, intersect, verdictOn } from "../core/authority.ts";
import type { Grant } from "../sandbox/grants.ts";
import { capabilitiesOf, describePlan, describeTool } from "./describe.ts";
import { modelWaysOut } from "./outside.ts";
import type { Plan } from "./plan.ts";
import { runGrants } from "./process_grants.ts";

/** The tools of the root's descendants. An agent between the two may narrow a verdict further. */
function descendantTools(plan: Plan, limit: Authority) {
  return [...plan.agents.values()].filter((agent) => agent !== plan.root).flatMap((agent) =>
    agent.tools.map((tool) => ({
      agent: agent.name,
      ...describeTool(tool),
      verdict: verdictOn(intersect(limit, agent.authority), capabilitiesOf(tool)),
    }))
  );
}

/** `ownGrants` are those that the program which runs the plan needs for itself. */
export function describePermissions(workspace: Workspace, plan: Plan, ownGrants: Grant[]) {
  const { name, authority, tools, delegation, reach } = describePlan(plan);
  const delegated = descendantTools(plan, authority);
  return {
    agent: name,
    authority,
    tools,
    delegation,
    delegated_tools: delegated,
    supervisor: [...runGrants(workspace, plan), ...ownGrants],
    outside: [
      ...[...tools, ...delegated].filter(({ verdict }) => verdict !== "denied")
        .flatMap(({ name, outside }) => outside.map((way) => `${name} ${way}`)),
      ...modelWaysOut(plan),
    ],
    reach,
  };
}

export type Permissions = ReturnType<typeof describePermissions>;
