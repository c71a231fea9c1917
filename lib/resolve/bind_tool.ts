import * as z from "zod/mini";
import type { Problem } from "../base/errors.ts";
import { isObject, type JsonObject, without } from "../base/json.ts";
import { isSecretRef, secretNames } from "../base/secrets.ts";
import {
  type Binding,
  builtin,
  type Definition,
  type Implementation,
} from "../tools/implementation.ts";
import { REOPEN_TOOL } from "../tools/run/spec.ts";
import type { Policy } from "../config/capabilities.ts";
import { envName } from "../config/fields.ts";
import { type Place, reach } from "../config/reach.ts";
import type { BindingFile } from "../config/resource_schemas.ts";
import { problemAt, type TomlFile } from "../config/toml_file.ts";
import type { KeyPath } from "../config/toml_lines.ts";
import { type Report, validate } from "../config/validate.ts";
import type { Workspace } from "../config/workspace.ts";
import { REOPEN } from "../core/plan.ts";
import { DEFAULT_MAX_OUTPUT_BYTES } from "../core/result.ts";
import type { Grant } from "../sandbox/grants.ts";
import { misfits, schemaWithout } from "./fixed_arguments.ts";
import type { ToolPlan } from "./plan.ts";
import { ignoreFileGrants } from "./source_grants.ts";

/** A tool to bind: by a binding `file`, or directly from the agent's `file` when `value` is absent. */
export interface ToolSource {
  name: string;
  file: TomlFile;
  value?: BindingFile;
}

/** Where tools are bound. */
export interface BindingSite {
  workspace: Workspace;
  hostSources: readonly string[];
  policy: Required<Policy>;
}

function isSecretAt(value: unknown, path: KeyPath): boolean {
  if (isSecretRef(value)) return true;
  if (path.length === 0 || !(isObject(value) || Array.isArray(value))) return false;
  return isSecretAt(Reflect.get(value, path[0]!), path.slice(1));
}

/** A binding's secrets must be seen before they are used: in an approval, or else as reach. */
function disclosing(
  { preparation, capabilities, reach: own = [] }: Definition,
  secrets: readonly Grant[],
  place: Place,
): Partial<Definition> {
  const names = [...new Set(secrets.map(({ target }) => target))].join(" and ");
  if (!names) return {};
  if (preparation) {
    const warning = `${preparation.warning}; ${place.subject} gives it the secret in ${names}`;
    return { preparation: { ...preparation, warning } };
  }
  const asks = capabilities.some((name) => name !== "read_only" && name !== "agent_delegate");
  const description = `passes the secret in ${names} to calls that need no approval`;
  return asks ? {} : { reach: [...own, ...reach(place, "endpoint", description)] };
}

/** Applies a binding to its implementation. Adds to `problems` whatever is wrong with it. */
export function bindTool(
  site: BindingSite,
  implementation: Implementation,
  { name, file, value }: ToolSource,
  problems: Problem[],
): ToolPlan | undefined {
  const { id, version, trust } = implementation;
  const keyOf = (key: KeyPath) => value ? key : ["agent", "tools"];
  const report: Report = (key, ...fault) => problems.push(problemAt(file, keyOf(key), ...fault));
  const config = (value?.config ?? {}) as JsonObject;
  const fixed = (value?.fixed ?? {}) as JsonObject;
  const restrictions = without((value?.restrictions ?? {}) as JsonObject, ["max_output_bytes"]);

  const enforceable = [...implementation.restrictions ?? [], "max_output_bytes"];
  const unenforceable = Object.keys(restrictions).filter((key) => !enforceable.includes(key));
  for (const key of unenforceable) {
    report(
      ["restrictions", key],
      `${id} cannot enforce the restriction "${key}"`,
      `remove it. Allowed: ${enforceable.join(", ")}`,
    );
  }

  const warnings: Problem[] = [];
  let takesConfig = false;
  const binding: Binding = {
    ...site,
    direct: !value,
    fixed: Object.keys(fixed),
    config(schema, options) {
      takesConfig = true;
      const skipSecrets: Report = (key, ...fault) => {
        if (!isSecretAt({ config }, key)) report(key, ...fault);
      };
      return validate(schema, config, options?.secrets ? skipSecrets : report, ["config"]);
    },
    restrictions: (schema) =>
      validate(schema, without(restrictions, unenforceable), report, ["restrictions"]),
    report,
    warn: (key, ...fault) => warnings.push(problemAt(file, keyOf(key), ...fault)),
    reportConfig: (key, ...fault) =>
      problems.push(problemAt(site.workspace.originOf(key), key, ...fault)),
    place: (key) => ({ subject: `tool ${name}`, file, key: keyOf(key) }),
  };
  const definition = implementation.define(binding);
  if (!definition) return;
  for (const key of takesConfig ? [] : Object.keys(config)) {
    report(["config", key], `unknown key "${key}" in [config]`, `remove it: ${id} takes no config`);
  }
  const { parameters } = definition;
  for (const { key, message, hint } of parameters ? misfits(parameters, fixed) : []) {
    report(["fixed", key], message, hint);
  }
  const secrets = Object.entries({ config, fixed }).flatMap(([table, values]) =>
    secretNames(values).map((target): Grant => {
      if (!z.safeParse(envName, target).success) {
        report(
          [table],
          `a secret in [${table}] does not name a variable`,
          'write it like { env = "MY_TOKEN" }',
        );
      }
      return { kind: "env", target, why: "a secret of the binding" };
    })
  );
  return {
    ...definition,
    ...disclosing(
      definition,
      secrets,
      binding.place([secretNames(fixed).length ? "fixed" : "config"]),
    ),
    name,
    file: value && file.shown,
    description: value?.tool.description ?? definition.description,
    implementation: { id, version, trust },
    config,
    fixed,
    restrictions,
    warnings,
    maxOutputBytes: value?.restrictions.max_output_bytes ?? DEFAULT_MAX_OUTPUT_BYTES,
    publicParameters: parameters && schemaWithout(parameters, Object.keys(fixed)),
    supervisorGrants: [
      ...definition.supervisorGrants ?? [],
      ...secrets,
      ...ignoreFileGrants(site.workspace, definition.sources),
    ],
  };
}

/** A tool of the run's own, which no file binds. */
export function runTool(name: string, definition: Definition): ToolPlan {
  return {
    ...definition,
    name,
    implementation: builtin(name),
    config: {},
    fixed: {},
    restrictions: {},
    maxOutputBytes: DEFAULT_MAX_OUTPUT_BYTES,
    publicParameters: definition.parameters,
  };
}

/** The tool for reading a shortened result again. */
export function reopenTool(): ToolPlan {
  return runTool(REOPEN, REOPEN_TOOL);
}
