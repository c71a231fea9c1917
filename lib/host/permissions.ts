// What an agent may do, and the Deno flags that its runs through the command line need.
import { resolve } from "node:path";
import { isBundled } from "../base/bundle.ts";
import { requireEnv } from "../base/env.ts";
import type { Problem } from "../base/errors.ts";
import { NETWORK_VARIABLES } from "../base/network.ts";
import { realPathIfVisible } from "../base/paths.ts";
import { OPERATOR_VARIABLES } from "../config/operator.ts";
import type { Workspace } from "../config/workspace.ts";
import { type AgentView, describePlan } from "../resolve/describe.ts";
import { describePermissions, type Permissions } from "../resolve/permissions.ts";
import type { Plan } from "../resolve/plan.ts";
import { processGrants } from "../resolve/process_grants.ts";
import { tidy } from "../resolve/resolver.ts";
import type { Grant } from "../sandbox/grants.ts";
import { scopedFlags } from "../sandbox/scoped_flags.ts";
import type { Host } from "./host.ts";
import { planOf, resolverOf } from "./plans.ts";

/** What the command line itself reads. */
function commandGrants(): Grant[] {
  return [
    { kind: "env", target: "CTX_TRUST", why: "consent for one command" },
    ...OPERATOR_VARIABLES.map((target): Grant => ({ kind: "env", target, why: "who approved" })),
    ...Object.entries(NETWORK_VARIABLES).map(([target, why]): Grant => ({
      kind: "env",
      target,
      why,
    })),
  ];
}

/** The bundle's folder, from which Deno loads Workers. A binary has them inside. */
export function bundleGrants(): Grant[] {
  if (Deno.build.standalone || !import.meta.dirname) return [];
  const folder = resolve(import.meta.dirname, isBundled(import.meta.url) ? "." : "..");
  return [...new Set([folder, realPathIfVisible(folder)])]
    .map((target) => ({ kind: "read", target, why: "ctx's own code" }));
}

/** The narrowest flags under which `plan` runs, with `more` allowed besides. */
export function agentFlags(workspace: Workspace, plan: Plan, more: Grant[] = []): string[] {
  requireEnv(workspace.locations.hidden ?? []);
  return scopedFlags([...processGrants(workspace, plan), ...commandGrants(), ...more]);
}

function permissionsOfPlan(workspace: Workspace, plan: Plan): Permissions {
  return describePermissions(workspace, plan, [...commandGrants(), ...bundleGrants()]);
}

export function permissionsOf(host: Host, agent: string, model?: string): Permissions {
  return permissionsOfPlan(host.workspace, planOf(host, agent, model));
}

/** An agent's resolved plan, or why it has none. */
export interface AgentSheet {
  name: string;
  plan: AgentView | null;
  permissions: Permissions | null;
  problems: Problem[];
}

/** Every agent, resolved from its files as they are now. */
export function agentSheets(host: Host): AgentSheet[] {
  const resolver = resolverOf(host);
  return [...resolver.agents.keys()].map((name) => {
    const problems: Problem[] = [];
    const plan = resolver.plan(name, problems);
    if (!plan || problems.length) {
      return { name, plan: null, permissions: null, problems: tidy(problems) };
    }
    const permissions = permissionsOfPlan(host.workspace, plan);
    return { name, plan: describePlan(plan), permissions, problems };
  });
}
