import { InputError, type Problem, ValidationError } from "../base/errors.ts";
import { own } from "../base/json.ts";
import { suggest } from "../base/suggest.ts";
import type { CompiledTool } from "../tools/compiled/spec.ts";
import { DIRECT_TOOLS, findImplementation, isReservedName } from "../tools/mod.ts";
import { promptSources } from "../tools/prompt/sources.ts";
import type { Policy } from "../config/capabilities.ts";
import { configReach } from "../config/key_reach.ts";
import type { Reach } from "../config/reach.ts";
import {
  type AgentFile,
  agentSchema,
  type BindingFile,
  bindingSchema,
} from "../config/resource_schemas.ts";
import { loadResources, type Resource } from "../config/resources.ts";
import { problemAt, type TomlFile } from "../config/toml_file.ts";
import type { Workspace } from "../config/workspace.ts";
import { bindAgent } from "./bind_agent.ts";
import { bindModel } from "./bind_model.ts";
import { type BindingSite, bindTool } from "./bind_tool.ts";
import { checkTree } from "./check_tree.ts";
import { type AgentPlan, allTools, type Plan, type ToolPlan } from "./plan.ts";

/** What the resolver has to know of the host program's registrations. */
export interface Registrations {
  tools?: readonly CompiledTool[];
  providers?: Readonly<Record<string, unknown>>;
  connectors?: Readonly<Record<string, unknown>>;
  /** The host's own policy, which applies beside the operator's `[policy]`. */
  policy?: Policy;
}

/** `problems` in order of file and line, each once. */
export function tidy(problems: readonly Problem[]): Problem[] {
  const unique = new Map(problems.map((problem) => [JSON.stringify(problem), problem]));
  return [...unique.values()].sort((a, b) =>
    a.file === b.file ? a.line - b.line : a.file < b.file ? -1 : 1
  );
}

/** Gives what `resolve` finds, or throws every problem that it met on the way. */
export function orThrow<T>(resolve: (problems: Problem[]) => T | undefined): T {
  const problems: Problem[] = [];
  const value = resolve(problems);
  if (problems.length || value === undefined) throw new ValidationError(tidy(problems));
  return value;
}

/**
 * Resource files in, plans out. It reads those files and does nothing else. Each method adds the
 * faults of what it touches to `problems`, so one broken file stops only those that use it.
 */
export class Resolver {
  readonly agents: ReadonlyMap<string, Resource<AgentFile>>;
  readonly bindings: ReadonlyMap<string, Resource<BindingFile>>;
  readonly policy: Required<Policy>;
  readonly #site: BindingSite;
  readonly #host: Registrations;

  constructor(readonly workspace: Workspace, host: Registrations = {}) {
    this.#host = host;
    this.agents = loadResources(workspace, "agent", agentSchema);
    this.bindings = loadResources(workspace, "tool", bindingSchema);
    const { allow, deny } = workspace.config.policy;
    this.policy = {
      allow: [...allow, ...host.policy?.allow ?? []],
      deny: [...deny, ...host.policy?.deny ?? []],
    };
    this.#site = {
      workspace,
      policy: this.policy,
      hostSources: Object.keys(host.connectors ?? {}).map((name) => `custom:${name}`),
    };
  }

  /** The tool that a binding file defines. */
  binding(name: string, problems: Problem[]): ToolPlan | undefined {
    const { file, value, problems: found } = lookUp(this.bindings, name, "binding");
    problems.push(...found);
    if (!file || !value) return;
    if (isReservedName(name)) {
      problems.push(
        problemAt(
          file,
          ["tool", "name"],
          `the name "${name}" is reserved`,
          'choose your own, such as "project.search"',
        ),
      );
    }
    const implementation = this.#find(value.tool.implementation);
    if ("define" in implementation) {
      return bindTool(this.#site, implementation, { name, file, value }, problems);
    }
    problems.push(
      problemAt(file, ["tool", "implementation"], implementation.message, implementation.hint),
    );
  }

  /** The settings of a model alias. */
  model(alias: string, problems: Problem[]) {
    return bindModel(this.workspace, Object.keys(this.#host.providers ?? {}), alias, problems);
  }

  /** One agent, without its children. `swap` can give it another model alias. */
  agent(name: string, problems: Problem[], swap = (alias: string) => alias): AgentPlan | undefined {
    const { file, value, problems: found } = lookUp(this.agents, name, "agent");
    problems.push(...found);
    if (!file || !value) return;
    const site = {
      workspace: this.workspace,
      agents: new Map(
        [...this.agents].map(([name, { value }]) => [name, value?.agent.description ?? ""]),
      ),
      model: this.model.bind(this),
      tool: this.#tool.bind(this),
    };
    return bindAgent(site, { file, value }, swap(value.agent.model), problems);
  }

  /** An agent and all that it can reach. `model` replaces its alias wherever the tree uses that. */
  plan(name: string, problems: Problem[], model?: string): Plan | undefined {
    const { models } = this.workspace.config;
    if (model !== undefined && !own(models, model)) {
      throw new InputError("not_found", `unknown model "${model}"`, {
        hint: suggest(model, Object.keys(models), "Models"),
      });
    }
    const declared = this.agents.get(name)?.value?.agent.model;
    const swap = (alias: string) => alias === declared ? model ?? alias : alias;
    const agents = new Map<string, AgentPlan>();
    const queue = new Set([name]);
    for (const next of queue) {
      const agent = this.agent(next, problems, swap);
      if (agent) agents.set(next, agent);
      for (const child of agent?.children ?? []) if (this.agents.has(child)) queue.add(child);
    }
    const root = agents.get(name);
    if (!root) return;
    for (const agent of agents.values()) {
      const { file } = this.agents.get(agent.name)!;
      checkTree(agent, agents, (...fault) => problems.push(problemAt(file!, ...fault)));
    }
    return {
      workspaceId: this.workspace.id,
      root,
      agents,
      policy: this.policy,
      steering: [...this.agents.values()].flatMap(({ value }) =>
        value && promptSources(this.workspace, value.prompt) || []
      ),
      reach: this.#reach(agents),
    };
  }

  /** All the reach of the config, the bindings and the agents. */
  allReach(): Reach[] {
    return [
      ...configReach(this.workspace),
      ...[...this.bindings.keys()].flatMap((name) => this.binding(name, [])?.reach ?? []),
      ...[...this.agents.keys()].flatMap((name) => this.agent(name, [])?.reach ?? []),
    ];
  }

  #find(id: string) {
    return findImplementation(id, this.workspace.config, this.#host.tools ?? []);
  }

  /** A tool that the agent in `file` lists. */
  #tool(name: string, file: TomlFile, problems: Problem[]): ToolPlan | undefined {
    if (this.bindings.has(name)) return this.binding(name, problems);
    // A file whose name cannot be read may be the one that is meant.
    const unnamed = problemsOfUnnamed(this.bindings);
    if (unnamed.length && !own(DIRECT_TOOLS, name) && !name.startsWith("mcp.")) {
      return void problems.push(...unnamed);
    }
    const found = own(DIRECT_TOOLS, name) ?? (name.startsWith("mcp.") ? this.#find(name) : {
      message: `unknown tool "${name}"`,
      hint: suggest(name, [...this.bindings.keys(), ...Object.keys(DIRECT_TOOLS)], "Tools"),
    });
    if ("define" in found) return bindTool(this.#site, found, { name, file }, problems);
    problems.push(problemAt(file, ["agent", "tools"], found.message, found.hint));
  }

  #reach(agents: ReadonlyMap<string, AgentPlan>): Reach[] {
    const tools = allTools({ agents });
    const subjects = new Set([
      ...[...agents.values()].map(({ model }) => `models.${model.alias}`),
      ...tools.flatMap((tool) => tool.subjects ?? []),
    ]);
    const reach = [
      ...configReach(this.workspace, [...subjects]),
      ...[...agents.values(), ...tools].flatMap((part) => part.reach ?? []),
    ];
    return [...new Map(reach.map((item) => [item.hash, item])).values()];
  }
}

function problemsOfUnnamed(resources: ReadonlyMap<string, Resource<unknown>>): Problem[] {
  return [...resources.values()].flatMap(({ isUnnamed, problems }) => isUnnamed ? problems : []);
}

function lookUp<T>(resources: ReadonlyMap<string, T>, name: string, kind: string): T {
  const found = resources.get(name);
  if (found) return found;
  throw new InputError("not_found", `unknown ${kind} "${name}"`, {
    hint: suggest(name, resources.keys(), "Known"),
  });
}
