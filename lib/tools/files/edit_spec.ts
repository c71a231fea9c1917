import { dirname } from "node:path";
import { statIfPresent } from "../../base/files.ts";
import type { JsonObject } from "../../base/json.ts";
import type { Grant } from "../../sandbox/grants.ts";
import { fileScope, scopePaths } from "./scope.ts";
import {
  type Binding,
  builtin,
  type Definition,
  type Implementation,
  objectSchema,
} from "../implementation.ts";
import { FILE_PATH } from "./read_spec.ts";

/** An atomic write needs the file's folder, for the temporary file, and may have to create it. */
function nearestFolder(root: string, path: string): string {
  try {
    if (path === root || statIfPresent(path)?.isDirectory) return path;
  } catch {
    // Out of this process's sight; the missing grant is reported when a run starts.
    return path;
  }
  return nearestFolder(root, dirname(path));
}

function writing(binding: Binding, description: string, properties: JsonObject): Definition {
  const { scope, reach } = fileScope(binding);
  const folders = new Set(scopePaths(scope).map((path) => nearestFolder(scope.root, path)));
  return {
    description,
    parameters: objectSchema(properties, Object.keys(properties)),
    capabilities: ["workspace_write"],
    repeatable: false,
    settings: scope,
    workerGrants: [...folders].flatMap((target): Grant[] => [
      { kind: "read", target, why: "reads files" },
      { kind: "write", target, why: "changes files, once approved" },
    ]),
    reach,
  };
}

export const workspacePatch: Implementation = {
  ...builtin("workspace.patch", "edit"),
  restrictions: ["paths"],
  define: (binding) =>
    writing(binding, "Replace one passage of a text file.", {
      path: FILE_PATH,
      old_text: {
        type: "string",
        minLength: 1,
        description: "The exact text to replace. It must occur once, so include enough around it",
      },
      new_text: { type: "string", description: "What to put in its place" },
    }),
};

export const workspaceWrite: Implementation = {
  ...builtin("workspace.write", "edit"),
  restrictions: ["paths"],
  define: (binding) =>
    writing(binding, "Create a text file, with its folders, or replace all of its content.", {
      path: FILE_PATH,
      content: { type: "string", description: "The whole content" },
    }),
};
