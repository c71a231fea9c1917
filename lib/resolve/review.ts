// Validation: every problem of a workspace, or of one agent, in one pass.
import type { Problem } from "../base/errors.ts";
import { problemAt } from "../config/toml_file.ts";
import type { InspectedWorkspace } from "../config/workspace.ts";
import { type Authority, hostAuthority } from "../core/authority.ts";
import { promptProblems } from "./check_prompt.ts";
import { capabilitiesOf } from "./describe.ts";
import type { AgentPlan, Plan } from "./plan.ts";
import { type Registrations, Resolver, tidy } from "./resolver.ts";

/** What a validation found. A warning is something valid that will not work as it seems to. */
export interface Review {
  valid: boolean;
  agents: string[];
  bindings: string[];
  problems: Problem[];
  warnings: Problem[];
}

/** Tools that an agent's own file permits, but that the host's policy or its parent denies. */
function deniedTools(resolver: Resolver, plan: Plan): Problem[] {
  const check = (agent: AgentPlan, limit: Authority, key: string[], who: string, hint: string) =>
    agent.tools.flatMap((tool) => {
      const lacking = capabilitiesOf(tool).filter((name) => limit[name] === "denied");
      const message = `calls of ${agent.name} to "${tool.name}" will be denied: ${who} ${
        lacking.join(" and ")
      }`;
      return lacking.length
        ? [problemAt(resolver.agents.get(plan.root.name)!.file!, key, message, hint)]
        : [];
    });
  const { root } = plan;
  return [
    ...check(
      root,
      hostAuthority(plan.policy),
      ["agent", "tools"],
      "[policy] denies",
      "only the operator can change that, in the global config",
    ),
    ...root.children.flatMap((name) => plan.agents.get(name) ?? []).flatMap((child) =>
      check(
        child,
        root.authority,
        ["agent", "delegation", "allow"],
        `its parent ${root.name} lacks`,
        "a child never has more than its parent; widen the parent, or accept it",
      )
    ),
  ];
}

/** Checks the config, and either the one `agent`, every binding, or everything. */
export function review(
  { workspace, problems: configProblems, usable }: InspectedWorkspace,
  host: Registrations,
  scope: { agent: string } | "bindings" | "all",
): Review {
  const resolver = new Resolver(workspace, host);
  const agents = scope === "all"
    ? [...resolver.agents.keys()]
    : scope === "bindings"
    ? []
    : [scope.agent];
  const bindings = typeof scope === "string" ? [...resolver.bindings.keys()] : [];
  const problems = [...configProblems];
  const warnings: Problem[] = [];
  if (usable) {
    for (const alias of scope === "all" ? Object.keys(workspace.config.models) : []) {
      resolver.model(alias, problems);
    }
    for (const name of bindings) warnings.push(...resolver.binding(name, problems)?.warnings ?? []);
    for (const name of agents) {
      const plan = resolver.plan(name, problems);
      const sources = plan?.root.promptSources;
      if (sources) {
        problems.push(...promptProblems(workspace, sources, resolver.agents.get(name)!.file!));
      }
      if (plan) {
        warnings.push(
          ...deniedTools(resolver, plan),
          ...plan.root.tools.flatMap((tool) => tool.warnings ?? []),
        );
      }
    }
  } else {
    // With no config to refer to, every reference would be reported as unknown.
    for (const name of bindings) problems.push(...resolver.bindings.get(name)!.problems);
    for (const name of agents) problems.push(...resolver.agents.get(name)?.problems ?? []);
  }
  return {
    valid: problems.length === 0,
    agents,
    bindings,
    problems: tidy(problems),
    warnings: tidy(warnings),
  };
}
