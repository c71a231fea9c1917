// Checks the files that an agent's prompt names, for commands such as `ctx agent validate`.
import { resolve } from "node:path";
import { CtxError, type Problem } from "../base/errors.ts";
import { isInside, portablePath } from "../base/paths.ts";
import { problemAt, type TomlFile } from "../config/toml_file.ts";
import type { Workspace } from "../config/workspace.ts";
import { PromptReader } from "../tools/prompt/reader.ts";
import { allPlaces, type PromptSources, SKILL_FOLDERS } from "../tools/prompt/sources.ts";

/** Why a run could not read one of `files`. */
export function promptProblems(
  workspace: Workspace,
  sources: PromptSources,
  file: TomlFile,
): Problem[] {
  const reader = new PromptReader(workspace, sources);
  return sources.files.flatMap((path) => {
    try {
      reader.named(path);
      return [];
    } catch (error) {
      if (!(error instanceof CtxError)) throw error;
      return problemAt(file, ["prompt", "files"], error.message, error.hint ?? "name another file");
    }
  });
}

/** Where the sources really lie, if not as spelled, as far as a run may follow them. */
export function promptLinks(workspace: Workspace, sources: PromptSources): string[] {
  const reader = new PromptReader(workspace, sources);
  const inside = allPlaces(sources).flatMap((path) => {
    try {
      const real = reader.locate(portablePath(sources.root, path));
      return real === path ? [] : [real];
    } catch {
      return [];
    }
  });
  return [...inside, ...sources.outside];
}

/** The files and folders about which git's rules have a say. */
export function promptPlaces({ root, files, skills }: PromptSources): string[] {
  return [...files, ...skills ? SKILL_FOLDERS : []].map((path) => resolve(root, path))
    .filter((path) => isInside(root, path));
}
