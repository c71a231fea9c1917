import { join, relative, resolve } from "node:path";
import { type Problem, ValidationError } from "../base/errors.ts";
import { isInside, realPathIfVisible } from "../base/paths.ts";
import { type Config, configSchema } from "./config_schema.ts";
import { discover, type Layout } from "./discover.ts";
import { loadConfig, type LoadedConfig } from "./load_config.ts";
import type { Locations } from "./locations.ts";

/** A project's root and its validated config. Loading one reads config files and nothing else. */
export interface Workspace extends Layout, Pick<LoadedConfig, "originOf" | "warnings"> {
  /** `[workspace] id`, or the root's real path. */
  id: string;
  config: Config;
  /** The real path of the index database. */
  indexPath: string;
  locations: Locations;
  /** Where `root` is a staged run's private copy, the workspace that it is a copy of. */
  original?: Workspace;
  /** In such a copy, the paths that stay ignored whatever the run does to its ignore files. */
  ignored?: readonly string[];
}

/** A workspace, with whatever is wrong with its config. */
export interface InspectedWorkspace {
  workspace: Workspace;
  problems: Problem[];
  /** False when the config is too broken to read, and `workspace` holds the defaults instead. */
  usable: boolean;
}

/** Loads as much as can be loaded, for commands that report every problem in one pass. */
export function inspectWorkspace(locations: Locations): InspectedWorkspace {
  const layout = discover(locations);
  const { config: loaded, originOf, problems, warnings } = loadConfig(layout);
  if (locations.hidden?.length) {
    warnings.push(
      "Deno hides variables that can name another config, [policy] or state folder: " +
        `add --allow-env=${locations.hidden.join(",")}`,
    );
  }
  const config = loaded ?? configSchema.parse({});
  const id = config.workspace.id ?? layout.root;
  const indexPath = realPathIfVisible(resolve(layout.root, config.db.path));
  const workspace = { ...layout, id, config, indexPath, locations, originOf, warnings };
  return { workspace, problems, usable: loaded !== undefined };
}

/** Loads the workspace, or throws a {@link ValidationError} with every problem in its config. */
export function loadWorkspace(locations: Locations): Workspace {
  const { workspace, problems } = inspectWorkspace(locations);
  if (problems.length) throw new ValidationError(problems);
  return workspace;
}

/** The workspace as the tools of a staged run see it, with `copy` in the place of its root. */
export function stagedWorkspace(original: Workspace, copy: string, ignored: string[]): Workspace {
  const staged = { ...original, root: copy, original, ignored };
  return { ...staged, resourceRoot: inCopy(staged, original.resourceRoot) };
}

/** Where a staged workspace has the real path `path` of its original. Any other path stays. */
export function inCopy({ root, original }: Workspace, path: string): string {
  return original && isInside(original.root, path) && !isInside(root, path)
    ? join(root, relative(original.root, path))
    : path;
}

/** The real path of data named in config: a source's root, a cache, a readable folder. */
export function dataPath(workspace: Workspace, path: string): string {
  const { root } = workspace.original ?? workspace;
  return inCopy(workspace, realPathIfVisible(resolve(root, path)));
}

/** The real path of a script or schema named in config. */
export function resourcePath(workspace: Workspace, path: string): string {
  const { resourceRoot } = workspace.original ?? workspace;
  return inCopy(workspace, realPathIfVisible(resolve(resourceRoot, path)));
}

/** Every configured source, as `TYPE:NAME`. */
export function sourceNames({ connectors }: Config): string[] {
  return Object.entries(connectors).flatMap(([type, entries]) =>
    Object.keys(entries).map((name) => `${type}:${name}`)
  );
}
