import type { Problem } from "../base/errors.ts";
import type { JsonObject } from "../base/json.ts";
import type { BoundTool } from "../tools/implementation.ts";
import type { PromptSources } from "../tools/prompt/sources.ts";
import type { Policy } from "../config/capabilities.ts";
import type { Reach } from "../config/reach.ts";
import type { AgentRules } from "../core/plan.ts";
import type { Authority } from "../core/authority.ts";

/** One tool, fully bound. */
export interface ToolPlan extends BoundTool {
  name: string;
  /** The binding's file; undefined for a tool that is listed directly. */
  file?: string;
  warnings?: Problem[];
  /** `parameters` less the fixed arguments: what the model is told. */
  publicParameters: JsonObject | undefined;
}

/** One agent, fully resolved. */
export interface AgentPlan extends AgentRules {
  description: string;
  promptSources?: PromptSources;
  tools: ToolPlan[];
  /** What its own file asks for. The host and its ancestors narrow that. */
  authority: Authority;
  children: string[];
  harnessScopes: ("local" | "global")[];
  /** Real paths of its own files, which no file tool may change. */
  files: string[];
  /** Where its output schema is looked for, as spelled. */
  schemaPlaces: string[];
  reach: Reach[];
}

/** All that a run of one agent may do. `show` prints it, `run` executes it, `resume` compares it. */
export interface Plan {
  workspaceId: string;
  root: AgentPlan;
  /** The root and every agent that it can reach, by name. */
  agents: ReadonlyMap<string, AgentPlan>;
  policy: Required<Policy>;
  /** What joins the prompt of any agent of the workspace, which no tool may change. */
  steering: PromptSources[];
  /** What needs the operator's consent before the plan can run. */
  reach: Reach[];
}

/** The tools of every agent in the plan. */
export function allTools(plan: Pick<Plan, "agents">): ToolPlan[] {
  return [...plan.agents.values()].flatMap((agent) => agent.tools);
}

/** Why a run of this plan cannot resume, if it cannot. */
export function whyNotResumable(plan: Plan): string | undefined {
  return allTools(plan).find((tool) => tool.nonResumable)?.nonResumable;
}
