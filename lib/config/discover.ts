import { basename, dirname, join } from "node:path";
import { InputError } from "../base/errors.ts";
import { statIfPresent } from "../base/files.ts";
import { isInside, realPathIfVisible } from "../base/paths.ts";
import type { Locations } from "./locations.ts";
import { lookFor, unreadable } from "./obstacle.ts";

/** A config file, which may be absent, and the folder that holds its `agents/` and `tools/`. */
export interface Layer {
  configFile?: string;
  folder: string;
  operator: boolean;
}

/** Which files make up a workspace. */
export interface Layout {
  /** The real path that data paths resolve against. */
  root: string;
  /** What scripts, schemas and MCP servers resolve against: `root`, or another checkout. */
  resourceRoot: string;
  /** Lowest first. */
  layers: Layer[];
  /** The operator's config, the only source of `[policy]`. */
  policyFile?: string;
}

/** A `config/` that is closed to us may be anyone's, but a `.ctx/` folder is this workspace's. */
function configIn(root: string): string | undefined {
  const [current, older] = [join(root, ".ctx", "config.toml"), join(root, "config", "ctx.toml")];
  for (const [path, ours] of [[current, dirname(current)], [older, older]] as const) {
    const found = lookFor(path);
    if (found === true) return path;
    if (found && isInside(ours, found.at) && !found.info?.isFile) throw unreadable(path, found);
  }
}

/** The operator's layer, as far as it is there. */
function operatorLayer({ globalDir, configFile, harnessEnv }: Locations): Layer | undefined {
  if (!globalDir) return;
  const path = join(globalDir, "config.toml");
  const found = lookFor(path);
  if (found === true) return { configFile: path, folder: globalDir, operator: true };
  if (!found) return configFile ? undefined : { folder: globalDir, operator: true };
  // Containers often pass on another account's home: its owner could enter it, and we cannot.
  const { at, info } = found;
  const isAnothersHome = info?.isDirectory && (info.mode ?? 0) & 0o100 &&
    harnessEnv?.HOME && isInside(at, harnessEnv.HOME);
  if (isAnothersHome) return;
  const instead = ", or set CTX_CONFIG_DIR to a folder that you can read";
  throw unreadable(`the global config and its [policy], ${path}`, found, instead);
}

function findWorkspace(start: string): { root: string; configFile: string } | undefined {
  for (let root = start;; root = dirname(root)) {
    try {
      const configFile = configIn(root);
      if (configFile) return { root, configFile };
    } catch (error) {
      // Under scoped flags, the folders above the workspace are out of sight.
      if (error instanceof Deno.errors.NotCapable && root !== start) return;
      throw error;
    }
    if (dirname(root) === root) return;
  }
}

/** Finds the workspace and its layers. Reads no file's content. */
export function discover(locations: Locations): Layout {
  const { cwd, configFile, globalDir } = locations;
  const here = realPathIfVisible(cwd);
  const global = operatorLayer(locations);
  const policyFile = global?.configFile;
  if (configFile) {
    const found = lookFor(configFile);
    if (typeof found === "object") throw unreadable(configFile, found);
    if (!found) {
      throw new InputError("not_found", `the config file ${configFile} does not exist`, {
        hint: "check --config and CTX_CONFIG",
      });
    }
    const folder = realPathIfVisible(dirname(configFile));
    const isCheckout = basename(dirname(configFile)) === ".ctx";
    const resourceRoot = isCheckout ? realPathIfVisible(dirname(dirname(configFile))) : here;
    const file = join(folder, basename(configFile));
    const operator = globalDir !== undefined &&
      file === join(realPathIfVisible(globalDir), "config.toml");
    return {
      root: here,
      resourceRoot,
      layers: [{ configFile: file, folder, operator }],
      policyFile,
    };
  }
  const found = findWorkspace(here);
  if (!found && !policyFile) {
    throw new InputError("no_workspace", `no .ctx/config.toml in ${here} or any folder above it`, {
      hint: "run `ctx init` in your project's root, or pass --config FILE",
    });
  }
  const root = found?.root ?? here;
  const layers = global && statIfPresent(global.folder) ? [global] : [];
  layers.push({ configFile: found?.configFile, folder: join(root, ".ctx"), operator: false });
  return { root, resourceRoot: root, layers, policyFile };
}
