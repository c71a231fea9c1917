import { dirname } from "node:path";
import { statIfPresent } from "../../base/files.ts";
import { objectSchema, type ValueOf } from "../../base/typed_schema.ts";
import type { Grant } from "../../sandbox/grants.ts";
import { MAX_EDITED_FILES } from "./edit.ts";
import { fileScope, scopePaths } from "./scope.ts";
import {
  type Binding,
  builtin,
  type Definition,
  type Implementation,
  typed,
} from "../implementation.ts";
import { FILE_PATH } from "./read_spec.ts";

const code = () => import("./edit_backend.ts");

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

function writing(binding: Binding) {
  const { scope, reach } = fileScope(binding);
  const folders = new Set(scopePaths(scope).map((path) => nearestFolder(scope.root, path)));
  return {
    capabilities: ["workspace_write"],
    repeatable: false,
    scope,
    workerGrants: [...folders].flatMap((target): Grant[] => [
      { kind: "read", target, why: "reads files" },
      { kind: "write", target, why: "changes files, once approved" },
    ]),
    reach,
  } satisfies Partial<Definition>;
}

const EDIT = {
  path: { type: "string" },
  old_text: { type: "string", minLength: 1 },
  new_text: { type: "string" },
  replace_all: { type: "boolean" },
} as const;
const ONE_PATCH = objectSchema({ ...EDIT, path: FILE_PATH }, ["path", "old_text", "new_text"]);
const PATCH = objectSchema({
  ...ONE_PATCH.properties,
  edits: {
    type: "array",
    items: objectSchema(EDIT, ONE_PATCH.required),
    maxItems: MAX_EDITED_FILES,
    description: "Instead: many edits, in any files, made in order, all or none",
  },
});
export type PatchArguments = ValueOf<typeof PATCH>;

export const workspacePatch: Implementation = {
  ...builtin("workspace.patch"),
  restrictions: ["paths"],
  define: (binding) =>
    typed({
      ...writing(binding),
      description:
        "Replace old_text, exactly as the file has it, with new_text. It must occur once, unless replace_all.",
      // A list of edits would get around an argument that the binding fixes.
      parameters: binding.fixed.length ? ONE_PATCH : PATCH,
      load: async (...at) => (await code()).textBackend(...at),
    }),
};

export const workspaceWrite: Implementation = {
  ...builtin("workspace.write"),
  restrictions: ["paths"],
  define: (binding) =>
    typed({
      ...writing(binding),
      description: "Create a text file, with its folders, or replace all of its content.",
      parameters: objectSchema({
        path: FILE_PATH,
        content: { type: "string", description: "The whole content" },
      }, ["path", "content"]),
      load: async (...at) => (await code()).textBackend(...at),
    }),
};

const PATH = { type: "string", minLength: 1 } as const;

export const workspaceDelete: Implementation = {
  ...builtin("workspace.delete"),
  restrictions: ["paths"],
  define: (binding) =>
    typed({
      ...writing(binding),
      description: "Delete a file or a folder.",
      parameters: objectSchema({ path: PATH }, ["path"]),
      load: async (...at) => (await code()).removalBackend(...at),
    }),
};

const MOVE = objectSchema({ from: PATH, to: PATH }, ["from", "to"]);
export type MoveArguments = ValueOf<typeof MOVE>;

export const workspaceMove: Implementation = {
  ...builtin("workspace.move"),
  restrictions: ["paths"],
  define: (binding) =>
    typed({
      ...writing(binding),
      description: "Give a file or a folder a new path. It overwrites nothing.",
      parameters: MOVE,
      load: async (...at) => (await code()).removalBackend(...at),
    }),
};
