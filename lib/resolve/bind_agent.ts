import { dirname, resolve } from "node:path";
import type { Problem } from "../base/errors.ts";
import { statIfPresent } from "../base/files.ts";
import { isObject, type JsonObject } from "../base/json.ts";
import { realPathIfVisible } from "../base/paths.ts";
import { suggest } from "../base/suggest.ts";
import { agentInvoke } from "../tools/run/spec.ts";
import { resourceReach } from "../config/reach.ts";
import type { AgentFile } from "../config/resource_schemas.ts";
import { readSchemaFile } from "../config/schema_file.ts";
import { problemAt, type TomlFile } from "../config/toml_file.ts";
import type { Report } from "../config/validate.ts";
import type { Workspace } from "../config/workspace.ts";
import type { ModelSettings } from "../models/model.ts";
import { agentAuthority, type Authority } from "../core/authority.ts";
import { promptSources } from "../tools/prompt/sources.ts";
import { promptReach, promptTools } from "./bind_prompt.ts";
import type { AgentPlan, ToolPlan } from "./plan.ts";

/** What an agent's file can refer to. Lookups add the faults of what they find to `problems`. */
export interface AgentSite {
  workspace: Workspace;
  /** Each agent's description, by name. */
  agents: ReadonlyMap<string, string>;
  model(alias: string, problems: Problem[]): ModelSettings | undefined;
  tool(name: string, file: TomlFile, problems: Problem[]): ToolPlan | undefined;
}

function checkPermissions({ permissions }: AgentFile["agent"], report: Report): void {
  const { mode, allow, require_approval: asked } = permissions;
  if (mode && (allow || asked)) {
    report(
      ["agent", "permissions", "mode"],
      '"mode" cannot stand beside "allow" or "require_approval"',
      "keep the mode, or the two lists",
    );
  }
  for (const name of asked?.filter((name) => allow?.includes(name)) ?? []) {
    report(
      ["agent", "permissions", "require_approval"],
      `"${name}" is in both "allow" and "require_approval"`,
      "keep it in one of them",
    );
  }
}

function checkUsable(tool: ToolPlan, authority: Authority, report: Report): void {
  const needs = new Set([...tool.capabilities, ...tool.preparation?.capabilities ?? []]);
  // A sandboxed tool lists this only to be denied by the operator's [policy], not by the agent.
  if (tool.sandbox) needs.delete("process_execute");
  const lacking = [...needs].filter((name) => authority[name] === "denied");
  if (lacking.length === 0) return;
  const mode = lacking.join() === "workspace_write" ? "workspace-write" : "full";
  report(
    ["agent", "tools"],
    `the tool "${tool.name}" needs ${
      lacking.join(" and ")
    }, which the agent's permissions do not give`,
    `in [agent.permissions], list that under allow or require_approval, or set mode = "${mode}"; or remove the tool`,
  );
}

function checkDelegation(
  { agents }: AgentSite,
  { tools, delegation }: AgentFile["agent"],
  report: Report,
): void {
  const key = ["agent", "delegation", "allow"];
  for (const child of delegation.allow.filter((name) => !agents.has(name))) {
    report(key, `unknown agent "${child}"`, suggest(child, agents.keys(), "Agents"));
  }
  if (delegation.allow.length && !tools.includes("agent.invoke")) {
    report(
      key,
      "the agent names children that it has no tool to reach",
      'add "agent.invoke" to its tools',
    );
  }
  if (!delegation.allow.length && tools.includes("agent.invoke")) {
    report(
      ["agent", "tools"],
      '"agent.invoke" has no agent to invoke',
      'add [agent.delegation] with allow = ["NAME"]',
    );
  }
}

/** Narrows the delegation tool to the named children, and tells the model what each is for. */
function withChildren(tool: ToolPlan, children: string[], agents: AgentSite["agents"]): ToolPlan {
  if (tool.implementation.id !== agentInvoke.id || !isObject(tool.parameters?.properties)) {
    return tool;
  }
  const properties = { ...tool.parameters.properties, agent: { type: "string", enum: children } };
  const parameters: JsonObject = { ...tool.parameters, properties };
  const list = children.map((name) => `\n- ${name}: ${agents.get(name)}`).join("");
  return {
    ...tool,
    parameters,
    publicParameters: parameters,
    description: `${tool.description} Agents:${list}`,
  };
}

/** Resolves one agent's file, with `alias` as its model. Adds its faults to `problems`. */
export function bindAgent(
  site: AgentSite,
  { file, value: { agent, prompt } }: { file: TomlFile; value: AgentFile },
  alias: string,
  problems: Problem[],
): AgentPlan | undefined {
  const { workspace } = site;
  const report: Report = (...fault) => problems.push(problemAt(file, ...fault));
  checkPermissions(agent, report);
  checkDelegation(site, agent, report);
  const authority = agentAuthority(agent.permissions);
  const children = [...new Set(agent.delegation.allow)];

  const tools = agent.tools.flatMap((name, index) => {
    if (agent.tools.indexOf(name) < index) {
      report(["agent", "tools"], `the tool "${name}" is listed twice`, "remove one");
      return [];
    }
    const tool = site.tool(name, file, problems);
    if (tool) checkUsable(tool, authority, report);
    return tool ? [withChildren(tool, children, site.agents)] : [];
  });

  const schemaKey = ["agent", "output", "schema"];
  // A schema is found from the root like every path, or else beside the agent's own file.
  const schemaPlaces = [workspace.resourceRoot, dirname(file.path)]
    .flatMap((folder) => agent.output ? resolve(folder, agent.output.schema) : []);
  const candidates = schemaPlaces.map(realPathIfVisible);
  const schemaPath = candidates.find(statIfPresent) ?? candidates[0];
  const outputSchema = schemaPath
    ? readSchemaFile(schemaPath, agent.output!.schema, (...fault) => report(schemaKey, ...fault))
    : undefined;

  const model = site.model(alias, problems);
  if (!model) {
    const hint = `${
      suggest(alias, Object.keys(workspace.config.models), "Models")
    }; or add [models.${alias}] to the config`;
    report(["agent", "model"], `unknown model "${alias}"`, hint);
    return;
  }
  const place = { subject: `agent ${agent.name}`, file, key: schemaKey };
  const sources = promptSources(workspace, prompt);
  return {
    name: agent.name,
    description: agent.description,
    file: file.shown,
    prompt: prompt.system,
    promptSources: sources,
    model,
    tools: [...tools, ...promptTools(sources)],
    authority,
    budgets: agent.execution,
    children,
    outputSchema,
    harnessScopes: [...new Set(agent.harness.scopes)],
    files: [file.path, ...schemaPath ? [schemaPath] : []],
    schemaPlaces,
    reach: [
      ...resourceReach(place, workspace, schemaPath),
      ...promptReach({ ...place, key: ["prompt", "files"] }, workspace, sources),
    ],
  };
}
