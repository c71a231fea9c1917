// Plans as data for people and scripts: what `show` and `permissions` print. Secrets stay references.
import { fingerprint } from "../base/hash.ts";
import type { Capability } from "../config/capabilities.ts";
import { type Grant, workerPermissions } from "../sandbox/grants.ts";
import { type Authority, hostAuthority, intersect, verdictOn } from "../core/authority.ts";
import { asWritten } from "../tools/prompt/sources.ts";
import { partHashes, planIdentity, toolIdentity } from "./identity.ts";
import { sandboxView, waysOut } from "./outside.ts";
import { type Plan, type ToolPlan, whyNotResumable } from "./plan.ts";

/** Everything that using a tool takes, its preparation included. */
export function capabilitiesOf(tool: ToolPlan): Capability[] {
  return [...new Set([...tool.capabilities, ...tool.preparation?.capabilities ?? []])];
}

export function describeTool(tool: ToolPlan) {
  const { id, version, trust } = tool.implementation;
  const { workerGrants = [], supervisorGrants = [], preparation } = tool;
  return {
    name: tool.name,
    description: tool.description,
    file: tool.file ?? null,
    implementation: id,
    version,
    trust_class: trust,
    capabilities: tool.capabilities,
    conditional_capabilities: tool.conditional ?? [],
    repeatable: tool.repeatable,
    contained: tool.contained ?? false,
    sandbox: sandboxView(tool) ?? null,
    outside: waysOut(tool),
    input_schema: tool.publicParameters ?? null,
    ...trust === "mcp_external" ? { remote_metadata: "unresolved" } : {},
    config: tool.config,
    fixed: tool.fixed,
    restrictions: { ...tool.restrictions, max_output_bytes: tool.maxOutputBytes },
    preparation: preparation
      ? {
        name: preparation.name,
        capabilities: preparation.capabilities,
        arguments: preparation.arguments,
      }
      : null,
    warning: tool.warning ?? null,
    grants: { worker: workerGrants, supervisor: supervisorGrants } as Record<
      "worker" | "supervisor",
      Grant[]
    >,
    worker_permissions: tool.workerGrants ? workerPermissions(workerGrants) : null,
    reach: tool.reach ?? [],
    hash: fingerprint(toolIdentity(tool)),
  };
}

export type ToolView = ReturnType<typeof describeTool>;

/** What the root agent's calls meet on this host. */
function effectiveAuthority(plan: Plan): Authority {
  return intersect(hostAuthority(plan.policy), plan.root.authority);
}

export function describePlan(plan: Plan) {
  const { root } = plan;
  const identity = planIdentity(plan);
  const authority = effectiveAuthority(plan);
  const obstacle = whyNotResumable(plan);
  return {
    name: root.name,
    description: root.description,
    file: root.file,
    model: root.model,
    prompt: root.prompt,
    prompt_sources: root.promptSources ? asWritten(root.promptSources) : null,
    budgets: root.budgets,
    authority,
    tools: root.tools.map((tool) => ({
      ...describeTool(tool),
      verdict: verdictOn(authority, capabilitiesOf(tool)),
    })),
    delegation: root.children,
    output_schema: root.outputSchema ?? null,
    harness_scopes: root.harnessScopes,
    resumable: obstacle === undefined,
    not_resumable_because: obstacle ?? null,
    reach: plan.reach,
    hash: fingerprint(identity),
    hashes: partHashes(identity.agents[root.name]!),
  };
}

export type AgentView = ReturnType<typeof describePlan>;
