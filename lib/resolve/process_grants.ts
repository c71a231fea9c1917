// Every Deno grant that a process needs to run one plan, for a fence around the whole of it.
import { basename, dirname, isAbsolute, join, resolve } from "node:path";
import { isObject } from "../base/json.ts";
import { isInside, realPathIfVisible } from "../base/paths.ts";
import { harnessConfig } from "../tools/harness/spec.ts";
import { scopePaths } from "../tools/files/scope.ts";
import { secretVariables } from "../config/configured_secrets.ts";
import { journalServer } from "../config/journal_url.ts";
import { LOCATION_VARIABLES } from "../config/locations.ts";
import { HOSTNAME_FILE, MACHINE_VARIABLES, TRACE_VARIABLES } from "../config/operator.ts";
import { consentFile, loginsDir, runsDir } from "../config/state_dir.ts";
import type { Workspace } from "../config/workspace.ts";
import { outerRules } from "../git/outer_rules.ts";
import { ANY, type Grant, netTarget } from "../sandbox/grants.ts";
import { promptGrants, sourcesOf } from "./bind_prompt.ts";
import { promptLinks, promptPlaces } from "./check_prompt.ts";
import { allTools, type Plan, type ToolPlan } from "./plan.ts";
import { modelGrants, refreshGrants, sourcesToRefresh } from "./plan_grants.ts";
import { sourceFolders } from "./source_grants.ts";

function grants(kind: Grant["kind"], targets: readonly (string | undefined)[], why: string) {
  return [...new Set(targets)].flatMap((target): Grant[] => target ? [{ kind, target, why }] : []);
}

/** Deno checks a path as it is spelled, and ctx uses both that spelling and the real one. */
function spellings(...paths: (string | undefined)[]): string[] {
  return paths.flatMap((path) => path ? [path, realPathIfVisible(path)] : []);
}

/** Where discovery looks on its way up from the working directory. */
function searched({ root, locations }: Workspace): string[] {
  const places = [];
  for (let at = realPathIfVisible(locations.cwd); at !== root && isInside(root, at);) {
    places.push(join(at, ".ctx", "config.toml"), join(at, "config", "ctx.toml"));
    at = dirname(at);
  }
  return places;
}

function configGrants(workspace: Workspace): Grant[] {
  const { configFile, globalDir } = workspace.locations;
  const own = workspace.layers.filter(({ operator }) => configFile || !operator).flatMap(
    (layer) => {
      // With no file of its own, the workspace has been looked for under the older name too.
      const { folder, configFile: file = join(workspace.root, "config", "ctx.toml") } = layer;
      if (basename(folder) !== ".ctx") return [file, join(folder, "agents"), join(folder, "tools")];
      return isInside(folder, file) ? [folder] : [folder, file];
    },
  );
  const global = globalDir && (configFile ? join(globalDir, "config.toml") : globalDir);
  return [
    ...grants("read", [configFile, ...own], "the config, agents and bindings"),
    ...grants("read", configFile ? [] : searched(workspace), "finds the workspace"),
    ...grants("read", [global], "the global config and [policy], even if absent"),
    ...grants("env", LOCATION_VARIABLES, "places the config, the state and the harness"),
    ...grants("env", secretVariables(workspace), "a secret, to redact it"),
  ];
}

function stateGrants(workspace: Workspace): Grant[] {
  if (!workspace.locations.stateDir) return [];
  const runs = spellings(runsDir(workspace));
  const isRemote = Object.values(workspace.config.mcp_servers).some(({ url }) => url);
  const logins = isRemote ? spellings(loginsDir(workspace)) : [];
  return [
    ...grants("read", logins, "logins to MCP servers"),
    ...grants("write", logins, "renews logins to MCP servers"),
    ...grants("read", runs, "the journal"),
    ...grants("write", runs, "the journal"),
    ...grants("read", [consentFile(workspace)], "what `ctx trust` remembers"),
  ];
}

function traceGrants({ config: { trace: { endpoint } } }: Workspace): Grant[] {
  if (!endpoint) return [];
  return [
    ...grants("net", [netTarget(endpoint)], "sends traces"),
    ...grants("env", TRACE_VARIABLES, "says how to send traces"),
  ];
}

function sharedJournalGrants({ locations: { journalUrl } }: Workspace): Grant[] {
  if (!journalUrl) return [];
  const { host, port, files } = journalServer(journalUrl);
  return [
    ...grants("net", [`${host}:${port}`], "the journal"),
    ...grants("read", files.map((file) => resolve(file)), "TLS for the journal"),
    ...grants("env", MACHINE_VARIABLES, "names this machine"),
    ...grants("read", [HOSTNAME_FILE], "names this machine"),
  ];
}

function fileGrants(plan: Plan): Grant[] {
  const paths = [
    ...[...plan.agents.values()].flatMap(({ schemaPlaces }) => schemaPlaces),
    ...allTools(plan).flatMap(({ files }) => files ?? []),
  ];
  return grants("read", spellings(...paths), "a script or schema");
}

/** Git's files that say what it ignores in the folders that are indexed or that a tool reads. */
function ignoreGrants(workspace: Workspace, plan: Plan): Grant[] {
  const sources = sourceFolders(workspace, sourcesToRefresh(plan));
  const scopes = allTools(plan).flatMap(({ scope }) => scope ? scopePaths(scope) : []);
  const scripts = allTools(plan).filter(({ implementation }) =>
    implementation.trust === "lua_privileged"
  )
    .flatMap(({ workerGrants = [] }) => workerGrants.filter(({ kind }) => kind === "read"))
    .map(({ target }) => target);
  const files: string[] = [];
  for (
    const place of new Set([
      ...sources,
      ...scopes,
      ...scripts,
      ...sourcesOf(plan).flatMap(promptPlaces),
    ])
  ) {
    outerRules(workspace, place, (path) => isInside(place, path) || files.push(path));
  }
  return grants("read", files, "what git ignores, even if absent");
}

function textsIn(value: unknown): string[] {
  if (typeof value === "string") return [value];
  return Array.isArray(value) || isObject(value) ? Object.values(value).flatMap(textsIn) : [];
}

/**
 * The symlinks by which the config names what is granted. Out of sight they would not resolve: the
 * plan would differ, and a script behind one would not be kept from the tools that write.
 */
function linkGrants(workspace: Workspace, plan: Plan, held: readonly Grant[]): Grant[] {
  const readable = held.filter(({ kind, target }) => kind === "read" && target !== ANY);
  const written = textsIn([
    workspace.config,
    allTools(plan).map(({ config, restrictions }) => [config, restrictions]),
  ]);
  const links = [...new Set(written)]
    .map((text) => text.replace(/^--?[\w-]+=|[^/]*[*?[{].*$/gs, ""))
    .flatMap((text) => [resolve(workspace.root, text), resolve(workspace.resourceRoot, text)])
    .filter((path) => {
      const real = realPathIfVisible(path);
      return real !== path &&
        readable.some(({ target }) => isInside(target, real) || isInside(real, target));
    });
  return grants("read", links, "a symlink that the config names");
}

/**
 * The folders that a run may have to create, where a symlink lies on the way. Until one exists, its
 * real path is known only from a parent that is out of sight, so the run uses it as spelled.
 */
function folderLinkGrants(workspace: Workspace, held: readonly Grant[]): Grant[] {
  const index = dirname(resolve(workspace.root, workspace.config.db.path));
  const { localDir, globalDir } = harnessConfig(workspace);
  return [index, localDir, ...globalDir ? [globalDir] : []].flatMap((folder) => {
    const real = realPathIfVisible(folder);
    const covering = held.filter(({ kind, target }) =>
      (kind === "read" || kind === "write") && target !== ANY && isInside(target, real)
    );
    return real === folder ? [] : covering.map((grant) => ({ ...grant, target: folder }));
  });
}

/** Two things that Deno refuses while `--allow-run` names its programs. */
function unnamedPrograms(tools: readonly ToolPlan[]): Grant[] {
  const writable = tools.flatMap((tool) => tool.workerGrants ?? [])
    .filter(({ kind }) => kind === "write");
  return tools.flatMap(({ name, supervisorGrants = [], config, preparation }) => {
    const program = supervisorGrants.find(({ kind }) => kind === "run")?.target;
    if (!program) return [];
    const env = preparation?.arguments.env ?? config.env;
    const loader = Object.keys(isObject(env) ? env : {}).find((key) => /^(DY)?LD_/i.test(key));
    if (loader) return grants("run", [ANY], `${name} sets ${loader}`);
    const inReach = isAbsolute(program) &&
      writable.some(({ target }) => spellings(program).some((path) => isInside(target, path)));
    return inReach ? grants("run", [ANY], `the program of ${name} is in a writable folder`) : [];
  });
}

function toolGrants(tools: readonly ToolPlan[]): Grant[] {
  return tools.flatMap((tool) => [...tool.workerGrants ?? [], ...tool.supervisorGrants ?? []]);
}

/** What a run of `plan` needs besides the grants of its tools. */
export function runGrants(workspace: Workspace, plan: Plan): Grant[] {
  const tools = allTools(plan);
  const own = [
    ...modelGrants(plan),
    ...refreshGrants(workspace, plan),
    ...stateGrants(workspace),
    ...sharedJournalGrants(workspace),
    ...configGrants(workspace),
    ...traceGrants(workspace),
    ...fileGrants(plan),
    ...promptGrants(plan),
    ...grants(
      "read",
      sourcesOf(plan).flatMap((it) => promptLinks(workspace, it)),
      "joins the prompt",
    ),
    ...ignoreGrants(workspace, plan),
    ...unnamedPrograms(tools),
  ];
  const held = [...own, ...toolGrants(tools)];
  const all = [...own, ...linkGrants(workspace, plan, held), ...folderLinkGrants(workspace, held)];
  return [...new Map(all.map((grant) => [JSON.stringify(grant), grant])).values()];
}

/** All that a run of `plan` needs, for every agent that it can reach. */
export function processGrants(workspace: Workspace, plan: Plan): Grant[] {
  return [...toolGrants(allTools(plan)), ...runGrants(workspace, plan)];
}
