import { objectSchema, type ValueOf } from "../../base/typed_schema.ts";
import { programGrants } from "../../sandbox/process.ts";
import { fileScope } from "../files/scope.ts";
import {
  type Binding,
  builtin,
  type Definition,
  type Implementation,
  typed,
} from "../implementation.ts";

const code = () => import("./backend.ts");

function asking(binding: Binding) {
  return {
    capabilities: ["read_only"],
    repeatable: true,
    scope: fileScope(binding).scope,
    supervisorGrants: programGrants("git", "reads the repository, with fixed options"),
  } satisfies Partial<Definition>;
}

export const gitStatus: Implementation = {
  ...builtin("git.status"),
  define: (binding) =>
    typed({
      ...asking(binding),
      description: "Show the branch and the changed files, as `git status --short` does.",
      parameters: objectSchema({}),
      load: async (...at) => (await code()).statusBackend(...at),
    }),
};

const DIFF = objectSchema({
  base: {
    type: "string",
    maxLength: 256,
    description: "A commit or branch to compare with, such as HEAD, or a range: main...HEAD",
  },
  staged: { type: "boolean", description: "Show what is staged, not the working files" },
  path: { type: "string", description: "Only this file or folder, relative to the workspace" },
  offset: { type: "integer", minimum: 0, description: "Where to go on, as a cut result says" },
});

export type DiffArguments = ValueOf<typeof DIFF>;

export const gitDiff: Implementation = {
  ...builtin("git.diff"),
  define: (binding) =>
    typed({
      ...asking(binding),
      description: "Show changes to tracked files as a diff; by default the unstaged ones.",
      parameters: DIFF,
      load: async (...at) => (await code()).diffBackend(...at),
    }),
};
