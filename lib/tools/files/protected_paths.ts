import { basename, dirname, join } from "node:path";
import { isInside, realPathIfVisible } from "../../base/paths.ts";
import { harnessConfig } from "../harness/spec.ts";
import { scriptIndex } from "../programs/scripts.ts";
import { inCopy, resourcePath, type Workspace } from "../../config/workspace.ts";
import { defaultLocalDir, STATE_FILE } from "../../harness/config.ts";
import type { BackendSite } from "../backend.ts";
import { whileUnchanged } from "./while_unchanged.ts";

/** A folder and its entries, any of which may be a link to a file elsewhere in the workspace. */
function withEntries(folder: string): string[] {
  try {
    return [folder, ...[...Deno.readDirSync(folder)].map(({ name }) => join(folder, name))];
  } catch {
    // One that is not there yet must not be created either.
    return [folder];
  }
}

function configPaths({ layers, policyFile, locations }: Workspace): (string | undefined)[] {
  return [
    policyFile,
    locations.globalDir,
    ...layers.flatMap(({ configFile, folder }) => [
      configFile,
      // The folder of a `--config` file may be any folder of the project, or its root.
      basename(folder) === ".ctx" ? folder : undefined,
      ...["agents", "tools"].flatMap((name) => withEntries(join(folder, name))),
    ]),
  ];
}

function scriptPaths(workspace: Workspace): (string | undefined)[] {
  const { connectors, tools, profiles, agents, lua_tools, models, mcp_servers } = workspace.config;
  const scripts = [connectors.script, tools.script, profiles.script, agents.script, lua_tools];
  return [
    ...scripts.flatMap((table) => Object.values(table).map(({ path }) => path)),
    ...Object.values(lua_tools).map(({ input_schema }) => input_schema),
    ...Object.values(models).map(({ script }) => script),
    ...Object.values(mcp_servers).flatMap(({ command = "", args }) => {
      const argv = [command, ...args];
      return argv[scriptIndex(workspace, argv) ?? -1];
    }),
  ].map((path) => typeof path === "string" ? resourcePath(workspace, path) : undefined);
}

function harnessPaths(workspace: Workspace): (string | undefined)[] {
  const { localDir, globalDir } = harnessConfig(workspace);
  return [localDir, defaultLocalDir(workspace.root), globalDir].flatMap((folder) =>
    folder ? [folder, join(folder, STATE_FILE)] : []
  );
}

type Site = Pick<BackendSite, "workspace" | "planFiles">;

/** For a caller that asks again and again: gives {@link protectedPaths} as they are at that moment. */
export function currentProtectedPaths({ workspace, planFiles }: Site): () => string[] {
  const real = workspace.original ?? workspace;
  const places = whileUnchanged((restsOn) => {
    const paths = [
      join(real.root, ".ctx"),
      ...configPaths(real),
      ...harnessPaths(real),
      ...planFiles,
    ];
    return paths.flatMap((path) => {
      if (!path) return [];
      const found = realPathIfVisible(path);
      for (let at of [path, found]) {
        restsOn(at);
        // Any folder on the way may become a symlink.
        while (at !== real.root && isInside(real.root, at)) restsOn(at = dirname(at));
      }
      return found;
    });
  });
  return () => {
    const paths = [...new Set([...places(), ...scriptPaths(real).flatMap((path) => path ?? [])])];
    return real === workspace ? paths : paths.map((path) => inCopy(workspace, path));
  };
}

/** The real paths of all that decides what this or a later run does, which no file tool may write. */
export function protectedPaths(site: Site): string[] {
  return currentProtectedPaths(site)();
}
