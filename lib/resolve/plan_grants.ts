import { dirname } from "node:path";
import { scopeGrants } from "../tools/harness/spec.ts";
import { modelEndpoint } from "../config/providers.ts";
import type { Workspace } from "../config/workspace.ts";
import { type Grant, netTarget } from "../sandbox/grants.ts";
import { allTools, type Plan } from "./plan.ts";
import { sourceGrants } from "./source_grants.ts";

/** The filesystem sources that the plan's tools read, as `filesystem:NAME`. */
export function sourcesToRefresh(plan: Plan): string[] {
  const sources = allTools(plan).flatMap((tool) => tool.sources ?? []);
  return [...new Set(sources)].filter((source) => source.startsWith("filesystem:"));
}

/** What the supervisor needs to call the plan's models. */
export function modelGrants(plan: Plan): Grant[] {
  const models = new Map([...plan.agents.values()].map(({ model }) => [model.alias, model]));
  return [...models.values()].flatMap((model) => {
    const { url, keyEnv } = modelEndpoint(model) ?? {};
    const name = `the model "${model.alias}"`;
    const grants: Grant[] = [];
    if (url) grants.push({ kind: "net", target: netTarget(url), why: `calls ${name}` });
    if (keyEnv) grants.push({ kind: "env", target: keyEnv, why: `the key of ${name}` });
    if (model.script) {
      grants.push({ kind: "read", target: model.script, why: `the script of ${name}` });
    }
    return grants;
  });
}

/** What the supervisor needs to give a run fresh context: the index, and the harness's entries. */
export function refreshGrants(workspace: Workspace, plan: Plan): Grant[] {
  return [...indexGrants(workspace, plan), ...harnessGrants(workspace, plan)];
}

function indexGrants(workspace: Workspace, plan: Plan): Grant[] {
  const sources = sourcesToRefresh(plan);
  if (sources.length === 0) return [];
  return [
    ...sourceGrants(workspace, sources),
    { kind: "write", target: dirname(workspace.indexPath), why: "refreshes the index" },
  ];
}

/** What the supervisor needs to put harness entries into the agents' prompts. */
export function harnessGrants(workspace: Workspace, plan: Plan): Grant[] {
  const scopes = new Set([...plan.agents.values()].flatMap((agent) => agent.harnessScopes));
  return scopeGrants(workspace, [...scopes], ["read"]);
}
