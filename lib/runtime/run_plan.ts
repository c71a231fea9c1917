// From the resolver's plan to what the core asks of one.
import { own } from "../base/json.ts";
import { type Authority, hostAuthority, intersect } from "../core/authority.ts";
import type { Discovered } from "../core/events.ts";
import { isWildcard, listedAs } from "../core/listed_as.ts";
import type { RunPlan, Standing, Tool } from "../core/plan.ts";
import { reopenTool } from "../resolve/bind_tool.ts";
import type { AgentPlan, Plan, ToolPlan } from "../resolve/plan.ts";
import { operatorName } from "../config/operator.ts";
import { readyTool } from "./ready_tool.ts";
import { isFileEdit, stagedWarning } from "./staging_rules.ts";

/** Compiling a schema is dear, so all the runs of a session share each tool. */
const compiled = new WeakMap<ToolPlan | Discovered, Tool>();
const reopen = reopenTool();

/** An agent's tools, with the run's own for reopening a result. */
export function toolsOf(plan: Plan, agent: string): ToolPlan[] {
  return [...plan.agents.get(agent)!.tools, reopen];
}

/** The planned tool that an agent's call of `name` goes to. */
export function toolNamed(plan: Plan, agent: string, name: string): ToolPlan {
  const tools = toolsOf(plan, agent);
  const entry = listedAs(tools.map((tool) => tool.name), name);
  return tools.find((tool) => tool.name === entry)!;
}

/** The names in `found` that the agent has through `wildcard`, and through no other entry. */
export function membersOf(agent: AgentPlan, wildcard: ToolPlan, found: object): string[] {
  const entries = agent.tools.map(({ name }) => name);
  return Object.keys(found).filter((name) => listedAs(entries, name) === wildcard.name);
}

/** Whether an agent under `above`, and every agent that it can start, can only read, unasked. */
function onlyReads(plan: Plan, name: string, above: Authority, seen = new Set<string>()): boolean {
  if (seen.has(name)) return true;
  const agent = plan.agents.get(name)!;
  const authority = intersect(above, agent.authority);
  const isHarmless = Object.entries(authority).every(([capability, verdict]) =>
    verdict === "denied" ||
    (verdict === "allowed" && (capability === "read_only" || capability === "agent_delegate"))
  );
  const isQuiet = ({ repeatable, preparation, capabilities }: ToolPlan) =>
    !preparation && (repeatable || capabilities.some((needed) => authority[needed] === "denied"));
  return isHarmless && agent.tools.every(isQuiet) &&
    agent.children.every((child) => onlyReads(plan, child, authority, new Set([...seen, name])));
}

function planOf(plan: Plan, agent: AgentPlan, standing: Standing, parent?: RunPlan): RunPlan {
  const ownAuthority = parent ? intersect(parent.own, agent.authority) : agent.authority;
  // What the policy allows still passes through an approval, so that the journal shows who allowed it.
  const authority = intersect(hostAuthority({ deny: plan.policy.deny }), ownAuthority);
  const prepared = agent.tools.filter(({ preparation }) => preparation);
  const entries = agent.tools.map(({ name }) => name);
  const verdicts = new Map<string, boolean>();
  const warned = <T extends { warning?: string }>(tool: ToolPlan, asked: T): T =>
    standing.staged ? { ...asked, warning: stagedWarning(tool, asked.warning) } : asked;
  const toolsGiven: RunPlan["tools"] = (discovered) =>
    new Map(
      toolsOf(plan, agent.name).flatMap((tool) => {
        const all = discovered.get(tool.preparation?.name ?? "") ?? {};
        const names = isWildcard(tool.name) ? membersOf(agent, tool, all) : [tool.name];
        return names.map((name): [string, Tool] => {
          const found = own(all, name);
          const ready = () => readyTool({ ...tool, name }, found);
          return [name, warned(tool, compiled.getOrInsertComputed(found ?? tool, ready))];
        });
      }),
    );
  /** The tools of a run that has discovered none. */
  let known: ReturnType<RunPlan["tools"]> | undefined;
  return {
    parent,
    agent,
    own: ownAuthority,
    authority,
    standing,
    writesOnlyCopy: (name) =>
      standing.staged &&
      agent.tools.some((tool) =>
        tool.name === listedAs(entries, name) && (tool.sandbox || isFileEdit(tool))
      ),
    preparations: [...Map.groupBy(prepared, ({ preparation }) => preparation!.name).values()]
      .map((tools) => ({
        ...warned(tools[0]!, tools[0]!.preparation!),
        tools: tools.map(({ name }) => name),
      })),
    tools: (discovered) =>
      discovered.size ? toolsGiven(discovered) : known ??= toolsGiven(discovered),
    onlyReads: (child) =>
      verdicts.getOrInsertComputed(child, () => onlyReads(plan, child, authority)),
  };
}

/** The plan of a tree's root. `flags` are the names given with `--approve`. */
export function rootPlan(plan: Plan, flags: readonly string[], staged = false): RunPlan {
  return planOf(plan, plan.root, { policy: plan.policy.allow, flags, staged, by: operatorName() });
}

export function childPlan(plan: Plan, parent: RunPlan, agent: string): RunPlan {
  return planOf(plan, plan.agents.get(agent)!, parent.standing, parent);
}
