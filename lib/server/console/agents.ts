import type { Problem } from "../../base/errors.ts";
import type { Locations } from "../../config/locations.ts";
import { loadWorkspace } from "../../config/workspace.ts";
import { describePlan } from "../../resolve/describe.ts";
import { modelGrants, refreshGrants } from "../../resolve/plan_grants.ts";
import type { Extensions } from "../../host/extensions.ts";
import { resolverOf } from "../../host/plans.ts";
import { tidy } from "../../resolve/resolver.ts";
import type { AgentSheet } from "./shapes.ts";

/** Every agent, resolved from its files as they are now. */
export function agentSheets(locations: Locations, extensions: Extensions): AgentSheet[] {
  const workspace = loadWorkspace(locations);
  const resolver = resolverOf({ workspace, extensions });
  return [...resolver.agents.keys()].map((name) => {
    const problems: Problem[] = [];
    const plan = resolver.plan(name, problems);
    if (!plan || problems.length) return { name, plan: null, grants: [], problems: tidy(problems) };
    const grants = [...modelGrants(plan), ...refreshGrants(workspace, plan)];
    return { name, plan: describePlan(plan), grants, problems };
  });
}
