import { fingerprint } from "../base/hash.ts";
import { without } from "../base/json.ts";
import { compileSchema } from "../base/json_schema.ts";
import type { Discovered } from "../core/events.ts";
import type { Tool } from "../core/plan.ts";
import { schemaWithout, secretKeys } from "../resolve/fixed_arguments.ts";
import { toolIdentity } from "../resolve/identity.ts";
import type { ToolPlan } from "../resolve/plan.ts";
import { isFileEdit } from "./staging_rules.ts";

/** A planned tool as a model is offered it. `discovered` is what its preparation found. */
export function readyTool(plan: ToolPlan, discovered?: Discovered): Tool {
  const { name, fixed } = plan;
  const all = plan.parameters ?? discovered!.parameters;
  const parameters = schemaWithout(all, Object.keys(fixed));
  const description = plan.description || discovered?.description || "";
  const checkPublic = compileSchema(parameters);
  const checkEffective = Object.keys(fixed).length
    ? compileSchema(schemaWithout(all, secretKeys(fixed)))
    : undefined;
  return {
    ...plan,
    contained: plan.contained || isFileEdit(plan),
    spec: { name, description, parameters, implementation: plan.implementation.id },
    binding: fingerprint(toolIdentity(plan)),
    faultsOf(given) {
      const taken = Object.keys(given).filter((key) => Object.hasOwn(fixed, key));
      if (taken.length) {
        return taken.map((key) => `"${key}" is fixed by the binding and cannot be given`);
      }
      const faults = checkPublic(given);
      if (faults.length || !checkEffective) return faults;
      return checkEffective(without({ ...given, ...fixed }, secretKeys(fixed)));
    },
  };
}
