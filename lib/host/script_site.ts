// What the functions that run a Lua script share.
import { resolve } from "node:path";
import { InputError } from "../base/errors.ts";
import { own } from "../base/json.ts";
import { realPathIfVisible } from "../base/paths.ts";
import { suggest } from "../base/suggest.ts";
import { resourcePath } from "../config/workspace.ts";
import type { ScriptEntry } from "../lua/configured.ts";
import { defaultRunner } from "../lua/default_runner.ts";
import type { ProfileOptions } from "../profiles/profile.ts";
import type { ScriptSite } from "../profiles/site.ts";
import type { Host } from "./host.ts";

export type ScriptOptions = ProfileOptions & { onLog?: ScriptSite["log"] };

/** Gives what `use` makes of a place to run scripts, which is closed afterwards. */
export async function withScripts<T>(
  host: Host,
  { signal, onWarning: warn = () => {}, onLog: log }: ScriptOptions,
  use: (site: ScriptSite) => Promise<T>,
): Promise<T> {
  await using runner = await defaultRunner();
  return await use({ ...host, runner, warn, log, signal });
}

/** A script that is tried out: its path, and the name of a config table to take settings from. */
export interface ScriptFile {
  file: string;
  source?: string;
}

/**
 * The script with the settings of `source`, or else of the table that has its path. That table's
 * consent counts only for its own file.
 */
export function scriptEntry(
  { workspace }: Host,
  { file, source }: ScriptFile,
  ...tables: ("tools" | "connectors" | "profiles" | "agents")[]
): Omit<ScriptEntry, "kind"> {
  const path = realPathIfVisible(resolve(workspace.locations.cwd, file));
  for (const table of tables) {
    const scripts = workspace.config[table].script;
    const isThisFile = (name: string) => resourcePath(workspace, scripts[name]!.path) === path;
    const name = source?.replace(/^script:/, "") ?? Object.keys(scripts).find(isThisFile);
    if (name === undefined) continue;
    const config = own(scripts, name);
    if (!config) {
      throw new InputError("not_found", `the config has no [${table}.script.${name}]`, {
        hint: suggest(name, Object.keys(scripts), "Scripts"),
      });
    }
    if (isThisFile(name)) return { config, subject: `${table}.script.${name}` };
    return { config: { ...config, path } };
  }
  return { config: { path } };
}
