// What the authority lock says of each agent: all that decides what it can do, and nothing else.
// Prompts and descriptions are left out, and so is whatever differs between two checkouts.
import { readBytes } from "../base/files.ts";
import { fingerprint, textFileHash } from "../base/hash.ts";
import { isObject, type JsonObject } from "../base/json.ts";
import { isInside, portablePath, realPathIfVisible } from "../base/paths.ts";
import { looksBinary } from "../base/text.ts";
import { CAPABILITIES } from "../config/capabilities.ts";
import { dataPath, resourcePath, type Workspace } from "../config/workspace.ts";
import type { Verdict } from "../core/authority.ts";
import { SKILL } from "../core/plan.ts";
import { namedPlaces, type PromptSources } from "../tools/prompt/sources.ts";
import { capabilitiesOf } from "./describe.ts";
import { constraints } from "./identity.ts";
import { sandboxView, waysOut } from "./outside.ts";
import type { ToolPlan } from "./plan.ts";
import { type Repository, tableAt } from "./repository.ts";

const MAX_SCRIPT_BYTES = 64 * 1024 * 1024;
const OUTSIDE = "(outside the workspace)";
const ELSEWHERE = "outside the repository";

const MODEL_KEYS = ["provider", "model", "base_url", "api_key_env", "script", "price"];
const EMBEDDING_KEYS = ["provider", "url", "api_key_env"];
const SHARED_TABLES = ["db", "embedding", "models", "connectors", "mcp_servers", "lua_tools"];

type Facts = Record<string, unknown>;

function pick(table: JsonObject | undefined, keys: readonly string[]): Facts {
  return Object.fromEntries(keys.map((key) => [key, table?.[key]]));
}

/** `facts` less its empty lists and tables. Deeper ones stay: a fixed `[]` is a value. */
function present(facts: Facts): Facts {
  const isEmpty = (value: unknown) => /^(\[\]|\{\})$/.test(JSON.stringify(value) ?? "[]");
  return Object.fromEntries(Object.entries(facts).filter(([, value]) => !isEmpty(value)));
}

function byName<T>(names: Iterable<string>, describe: (name: string) => T): Record<string, T> {
  return Object.fromEntries([...new Set(names)].sort().map((name) => [name, describe(name)]));
}

/** Where a real path is, so that replacing a folder with a symlink shows. */
function place(root: string, path: string): string {
  return isInside(root, path) ? portablePath(root, path).normalize() : OUTSIDE;
}

/** A built program is absent in one checkout and differs in the next, so only text is hashed. */
function textHash(path: string): string {
  try {
    const bytes = readBytes(path, MAX_SCRIPT_BYTES);
    if (!looksBinary(bytes)) return `sha256:${textFileHash(bytes)}`;
  } catch (error) {
    if (error instanceof Deno.errors.NotCapable) throw error;
  }
  return "not hashed: binary or absent";
}

function fileHashes({ resourceRoot }: Workspace, paths: readonly string[]): Facts {
  const own = paths.filter((path) => isInside(resourceRoot, path)).sort();
  return Object.fromEntries(own.map((path) => [place(resourceRoot, path), textHash(path)]));
}

function scriptHashes(workspace: Workspace, table: JsonObject | undefined): Facts {
  const paths = [table?.path, table?.input_schema].filter((path) => typeof path === "string");
  return fileHashes(workspace, paths.map((path) => resourcePath(workspace, path)));
}

function scopeOf(workspace: Workspace, { scope }: ToolPlan): string[] | undefined {
  const { root, allowed } = scope ?? {};
  if (root === undefined) return;
  return allowed?.map(({ base, glob }) =>
    place(workspace.root, !glob && isInside(base, root) ? root : base) + (glob ? `/${glob}` : "")
  ).sort();
}

function toolFacts(workspace: Workspace, tool: ToolPlan): Facts {
  const { id, trust, version } = tool.implementation;
  // A built-in's schema changes with ctx, not with the project; a command's is in its config.
  const schema = trust === "builtin" ? undefined : tool.publicParameters;
  const { sha256: _inFiles, ...start } = tool.preparation?.arguments ?? {};
  return {
    implementation: id,
    version: trust === "compiled" ? version : undefined,
    needs: capabilitiesOf(tool).sort(),
    may_need: tool.conditional?.flatMap(({ capabilities }) => capabilities).sort(),
    outside: waysOut(tool),
    sandbox: sandboxView(tool),
    paths: scopeOf(workspace, tool),
    sources: tool.sources?.toSorted(),
    arguments: schema && Object.keys(tableAt(schema, "properties") ?? {}).sort(),
    schema_hash: schema && fingerprint(constraints(schema)),
    config: tool.config,
    fixed: tool.fixed,
    restrictions: { ...tool.restrictions, max_output_bytes: tool.maxOutputBytes },
    start: present(start),
    files: fileHashes(workspace, tool.files ?? []),
  };
}

/** A tool that could not be bound needs something of the operator's; its binding is all we know. */
function namedToolFacts({ resolver }: Repository, name: string, tool?: ToolPlan): Facts {
  if (tool) return present(toolFacts(resolver.workspace, tool));
  const { data } = resolver.bindings.get(name)?.file ?? {};
  return {
    defined: ELSEWHERE,
    implementation: data && tableAt(data, "tool")?.implementation,
    ...pick(data, ["config", "fixed", "restrictions"]),
  };
}

function sourceFacts({ written, resolver: { workspace } }: Repository, source: string): Facts {
  const [, type = "", name = ""] = /^(\w+):(.*)$/s.exec(source) ?? [];
  const table = tableAt(written, "connectors", type, name);
  const root = String(table?.root ?? ".");
  const real = type === "filesystem" ? place(workspace.root, dataPath(workspace, root)) : root;
  return {
    ...table,
    ...type === "filesystem" && { root, resolves_to: real === root ? undefined : real },
    ...type === "script" && { files: scriptHashes(workspace, table) },
  };
}

/** What the operator's tools and agents can pick up from the repository: any table or binding. */
function sharedFacts(repository: Repository): Facts {
  const { written, resolver } = repository;
  const scripts = [tableAt(written, "lua_tools"), tableAt(written, "connectors", "script")]
    .flatMap((tables) => Object.values(tables ?? {}).filter(isObject));
  return {
    ...pick(written, SHARED_TABLES),
    files: Object.assign({}, ...scripts.map((table) => scriptHashes(resolver.workspace, table))),
    tools: byName(
      resolver.bindings.keys(),
      (name) => namedToolFacts(repository, name, resolver.binding(name, [])),
    ),
  };
}

/** Where the prompt's text comes from. The text itself is prose, and is left out. */
function promptReads(sources: PromptSources): string[] {
  const { root } = sources;
  return namedPlaces(sources).map((path) => {
    const [spelled, real] = [place(root, path), place(root, realPathIfVisible(path))];
    return real === spelled ? real : `${spelled} -> ${real}`;
  }).sort();
}

function agentFacts(repository: Repository, name: string): { facts: Facts; open: boolean } {
  const { written, resolver } = repository;
  const { workspace } = resolver;
  const { authority, children, harnessScopes, budgets, model: { alias }, tools, promptSources } =
    resolver
      .agent(name, [])!;
  const listed = resolver.agents.get(name)!.value!.agent.tools;
  const having = (verdict: Verdict) => CAPABILITIES.filter((name) => authority[name] === verdict);
  const uses = (subject: string) => tools.some((tool) => tool.subjects?.includes(subject));
  const model = tableAt(written, "models", alias);
  const facts = {
    allow: having("allowed"),
    require_approval: having("approval"),
    children: children.toSorted(),
    harness_scopes: harnessScopes.toSorted(),
    prompt_reads: promptSources && promptReads(promptSources),
    budgets,
    model: { alias, ...model ? pick(model, MODEL_KEYS) : { defined: ELSEWHERE } },
    index: uses("db") ? place(workspace.root, workspace.indexPath) : undefined,
    embedding: uses("embedding") ? pick(tableAt(written, "embedding"), EMBEDDING_KEYS) : undefined,
    tools: byName(
      listed,
      (name) => namedToolFacts(repository, name, tools.find((tool) => tool.name === name)),
    ),
    sources: byName(
      tools.flatMap((tool) => tool.sources ?? []),
      (source) => sourceFacts(repository, source),
    ),
  };
  const open = tools.filter(({ name }) => name !== SKILL).length < listed.length ||
    children.some((name) => !resolver.agents.has(name));
  return { facts: present(facts), open };
}

/** The lock's content. `shared` is there only when an agent depends on the operator's files. */
export function lockFacts(repository: Repository): JsonObject {
  const agents = Object.entries(
    byName(repository.resolver.agents.keys(), (name) => agentFacts(repository, name)),
  );
  const open = repository.partial || agents.some(([, { open }]) => open);
  return JSON.parse(JSON.stringify({
    agents: Object.fromEntries(agents.map(([name, { facts }]) => [name, facts])),
    shared: open ? present(sharedFacts(repository)) : undefined,
  }));
}
