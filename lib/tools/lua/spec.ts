import { explain } from "../../base/explain.ts";
import { sha256Hex } from "../../base/hash.ts";
import { type JsonObject, own } from "../../base/json.ts";
import { schemaFault } from "../../base/json_schema.ts";
import { suggest } from "../../base/suggest.ts";
import type { Config, LuaToolConfig } from "../../config/config_schema.ts";
import { anyTable } from "../../config/fields.ts";
import { readSchemaFile } from "../../config/schema_file.ts";
import { resourcePath, type Workspace } from "../../config/workspace.ts";
import { scriptGrants } from "../../lua/grants.ts";
import type { Script, ScriptJob } from "../../lua/job.ts";
import { readScript } from "../../lua/read_script.ts";
import type { Binding, Definition, Implementation } from "../implementation.ts";
import { indexAccess, search } from "../index/spec.ts";

/** Reports a fault at a key of the manifest. */
type Report = (key: string, message: string, hint: string) => void;

const HOST = /^(\*|((\*\.)?[a-z0-9_-]+(\.[a-z0-9_-]+)*|\[[0-9a-f:]+\])(:\d{1,5})?)$/;

function scriptOf(workspace: Workspace, path: string, report: Report): Script | undefined {
  try {
    return readScript(resourcePath(workspace, path), workspace.resourceRoot);
  } catch (thrown) {
    const error = explain(thrown);
    if (error.code === "not_permitted") throw error;
    report("path", error.message, error.hint ?? "check the file");
  }
}

function schemaOf(workspace: Workspace, manifest: LuaToolConfig, report: Report) {
  const fail = (message: string, hint: string) => void report("input_schema", message, hint);
  const given = manifest.input_schema ?? { properties: {} };
  const schema = typeof given === "string"
    ? readSchemaFile(resourcePath(workspace, given), given, fail)
    : given as JsonObject;
  if (!schema) return;
  const fault = schemaFault(schema) ??
    ((schema.type ?? "object") === "object" ? undefined : 'its "type" must be "object"');
  if (!fault) return { type: "object", ...schema };
  return fail(`"input_schema" is not a usable JSON Schema: ${fault}`, "correct the schema");
}

function define(name: string, manifest: LuaToolConfig, binding: Binding): Definition | undefined {
  const { workspace } = binding;
  const report: Report = (key, ...fault) =>
    binding.reportConfig(["lua_tools", name, key], ...fault);
  binding.config(anyTable, { secrets: true });
  const tidy = <T>(names: T[]) => [...new Set(names)].sort();
  const apis = tidy(manifest.host_apis);
  const hosts = tidy(manifest.hosts.map((host) => host.toLowerCase()));
  const env = tidy(manifest.env);
  for (const host of hosts.filter((host) => !HOST.test(host))) {
    report("hosts", `"${host}" is not a host`, 'write "api.example.com" or "127.0.0.1:8080"');
  }
  const script = scriptOf(workspace, manifest.path, report);
  const parameters = schemaOf(workspace, manifest, report);
  if (!script || !parameters) return;

  const access = { apis, hosts, env, remedy: `[lua_tools.${name}] does not list it` };
  const { timeout_seconds, input_schema } = manifest;
  const pinned = { sha256: sha256Hex(script.source), host_apis: apis, hosts, env, timeout_seconds };
  const connects = apis.includes("http");
  // `context` needs what the search tool needs, all in the supervisor. `[config]` is the script's.
  const reading = apis.includes("context")
    ? indexAccess({ ...binding, config: () => undefined }, "search")
    : undefined;
  const job: ScriptJob = { script, kind: "tool", access, timeoutSeconds: timeout_seconds };
  const files = typeof input_schema === "string" ? [manifest.path, input_schema] : [manifest.path];
  return {
    description: manifest.description,
    parameters,
    // Of the host APIs, only `http` can change anything.
    capabilities: connects ? ["network", "external_side_effect"] : ["read_only"],
    repeatable: !connects,
    load: async (...at) =>
      (await import("./backend.ts")).luaBackend(job, manifest.path, reading?.allowed, ...at),
    pinned,
    workerGrants: scriptGrants(script, access),
    supervisorGrants: [...reading?.workerGrants ?? [], ...reading?.supervisorGrants ?? []],
    preparation: {
      name: `runtime.lua.prepare.lua.${name}`,
      capabilities: ["external_side_effect"],
      arguments: { script: manifest.path, ...pinned },
      warning: "this lets the script's code run, with the host APIs that are listed",
      approveEachTime: false,
    },
    sources: reading?.sources,
    files: files.map((path) => resourcePath(workspace, path)),
    subjects: [`lua_tools.${name}`, ...reading?.subjects ?? []],
  };
}

/** `lua.<name>`, from its manifest. The script is read and hashed, never evaluated. */
export function luaImplementation(
  name: string,
  config: Config,
): Implementation | { message: string; hint: string } {
  const manifest = own(config.lua_tools, name);
  if (!manifest) {
    return {
      message: `unknown implementation "lua.${name}": the config has no [lua_tools.${name}]`,
      hint: suggest(name, Object.keys(config.lua_tools), "Lua tools"),
    };
  }
  return {
    id: `lua.${name}`,
    version: "1",
    trust: "lua_privileged",
    restrictions: manifest.host_apis.includes("context") ? search.restrictions : [],
    define: (binding) => define(name, manifest, binding),
  };
}
