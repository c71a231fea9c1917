// The continual harness, as a run sees it.
import { dirname, join } from "node:path";
import * as z from "zod/mini";
import { realPathIfVisible } from "../../base/paths.ts";
import { objectSchema, type ValueOf } from "../../base/typed_schema.ts";
import { table } from "../../config/fields.ts";
import type { Workspace } from "../../config/workspace.ts";
import { type HarnessConfig, loadConfig, STATE_FILE } from "../../harness/config.ts";
import {
  GET_STATE_DESCRIPTION,
  REFINE_DESCRIPTION,
  REFINE_FIELDS,
  scopeArgument,
} from "../../harness/schemas.ts";
import { type HarnessScope, SCOPES } from "../../harness/types.ts";
import type { Grant } from "../../sandbox/grants.ts";
import { type Binding, builtin, type Implementation, typed } from "../implementation.ts";

/** The harness's folders for runs in this workspace, with symlinks left as they are. */
export function harnessConfig({ root, locations }: Workspace): HarnessConfig {
  const { harnessEnv: env = {}, cwd } = locations;
  return loadConfig({ env, cwd, root });
}

/** The real paths of the harness's folders for runs in this workspace. */
export function harnessFolders(workspace: Workspace): HarnessConfig {
  const { localDir, globalDir } = harnessConfig(workspace);
  return {
    localDir: realPathIfVisible(localDir),
    globalDir: globalDir && realPathIfVisible(globalDir),
  };
}

/** What the supervisor needs to use `scopes`: each folder, and the one its state file links to. */
export function scopeGrants(
  workspace: Workspace,
  scopes: readonly HarnessScope[],
  kinds: readonly ("read" | "write")[],
): Grant[] {
  const folders = harnessFolders(workspace);
  return scopes.flatMap((scope) => {
    const folder = folders[`${scope}Dir`];
    if (!folder) return [];
    const targets = new Set([folder, dirname(realPathIfVisible(join(folder, STATE_FILE)))]);
    return kinds.flatMap((kind) =>
      [...targets].map((target) => ({ kind, target, why: `the ${scope} harness` }))
    );
  });
}

/** The scopes that a binding may reach, its default first. Unless it says otherwise, both. */
function scopesOf(binding: Binding): HarnessScope[] {
  const schema = table({ scopes: z.optional(z.array(z.enum(SCOPES))) });
  const named = binding.restrictions(schema)?.scopes ?? SCOPES;
  if (named.length === 0) {
    binding.report(
      ["restrictions", "scopes"],
      '"scopes" is empty, so the tool could reach nothing',
      "name a scope, or remove the key",
    );
  }
  return SCOPES.filter((scope) => named.includes(scope));
}

const stateParameters = (scopes: HarnessScope[]) =>
  objectSchema({
    scope: scopeArgument(scopes),
    offset: { type: "integer", minimum: 0, description: "The byte to go on from, if cut" },
  });
const refineParameters = (scopes: HarnessScope[]) =>
  objectSchema({ ...REFINE_FIELDS, scope: scopeArgument(scopes) }, ["summary", "edits"]);

export type StateArguments = ValueOf<ReturnType<typeof stateParameters>>;
export type RefineArguments = ValueOf<ReturnType<typeof refineParameters>>;

export const harnessGetState: Implementation = {
  ...builtin("harness.get_state"),
  restrictions: ["scopes"],
  define(binding) {
    const scopes = scopesOf(binding);
    return typed({
      description: GET_STATE_DESCRIPTION,
      parameters: stateParameters(scopes),
      capabilities: ["read_only"],
      repeatable: true,
      load: async (...at) => (await import("./backend.ts")).getState(scopes[0]!, ...at),
      supervisorGrants: scopeGrants(binding.workspace, scopes, ["read"]),
    });
  },
};

/** The global scope reaches the prompts of every project and host, so writing it needs more. */
export const harnessRefine: Implementation = {
  ...builtin("harness.refine"),
  restrictions: ["scopes"],
  define(binding) {
    const scopes = scopesOf(binding);
    return typed({
      description: REFINE_DESCRIPTION,
      parameters: refineParameters(scopes),
      capabilities: scopes[0] === "global"
        ? ["workspace_write", "external_side_effect"]
        : ["workspace_write"],
      conditional: scopes[1]
        ? [{ argument: "scope", equals: "global", capabilities: ["external_side_effect"] }]
        : [],
      repeatable: false,
      load: async (_, site) => (await import("./backend.ts")).refine(scopes[0]!, site),
      supervisorGrants: scopeGrants(binding.workspace, scopes, ["read", "write"]),
    });
  },
};
