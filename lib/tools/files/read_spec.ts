import type { JsonObject } from "../../base/json.ts";
import { LINE_RANGE } from "../../base/line_range.ts";
import { table, text } from "../../config/fields.ts";
import { fileScope, scopePaths } from "./scope.ts";
import {
  type Binding,
  builtin,
  type Definition,
  type Implementation,
  objectSchema,
} from "../implementation.ts";

function reading(
  binding: Binding,
  description: string,
  parameters: JsonObject,
  root?: string,
): Definition {
  const { scope, reach } = fileScope(binding, root);
  return {
    description,
    parameters,
    capabilities: ["read_only"],
    repeatable: true,
    settings: scope,
    workerGrants: scopePaths(scope).map((target) => ({ kind: "read", target, why: "reads files" })),
    reach,
  };
}

/** The `path` argument of a tool that takes one file of the workspace. */
export const FILE_PATH = {
  type: "string",
  description: "The file's path, relative to the workspace",
};
const FOLDER_PATH = {
  type: "string",
  description: "A folder, relative to the workspace; by default all of it",
};

export const scopedFileRead: Implementation = {
  ...builtin("scoped_file_read", "files.readPage"),
  restrictions: ["paths"],
  define(binding) {
    const root = binding.config(table({ root: text }))?.root;
    if (root === undefined) return;
    const parameters = objectSchema({
      path: { type: "string", description: `The file's path, relative to ${root}` },
      offset: { type: "integer", minimum: 0, description: "The byte to start at" },
      max_bytes: { type: "integer", minimum: 1, description: "The most bytes to return" },
    }, ["path"]);
    return reading(binding, `Read a text file under ${root}.`, parameters, root);
  },
};

export const workspaceRead: Implementation = {
  ...builtin("workspace.read", "files.readLines"),
  restrictions: ["paths"],
  define: (binding) =>
    reading(
      binding,
      "Read a text file, or a range of its lines.",
      objectSchema({ path: FILE_PATH, ...LINE_RANGE }, ["path"]),
    ),
};

export const workspaceList: Implementation = {
  ...builtin("workspace.list", "files.list"),
  define: (binding) =>
    reading(
      binding,
      "List the files under a folder, less those that .gitignore names.",
      objectSchema({
        path: FOLDER_PATH,
        glob: {
          type: "string",
          maxLength: 256,
          description: "Only matching files, such as **/*.ts",
        },
      }),
    ),
};

export const workspaceSearch: Implementation = {
  ...builtin("workspace.search", "files.grep"),
  define: (binding) =>
    reading(
      binding,
      "Find the lines that contain an exact text. Gives path:line: text.",
      objectSchema({
        query: { type: "string", minLength: 1, description: "Literal, case-sensitive text" },
        path: FOLDER_PATH,
        limit: {
          type: "integer",
          minimum: 1,
          maximum: 1000,
          description: "The most lines; by default 100",
        },
      }, ["query"]),
    ),
};
