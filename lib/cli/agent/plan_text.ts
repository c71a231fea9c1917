// The pieces of a plan as a person reads them.
import { isObject, type JsonObject } from "../../base/json.ts";
import { describeReach } from "../../config/consent.ts";
import type { Reach } from "../../config/reach.ts";
import type { Verdict } from "../../core/authority.ts";
import type { ToolView } from "../../resolve/describe.ts";
import type { Grant } from "../../sandbox/grants.ts";
import { bold, columns, dim, green, print, red, type Text, yellow } from "../terminal.ts";

export function verdictText(verdict: Verdict): Text {
  return verdict === "allowed"
    ? green(verdict)
    : verdict === "denied"
    ? red(verdict)
    : yellow("needs approval");
}

/** `key = value, …` */
export function pairs(values: object): string {
  return Object.entries(values).filter(([, value]) => value !== undefined)
    .map(([key, value]) => `${key} = ${JSON.stringify(value)}`).join(", ");
}

function signature(schema: JsonObject | null): string {
  if (!schema) return "unresolved until the server is started";
  const required = Array.isArray(schema.required) ? schema.required : [];
  const names = Object.keys(isObject(schema.properties) ? schema.properties : {});
  return names.map((name) => required.includes(name) ? name : `[${name}]`).join(", ") || "none";
}

/** Prints labelled values, leaving out the empty ones. */
export function printFields(
  fields: readonly (readonly [string, Text | null | undefined])[],
  indent = "  ",
): void {
  print(columns(fields.flatMap(([label, value]) => value ? [[dim(label), value]] : []), indent));
}

export function grantFields(holder: string, grants: readonly Grant[]): [string, Text][] {
  return grants.map(({ kind, target, why }) => [holder, `${kind} ${target}  (${why})`]);
}

/** The capabilities that a tool's calls need, also those that depend on an argument. */
export function needsText(tool: ToolView): string {
  const conditional = tool.conditional_capabilities.map((rule) =>
    `; ${rule.capabilities.join(", ")} when ${rule.argument} = ${JSON.stringify(rule.equals)}`
  );
  return tool.capabilities.join(", ") + conditional.join("");
}

/** What a sandboxed tool's programs see. */
export function sandboxFields({ sandbox }: ToolView): [string, Text][] {
  if (!sandbox) return [];
  return [
    ["sandbox writes", sandbox.write.join(", ")],
    ["sandbox reads", sandbox.read.join(", ")],
    ["sandbox hosts", sandbox.hosts.join(", ") || "none"],
    ["sandbox limits", pairs(sandbox.limits)],
  ];
}

export function toolFields(tool: ToolView): [string, Text | null][] {
  return [
    ["implementation", `${tool.implementation} (version ${tool.version}, ${tool.trust_class})`],
    ["arguments", signature(tool.input_schema)],
    ["remote metadata", tool.remote_metadata ?? null],
    ["config", pairs(tool.config)],
    ["fixed", pairs(tool.fixed)],
    ["restrictions", pairs(tool.restrictions)],
    ["needs", needsText(tool)],
    ...sandboxFields(tool),
    [
      "first",
      tool.preparation &&
      `${tool.preparation.name}, which needs ${tool.preparation.capabilities.join(", ")}`,
    ],
    ...grantFields("worker", tool.grants.worker),
    ...grantFields("supervisor", tool.grants.supervisor),
    ["warning", tool.warning && yellow(tool.warning)],
  ];
}

export function printReach(reach: readonly Reach[]): void {
  if (reach.length) print("\n", bold("Reach"), dim(" (needs `ctx trust`)"));
  for (const item of reach) print("  ", describeReach(item));
}
