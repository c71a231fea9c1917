import { LINE_RANGE } from "../../base/line_range.ts";
import { objectSchema, type ValueOf } from "../../base/typed_schema.ts";
import { table, text } from "../../config/fields.ts";
import {
  type Binding,
  builtin,
  type Definition,
  type Implementation,
  typed,
} from "../implementation.ts";
import { OFFSET } from "../output.ts";
import { fileScope, scopePaths } from "./scope.ts";

const code = () => import("./read_backend.ts");
const treeCode = () => import("./tree_backend.ts");

function reading(binding: Binding, root?: string) {
  const { scope, reach } = fileScope(binding, root);
  return {
    capabilities: ["read_only"],
    repeatable: true,
    scope,
    workerGrants: scopePaths(scope).map((target) => ({ kind: "read", target, why: "reads files" })),
    reach,
  } satisfies Partial<Definition>;
}

/** The `path` argument of a tool that takes one file of the workspace. */
export const FILE_PATH = {
  type: "string",
  description: "Relative to the workspace",
} as const;
const FOLDER_PATH = { type: "string", description: "A folder; by default the workspace" } as const;
const GLOB = { type: "string", maxLength: 256, description: "Such as *.ts, or !tests/**" } as const;

const pageParameters = (root: string) =>
  objectSchema({
    path: { type: "string", description: `The file's path, relative to ${root}` },
    offset: { type: "integer", minimum: 0, description: "The byte to start at" },
    max_bytes: { type: "integer", minimum: 1, description: "The most bytes to return" },
  }, ["path"]);
export type PageArguments = ValueOf<ReturnType<typeof pageParameters>>;

export const scopedFileRead: Implementation = {
  ...builtin("scoped_file_read"),
  restrictions: ["paths"],
  define(binding) {
    const root = binding.config(table({ root: text }))?.root;
    if (root === undefined) return;
    return typed({
      ...reading(binding, root),
      description: `Read a text file under ${root}.`,
      parameters: pageParameters(root),
      load: async (...at) => (await code()).pageBackend(...at),
    });
  },
};

const READ = objectSchema({ path: FILE_PATH, ...LINE_RANGE }, ["path"]);
export type ReadArguments = ValueOf<typeof READ>;

export const workspaceRead: Implementation = {
  ...builtin("workspace.read"),
  restrictions: ["paths"],
  define: (binding) =>
    typed({
      ...reading(binding),
      description:
        "Read a file, or some of its lines. Each comes after its number and a tab. Also reads images, PDF and Office files.",
      parameters: READ,
      load: async (...at) => (await code()).readBackend(...at),
    }),
};

const LIST = objectSchema({ path: FOLDER_PATH, glob: GLOB, offset: OFFSET });
export type ListArguments = ValueOf<typeof LIST>;

export const workspaceList: Implementation = {
  ...builtin("workspace.list"),
  define: (binding) =>
    typed({
      ...reading(binding),
      description: "List files, less those that git ignores.",
      parameters: LIST,
      load: async (...at) => (await treeCode()).listBackend(...at),
    }),
};

const GREP = objectSchema({
  query: { type: "string", minLength: 1, description: "Literal text, unless regex is set" },
  regex: { type: "boolean" },
  ignore_case: { type: "boolean" },
  path: { type: "string", description: "A file or folder" },
  glob: GLOB,
  context: { type: "integer", minimum: 0, maximum: 100, description: "Lines around each match" },
  limit: { type: "integer", minimum: 1, maximum: 1000 },
  offset: OFFSET,
}, ["query"]);
export type GrepArguments = ValueOf<typeof GREP>;

export const workspaceSearch: Implementation = {
  ...builtin("workspace.search"),
  define: (binding) =>
    typed({
      ...reading(binding),
      description: "Find lines in files. Gives path:line: text.",
      parameters: GREP,
      load: async (...at) => (await treeCode()).grepBackend(...at),
    }),
};
