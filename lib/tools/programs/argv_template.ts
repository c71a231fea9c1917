// The `argv` of `builtin.command`. The binding decides the program and its options; a call fills in
// values, each within one argument.
import { basename } from "node:path";
import { CtxError } from "../../base/errors.ts";
import { isObject, type Json, type JsonObject, own } from "../../base/json.ts";
import { suggest } from "../../base/suggest.ts";

/** An `argv` with its parameters' schemas. Braces around any other name are plain text. */
export interface ArgvTemplate {
  argv: readonly string[];
  properties: JsonObject;
}

const PLACEHOLDER = /\{([\p{L}_][\p{L}\p{N}_-]*)\}/gu;
const SHELL = /^((ba|da|z|k|a|fi)?sh|cmd|pwsh|powershell)(\.exe)?$/i;
const CODE_OPTION = /^(-[a-z]*c|\/[ck]|-command)$/i;

function namesIn(item: string): string[] {
  return [...item.matchAll(PLACEHOLDER)].map((match) => match[1]!);
}

/** The parameters that `item` is filled from. */
function parametersIn(item: string, properties: JsonObject): string[] {
  return namesIn(item).filter((name) => Object.hasOwn(properties, name));
}

/** Whether the binding lists every value that a parameter can have. */
function isClosed(schema: Json | undefined): boolean {
  return isObject(schema) && ("enum" in schema || "const" in schema || isClosed(schema.items));
}

/** The text of `item` before its first placeholder. */
function leadOf(item: string, properties: JsonObject): string {
  return item.slice(0, item.indexOf(`{${parametersIn(item, properties)[0]}}`));
}

function itemFault({ argv, properties }: ArgvTemplate, at: number): [string, string] | undefined {
  const item = argv[at]!;
  const names = parametersIn(item, properties);
  const [first] = namesIn(item);
  if (item.includes("\0")) return ["an item of argv holds a NUL", "remove it"];
  if (!names.length) {
    if (item !== `{${first}}`) return;
    const declared = Object.keys(properties);
    return [
      `argv uses ${item}, which is not among the parameters`,
      declared.length ? suggest(first!, declared) : `add parameters = { ${first} = "string" }`,
    ];
  }
  if (at === 0) return ["a call cannot choose the program", "name it, or use process.exec"];
  if (names.every((name) => isClosed(properties[name]))) return;
  const shell = argv.slice(0, at).some((earlier) => SHELL.test(basename(earlier)));
  if (shell && CODE_OPTION.test(argv[at - 1]!)) {
    return [
      `a shell would run the value of {${names[0]}} as code`,
      `pass it as an argument: ["sh", "-c", 'echo "$1"', "sh", "{${names[0]}}"]`,
    ];
  }
  if (/^(-|--[^=]*)$/.test(leadOf(item, properties))) {
    return [
      `"${item}" lets a call choose an option`,
      `write --option={${names[0]}}, or list the allowed values in the parameter's enum`,
    ];
  }
}

/** What is wrong with a template, as `[message, hint]`. */
export function templateFaults(template: ArgvTemplate): [string, string][] {
  const { argv, properties } = template;
  const faults = argv.map((_, at) => itemFault(template, at)).filter((fault) => !!fault);
  if (faults.length) return faults;
  const used = argv.flatMap((item) => parametersIn(item, properties));
  return Object.keys(properties).filter((name) => !used.includes(name)).map((name) => [
    `the parameter "${name}" is not used in argv`,
    `add "{${name}}" to argv, or remove the parameter`,
  ]);
}

function textOf(value: Json): string {
  return typeof value === "string" ? value : JSON.stringify(value);
}

/**
 * The argv of a call. A list fills a whole item with one argument for each member, and an item is
 * left out when a value for it is missing. `fixed` names the values that come from the binding.
 */
export function fillArgv(
  { argv, properties }: ArgvTemplate,
  args: JsonObject,
  fixed: readonly string[] = [],
): string[] {
  const valueOf = (name: string) => own(args, name) ?? (properties[name] as JsonObject).default;
  const isChosenByCall = (name: string) =>
    (own(args, name) ?? null) !== null && !fixed.includes(name) && !isClosed(properties[name]);

  return argv.flatMap((item) => {
    const names = parametersIn(item, properties);
    if (!names.length) return [item];
    if (names.some((name) => valueOf(name) === undefined)) return [];
    const filled = item === `{${names[0]}}` ? [valueOf(names[0]!)!].flat().map(textOf) : [
      item.replace(PLACEHOLDER, (all, name) => names.includes(name) ? textOf(valueOf(name)!) : all),
    ];
    const chosen = names.find(isChosenByCall);
    const lead = leadOf(item, properties);
    for (const text of chosen ? filled : []) {
      const refuse = (why: string) =>
        new CtxError("invalid_value", `invalid arguments: "${chosen}" ${why}`);
      if (text.includes("\0")) throw refuse("cannot hold a NUL");
      // Also after "--", which `npm test --` and others use to pass options on.
      if (!lead && text.startsWith("-")) {
        throw refuse('would start an argument with "-", which the program may take for an option');
      }
      // `-n` alone would take the next argument for its value.
      if (text === lead && /^-[^=]+$/.test(lead)) throw refuse("cannot be empty");
    }
    return filled;
  });
}
