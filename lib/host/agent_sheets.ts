import type { Problem } from "../base/errors.ts";
import { type AgentView, describePlan } from "../resolve/describe.ts";
import { describePermissions, type Permissions } from "../resolve/permissions.ts";
import { tidy } from "../resolve/resolver.ts";
import type { Grant } from "../sandbox/grants.ts";
import type { Host } from "./host.ts";
import { resolverOf } from "./plans.ts";

/** An agent's resolved plan, or why it has none. */
export interface AgentSheet {
  name: string;
  plan: AgentView | null;
  permissions: Permissions | null;
  problems: Problem[];
}

/** Every agent, resolved from its files as they are now. */
export function agentSheets(host: Host, ownGrants: Grant[]): AgentSheet[] {
  const resolver = resolverOf(host);
  return [...resolver.agents.keys()].map((name) => {
    const problems: Problem[] = [];
    const plan = resolver.plan(name, problems);
    if (!plan || problems.length) {
      return { name, plan: null, permissions: null, problems: tidy(problems) };
    }
    const permissions = describePermissions(host.workspace, plan, ownGrants);
    return { name, plan: describePlan(plan), permissions, problems };
  });
}
