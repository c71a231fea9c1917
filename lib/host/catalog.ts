// The workspace's agents and bindings as they are listed and shown.
import type { Problem } from "../base/errors.ts";
import { describeTool, type ToolView } from "../resolve/describe.ts";
import { orThrow } from "../resolve/resolver.ts";
import type { Host } from "./host.ts";
import { resolverOf } from "./plans.ts";

/** Every agent in short, also those that do not resolve. */
export function listAgents(host: Host) {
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
