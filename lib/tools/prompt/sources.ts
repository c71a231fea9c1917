// Where an agent's `[prompt] project`, `files` and `skills` are looked for. Nothing is read here.
import { basename, dirname, join, resolve } from "node:path";
import { isInside, portablePath, realPathIfVisible } from "../../base/paths.ts";
import type { AgentFile } from "../../config/resource_schemas.ts";
import type { Workspace } from "../../config/workspace.ts";

/** Of these, the first that has any text is the project's. */
export const PROJECT_FILES = ["AGENTS.md", "CLAUDE.md", ".claude/CLAUDE.md"];

/** A skill in an earlier folder hides one of the same name in a later. */
export const SKILL_FOLDERS = [".agents/skills", ".claude/skills"];

/** What joins an agent's prompt. `files` are relative to `root`, a real path. */
export interface PromptSources {
  root: string;
  project: boolean;
  files: string[];
  skills: boolean;
  /** The real paths of those `files` that lie outside `root`, which is reach. */
  outside: string[];
}

/**
 * The checkout that the config comes from. With `--config`, the workspace may be a stranger's pull
 * request, so it is never fallen back on.
 */
function checkoutOf({ locations: { configFile }, resourceRoot }: Workspace): string {
  const folder = configFile && dirname(configFile);
  if (!folder || basename(folder) === ".ctx") return resourceRoot;
  const isOlderPlace = basename(folder) === "config" && basename(configFile) === "ctx.toml";
  return realPathIfVisible(isOlderPlace ? dirname(folder) : folder);
}

/** Undefined for an agent that has only its `system`. */
export function promptSources(
  workspace: Workspace,
  { project, files, skills }: AgentFile["prompt"],
): PromptSources | undefined {
  if (!project && !skills && files.length === 0) return;
  const root = checkoutOf(workspace);
  const outside = files.map((path) => realPathIfVisible(resolve(root, path)))
    .filter((real) => !isInside(root, real));
  return { root, project, files: [...new Set(files)], skills, outside };
}

/** The sources as the agent's file has them, which is the same in every checkout. */
export function asWritten({ project, files, skills }: PromptSources) {
  return { project, files, skills };
}

/** The files and folders that the sources name, as spelled and whether or not they exist. */
export function namedPlaces({ root, project, files, skills }: PromptSources): string[] {
  return [...project ? PROJECT_FILES : [], ...files, ...skills ? SKILL_FOLDERS : []]
    .map((path) => resolve(root, path));
}

/** A folder's entries in order. One that is absent, or out of sight, has none. */
export function entriesOf(folder: string): Deno.DirEntry[] {
  try {
    return [...Deno.readDirSync(folder)].sort((a, b) => a.name < b.name ? -1 : 1);
  } catch {
    return [];
  }
}

/** How many levels of folders may lie between a folder of skills and a skill. */
const MAX_GROUPS = 2;
const MAX_FOLDERS = 2000;

/** The path of each SKILL.md, as spelled. Skills may be sorted into folders. */
export function skillFiles(
  { root, skills }: PromptSources,
  warn?: (message: string) => void,
): string[] {
  let left = MAX_FOLDERS;
  const under = (folder: string, depth: number): string[] => {
    if (left === 0) {
      warn?.(
        `skills from ${
          portablePath(root, folder)
        } on are left out: the limit is ${MAX_FOLDERS} folders`,
      );
    }
    const entries = left-- > 0 ? entriesOf(folder) : [];
    const own = depth > 0 && entries.find(({ name }) => name.toLowerCase() === "skill.md");
    if (own) return [join(folder, own.name)];
    return depth > MAX_GROUPS ? [] : entries
      .filter(({ name, isFile }) => !isFile && !name.startsWith(".") && name !== "node_modules")
      .flatMap(({ name }) => under(join(folder, name), depth + 1));
  };
  return skills ? SKILL_FOLDERS.flatMap((folder) => under(join(root, folder), 0)) : [];
}

/** {@link namedPlaces}, and the skills that symlinks put elsewhere. */
export function allPlaces(sources: PromptSources): string[] {
  const linked = skillFiles(sources).filter((path) => realPathIfVisible(path) !== path);
  return [...namedPlaces(sources), ...linked.flatMap((path) => [dirname(path), path])];
}
