import { dirname } from "node:path";
import { statIfPresent } from "../../base/files.ts";
import { objectSchema } from "../../base/typed_schema.ts";
import type { Grant } from "../../sandbox/grants.ts";
import type { BackendSite } from "../backend.ts";
import { fileScope, scopePaths } from "./scope.ts";
import {
  type Binding,
  type BoundTool,
  builtin,
  type Definition,
  type Implementation,
  typed,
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
    load: async (...at: [BoundTool, BackendSite]) =>
      (await import("./edit_backend.ts")).editBackend(...at),
  } satisfies Partial<Definition>;
}

export const workspacePatch: Implementation = {
  ...builtin("workspace.patch"),
  restrictions: ["paths"],
  define: (binding) =>
    typed({
      ...writing(binding),
      description: "Replace one passage of a text file.",
      parameters: objectSchema({
        path: FILE_PATH,
        old_text: {
          type: "string",
          minLength: 1,
          description: "The exact text to replace. It must occur once, so include enough around it",
        },
        new_text: { type: "string", description: "What to put in its place" },
      }, ["path", "old_text", "new_text"]),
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
    }),
};
