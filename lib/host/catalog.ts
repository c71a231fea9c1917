// The workspace's agents and bindings as they are listed and shown.
import { CtxError, type Problem } from "../base/errors.ts";
import { type AgentView, describePlan, describeTool, type ToolView } from "../resolve/describe.ts";
import { orThrow } from "../resolve/resolver.ts";
import type { Host } from "./host.ts";
import { planOf, resolverOf } from "./plans.ts";

/** An agent in short. */
export interface ListedAgent {
  name: string;
  description: string;
  model: string | null;
  tools: string[];
  file: string | undefined;
  valid: boolean;
}

/** Every agent, also those that do not resolve. */
export function listAgents(host: Host): ListedAgent[] {
  const resolver = resolverOf(host);
  return [...resolver.agents.values()].map(({ name, file, value }) => {
    const problems: Problem[] = [];
    resolver.plan(name, problems);
    const { description = "", model = null, tools = [] } = value?.agent ?? {};
    return {
      name,
      description,
      model,
      tools,
      file: file?.shown ?? problems[0]?.file,
      valid: problems.length === 0,
    };
  });
}

export function describeAgent(host: Host, name: string, model?: string): AgentView {
  return describePlan(planOf(host, name, model));
}

/**
 * {@link describeAgent}, with the files and skills that would join the prompt now. Their text is left
 * out, since a static command may not read the secrets that it would have to redact.
 */
export async function describeWithInstructions(host: Host, name: string, model?: string) {
  const plan = planOf(host, name, model);
  const sources = plan.root.promptSources;
  if (!sources) return { ...describePlan(plan), instructions: null };
  const { readInstructions } = await import("../tools/prompt/instructions.ts");
  const { files, skills, warnings } = await readInstructions(host.workspace, sources, String)
    .catch((error) => {
      if (!(error instanceof CtxError)) throw error;
      return { files: [], skills: [], warnings: [`a run cannot start: ${error.message}`] };
    });
  const instructions = {
    files,
    skills: skills.map(({ name, path }) => ({ name, path })),
    warnings,
  };
  return { ...describePlan(plan), instructions };
}

/** Every binding. One that does not resolve has its problems in place of its details. */
export function listBindings(host: Host) {
  const resolver = resolverOf(host);
  return [...resolver.bindings.values()].map(({ name, value }) => {
    const problems: Problem[] = [];
    const tool = resolver.binding(name, problems);
    if (tool && problems.length === 0) return { ...describeTool(tool), valid: true as const };
    return {
      name,
      implementation: value?.tool.implementation ?? null,
      valid: false as const,
      problems,
    };
  });
}

/** One binding, resolved. Throws every problem of its file. */
export function describeBinding(host: Host, name: string): ToolView {
  const resolver = resolverOf(host);
  return describeTool(orThrow((problems) => resolver.binding(name, problems)));
}
