// The workspace's agents and bindings, as their files are now.
import { type Plan, whyNotResumable } from "../resolve/plan.ts";
import { orThrow, Resolver } from "../resolve/resolver.ts";
import type { Host } from "./host.ts";

type Resources = Pick<Host, "workspace" | "extensions">;

export function resolverOf({ workspace, extensions }: Resources): Resolver {
  return new Resolver(workspace, extensions);
}

/** An agent's plan, on the alias `model` if one is given. Throws every problem of its files. */
export function planOf(host: Resources, agent: string, model?: string): Plan {
  return orThrow((problems) => resolverOf(host).plan(agent, problems, model));
}

/** Whether a run of `agent` resumes only with `--restart-mcp`. */
export function restartsServers(host: Resources, agent: string): boolean {
  const resolver = resolverOf(host);
  const plan = resolver.agents.has(agent) ? resolver.plan(agent, []) : undefined;
  return plan !== undefined && whyNotResumable(plan) !== undefined;
}
