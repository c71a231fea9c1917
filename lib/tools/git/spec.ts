import type { JsonObject } from "../../base/json.ts";
import { programGrants } from "../../sandbox/process.ts";
import { fileScope } from "../files/scope.ts";
import {
  type Binding,
  builtin,
  type Definition,
  type Implementation,
  objectSchema,
} from "../implementation.ts";

function asking(binding: Binding, description: string, properties: JsonObject): Definition {
  return {
    description,
    parameters: objectSchema(properties),
    capabilities: ["read_only"],
    repeatable: true,
    settings: fileScope(binding).scope,
    supervisorGrants: programGrants("git", "reads the repository, with fixed options"),
  };
}

export const gitStatus: Implementation = {
  ...builtin("git.status", "git.status"),
  define: (binding) =>
    asking(binding, "Show the branch and the changed files, as `git status --short` does.", {}),
};

export const gitDiff: Implementation = {
  ...builtin("git.diff", "git.diff"),
  define: (binding) =>
    asking(binding, "Show changes to tracked files as a diff; by default the unstaged ones.", {
      base: {
        type: "string",
        maxLength: 256,
        description: "A commit or branch to compare with, such as HEAD, or a range: main...HEAD",
      },
      staged: { type: "boolean", description: "Show what is staged, not the working files" },
      path: { type: "string", description: "Only this file or folder, relative to the workspace" },
      offset: { type: "integer", minimum: 0, description: "Where to go on, as a cut result says" },
    }),
};
