// For every key that a repository can write: the reach that it has, or why it has none. A key that
// is added to a schema and not here fails to compile. Ask of it: could a stranger's value read,
// send or start something that the operator has not seen?
import { own } from "../base/json.ts";
import { secretNames } from "../base/secrets.ts";
import type { Config, ModelConfig } from "./config_schema.ts";
import { CONNECTOR_TYPES } from "./connector_types.ts";
import { isWritten } from "./load_config.ts";
import {
  embeddingEndpoint,
  isLoopback,
  modelEndpoint,
  OFFLINE_PROVIDERS,
  REMOTE_PROVIDERS,
} from "./providers.ts";
import {
  endpointReach,
  pathReach,
  type Reach,
  reach,
  resourceReach,
  SCRIPT_KEYS,
} from "./reach.ts";
import type { Rule, Verdicts } from "./reach.ts";
import type { AgentFile, BindingFile } from "./resource_schemas.ts";
import { readPaths } from "./sandbox_fields.ts";
import type { Workspace } from "./workspace.ts";

const TUNES = "tunes work that is done anyway";
const WORDS = "is text for a model or a person";
const LABEL = "is a name or a version";
const APPROVED = "is shown in the approval that must come before the code starts";
const NARROWS = "can only narrow what the operator allows";
const FOR_MODELS = "chooses no path, and reads only the files in the checkout that are for models";
const COSTS = "bounds or prices a run that the operator starts, and `ctx agent show` prints it";

const providersKey = (provider: string) => own(REMOTE_PROVIDERS, provider)?.keyEnv;

const MODEL: Verdicts<ModelConfig> = {
  provider: "judged with base_url",
  base_url(model, placeOf) {
    const { provider, base_url, api_key_env: key } = model;
    const place = base_url ? placeOf("api_key_env") : placeOf("api_key_env", "provider");
    const endpoint = modelEndpoint(model);
    if (endpoint) return endpointReach(place, endpoint, providersKey(provider));
    if (!key || OFFLINE_PROVIDERS.includes(provider)) return [];
    return reach(place, "endpoint", `gives the key in ${key} to the provider ${provider}`);
  },
  api_key_env: "judged with base_url",
  // It may be a file that git ignores, since nothing but a list of turns is taken from one.
  script: ({ script }, place, { resourceRoot }) => pathReach(place(), resourceRoot, script),
  model: COSTS,
  max_output_tokens: COSTS,
  context_tokens: COSTS,
  price: { input: COSTS, cached_input: COSTS, cache_write: COSTS, output: COSTS },
  temperature: TUNES,
  reasoning_effort: TUNES,
  max_retries: TUNES,
  idle_timeout_seconds: TUNES,
};

const PROFILES: Verdicts<Config["profiles"]> = {
  inline: { "*": { description: WORDS, system_prompt: WORDS, tools: "is advice to a client" } },
  script: { "*": SCRIPT_KEYS },
};

const CONFIG: Verdicts<Config> = {
  workspace: {
    id: "chooses the journal that the operator's commands open; consent goes by the real root",
    encoding: TUNES,
  },
  db: { path: (db, place, { root }) => pathReach(place(), root, db.path) },
  chunking: { max_tokens: TUNES, overlap_tokens: TUNES },
  retrieval: {
    final_limit: TUNES,
    hybrid_alpha: TUNES,
    candidate_k_keyword: TUNES,
    candidate_k_vector: TUNES,
    group_by: TUNES,
    doc_agg: TUNES,
    max_chunks_per_doc: TUNES,
  },
  embedding: {
    provider: "judged with url",
    url: ({ url, provider }, place, { config }) =>
      endpointReach(
        url ? place("api_key_env") : place("api_key_env", "provider"),
        embeddingEndpoint(config),
        providersKey(provider),
      ),
    api_key_env: "judged with url",
    model: TUNES,
    dims: TUNES,
    query_prefix: WORDS,
    document_prefix: WORDS,
    batch_size: TUNES,
    max_retries: TUNES,
    timeout_secs: TUNES,
  },
  server: {
    // Consent to this key is asked apart from the rest of [server], since `--bind` replaces it.
    bind: ({ bind }, place) =>
      isLoopback(`http://${bind}`) ? [] : reach(
        { ...place(), subject: "server.bind" },
        "endpoint",
        `lets other machines connect, at ${bind}`,
      ),
    token_env: ({ token_env: name }, place) =>
      name ? reach(place(), "endpoint", `lets in whoever knows the value of ${name}`) : [],
    allowed_origins: ({ allowed_origins }, place) =>
      allowed_origins.flatMap((origin) =>
        reach(place(), "endpoint", `lets in the web pages of ${origin}`)
      ),
  },
  policy: { allow: "is an error in a workspace", deny: "is an error in a workspace" },
  trace: { endpoint: "is an error in a workspace", content: "is an error in a workspace" },
  models: { "*": MODEL },
  connectors: {
    filesystem: { "*": CONNECTOR_TYPES.filesystem.keys },
    git: { "*": CONNECTOR_TYPES.git.keys },
    s3: { "*": CONNECTOR_TYPES.s3.keys },
    script: { "*": CONNECTOR_TYPES.script.keys },
  },
  tools: { script: { "*": SCRIPT_KEYS } },
  profiles: PROFILES,
  agents: PROFILES,
  mcp_servers: {
    "*": {
      command: APPROVED,
      args: APPROVED,
      env: APPROVED,
      sandbox: NARROWS,
      read: (server, place, workspace) =>
        readPaths(workspace, server).flatMap((path) => pathReach(place(), workspace.root, path)),
      hosts: APPROVED,
      limits: { memory_mb: APPROVED, processes: APPROVED, file_mb: APPROVED, tmp_mb: APPROVED },
      url({ url, headers }, place) {
        // Without a key, the approval of its start is consent enough.
        const keyEnv = secretNames(headers).join(" and ");
        return url && keyEnv
          ? endpointReach(place("headers"), { url, keyEnv, official: false })
          : [];
      },
      headers: "judged with url",
      timeout_seconds: TUNES,
    },
  },
  lua_tools: {
    "*": {
      path: ({ path }, place, workspace) => resourceReach(place(), workspace, path),
      input_schema: ({ input_schema: schema }, place, workspace) =>
        typeof schema === "string" ? resourceReach(place(), workspace, schema) : [],
      description: WORDS,
      host_apis: APPROVED,
      hosts: APPROVED,
      env: APPROVED,
      timeout_seconds: APPROVED,
    },
  },
  registries: "is not used",
  vector_index: "is not used",
};

// Agents and bindings get their reach as they are resolved, so these two tables are only checked.
const _AGENT: Verdicts<AgentFile> = {
  schema_version: LABEL,
  agent: {
    name: LABEL,
    description: WORDS,
    model: "brings the reach of that model",
    tools: "brings the reach of those tools",
    override: "replaces the operator's agent with one that has no more authority than any other",
    execution: {
      max_turns: COSTS,
      timeout_seconds: COSTS,
      max_total_tokens: COSTS,
      max_cost_usd: COSTS,
    },
    permissions: { mode: NARROWS, allow: NARROWS, require_approval: NARROWS },
    delegation: { allow: "brings the reach of those agents" },
    output: { schema: "is a path, which resolve/bind_agent.ts judges" },
    harness: { scopes: "reads only entries that the operator keeps for every project's agents" },
  },
  prompt: {
    system: WORDS,
    project: FOR_MODELS,
    files: "are paths, which resolve/bind_prompt.ts judges",
    skills: FOR_MODELS,
  },
};

const _BINDING: Verdicts<BindingFile> = {
  schema_version: LABEL,
  tool: {
    name: LABEL,
    description: WORDS,
    implementation: "brings the reach of the tables that it uses; its capabilities are fixed",
    override: "replaces the operator's binding with one that is judged like any other",
  },
  config: "its implementation judges its paths, and resolve/bind_tool.ts its secrets",
  fixed: "holds what the model could pass too, and secrets, which resolve/bind_tool.ts judges",
  restrictions:
    "narrow a tool, but for `paths` that git ignores, which tools/files/scope.ts judges",
};

type Table = Record<string, unknown>;
type AnyVerdicts = { [key: string]: string | Rule<Table> | AnyVerdicts };

function reachIn(
  workspace: Workspace,
  verdicts: AnyVerdicts,
  table: Table,
  path: string[],
  subjects?: readonly string[],
): Reach[] {
  const here = path.join(".");
  if (here && subjects?.every((subject) => !subject.startsWith(here))) return [];
  const at = (name: string) => {
    const key = [...path, name];
    return { subject: here, file: workspace.originOf(key), key };
  };
  return Object.entries(verdicts).flatMap(([key, verdict]) => {
    if (typeof verdict === "string") return [];
    if (typeof verdict === "object") {
      return (key === "*" ? Object.keys(table) : [key]).flatMap((name) =>
        reachIn(workspace, verdict, table[name] as Table ?? {}, [...path, name], subjects)
      );
    }
    const place = (...others: string[]) => {
      const written = [key, ...others].map(at).filter(({ file, key }) => isWritten(file, key));
      return written.find(({ file }) => !file.operator) ?? written[0] ?? at(key);
    };
    return verdict(table, place, workspace);
  });
}

/** The config's reach, or that of some `subjects`. Agents and bindings add theirs when resolved. */
export function configReach(workspace: Workspace, subjects?: readonly string[]): Reach[] {
  return reachIn(workspace, CONFIG as unknown as AnyVerdicts, workspace.config, [], subjects)
    .filter(({ subject }) => subjects?.includes(subject) ?? true);
}
