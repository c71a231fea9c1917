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
import { OFFSET } from "../output.ts";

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
  base: { type: "string", maxLength: 256, description: "A commit, or a range: main...HEAD" },
  staged: { type: "boolean" },
  path: { type: "string" },
  offset: OFFSET,
});

export type DiffArguments = ValueOf<typeof DIFF>;

export const gitDiff: Implementation = {
  ...builtin("git.diff"),
  define: (binding) =>
    typed({
      ...asking(binding),
      description:
        "Name all changed files, then show their diffs; by default the unstaged changes.",
      parameters: DIFF,
      load: async (...at) => (await code()).diffBackend(...at),
    }),
};

const LOG = objectSchema({
  range: { type: "string", maxLength: 256, description: "A commit, or a range: main..HEAD" },
  path: { type: "string" },
  limit: { type: "integer", minimum: 1, maximum: 1000, description: "1 gives the whole message" },
  offset: OFFSET,
});

export type LogArguments = ValueOf<typeof LOG>;

export const gitLog: Implementation = {
  ...builtin("git.log"),
  define: (binding) =>
    typed({
      ...asking(binding),
      description: "List commits, newest first.",
      parameters: LOG,
      load: async (...at) => (await code()).logBackend(...at),
    }),
};
