// Listing the server's script tools, and trying a tool or a connector out.
import { basename } from "node:path";
import { type Json, type JsonObject, own } from "../base/json.ts";
import { BUILTIN_TOOLS, loadScriptTool, loadScriptTools } from "../profiles/script_tools.ts";
import type { Host } from "./host.ts";
import { scriptEntry, type ScriptFile, type ScriptOptions, withScripts } from "./script_site.ts";

/** The tools that the server offers. */
export async function listServedTools(host: Host, options: ScriptOptions) {
  const scripts = await withScripts(host, options, loadScriptTools);
  return [
    ...Object.entries(BUILTIN_TOOLS).map(([name, description]) => (
      { name, description, builtin: true }
    )),
    ...scripts.map(({ name, description, parameters }) => (
      { name, description, builtin: false, parameters }
    )),
  ];
}

/** Text that is not what its parameter declares stays text, for the schema to refuse. */
function typed(text: string, schema: Json | undefined): Json {
  if (((schema as JsonObject | undefined)?.type ?? "string") === "string") return text;
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}

/** Runs a tool once. Each argument is text, which is read as the type that the tool declares. */
export function tryTool(
  host: Host,
  script: ScriptFile,
  pairs: readonly [key: string, text: string][],
  options: ScriptOptions,
): Promise<Json> {
  return withScripts(host, options, async (site) => {
    const entry = scriptEntry(host, script, "tools");
    const tool = await loadScriptTool(site, basename(script.file, ".lua"), entry);
    const schemas = tool.parameters.properties as JsonObject;
    const args = pairs.map(([key, text]) => [key, typed(text, own(schemas, key))]);
    return await tool.execute(Object.fromEntries(args));
  });
}

/** The items that a connector gives. None is indexed. */
export async function tryConnector(
  host: Host,
  script: ScriptFile,
  log: NonNullable<ScriptOptions["onLog"]>,
) {
  const { scanScript } = await import("../retrieval/connectors/script.ts");
  return await scanScript({ ...host, log }, scriptEntry(host, script, "connectors"));
}
