import type { Problem } from "../../base/errors.ts";
import type { Host } from "../../host/host.ts";
import { resolverOf } from "../../host/plans.ts";
import { describePlan } from "../../resolve/describe.ts";
import { describePermissions } from "../../resolve/permissions.ts";
import { tidy } from "../../resolve/resolver.ts";
import type { Grant } from "../../sandbox/grants.ts";
import type { AgentSheet } from "./shapes.ts";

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
