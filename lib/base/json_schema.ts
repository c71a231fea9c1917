import { dereference, type Schema, Validator } from "@cfworker/json-schema";
import { messageOf } from "./errors.ts";
import { isObject, type Json, type JsonObject } from "./json.ts";

/** Lists what is wrong with a value; empty when it fits. */
export type SchemaCheck = (value: Json) => string[];

/** Keywords whose errors only say that an error below them exists. */
const SUMMARIES = new Set(["properties", "items", "prefixItems", "$ref", "allOf", "false"]);

function isStrictPattern(pattern: string): boolean {
  try {
    return !!new RegExp(pattern, "u");
  } catch {
    return false;
  }
}

/**
 * The library matches in Unicode mode, which refuses spellings that other languages take and that
 * real schemas hold: `\-`, `[\w-.]`, `(?P<name>`, `\A` and `\Z`. This says the same in that mode.
 */
export function strictPattern(pattern: string): string {
  if (isStrictPattern(pattern)) return pattern;
  return pattern.replace(/\\[wds]-|-(?=\\[wds])|\\.|\(\?P</gi, (found) => {
    if (found.endsWith("-") && found !== "\\-") return `${found.slice(0, -1)}\\x2d`;
    if (/^\\[^a-z\d]/i.test(found)) return `\\u{${found.charCodeAt(1).toString(16)}}`;
    return { "(?P<": "(?<", "\\A": "^", "\\Z": "$", "\\z": "$" }[found] ?? found;
  });
}

/** Each part of a schema by its address. The parts are the schema's own objects. */
function partsOf(schema: JsonObject): [parts: Schema[], known: Record<string, unknown>] {
  const known = dereference(schema as Schema);
  return [Object.values(known).filter((part) => typeof part === "object"), known];
}

function withStrictPatterns(schema: JsonObject): Schema {
  // Most schemas have no pattern, and a run compiles one for each tool.
  if (!JSON.stringify(schema).includes('"pattern')) return structuredClone(schema);
  const copy = structuredClone(schema);
  for (const part of partsOf(copy)[0]) {
    if (typeof part.pattern === "string") part.pattern = strictPattern(part.pattern);
    if (!isObject(part.patternProperties)) continue;
    part.patternProperties = Object.fromEntries(
      Object.entries(part.patternProperties).map(([key, value]) => [strictPattern(key), value]),
    );
  }
  // Again, to drop the addresses that the library noted on each part.
  return structuredClone(copy);
}

/** Compiles a JSON Schema. The library interprets it, so nothing from outside is evaluated. */
export function compileSchema(schema: JsonObject): SchemaCheck {
  const declared = String(schema.$schema);
  const draft = /draft-04/.test(declared) ? "4" : /draft-0[67]/.test(declared) ? "7" : "2020-12";
  const validator = new Validator(withStrictPatterns(schema), draft, false);
  return (value) => {
    let errors;
    try {
      ({ errors } = validator.validate(value));
    } catch (error) {
      return [`the schema cannot be applied: ${messageOf(error).split("\n")[0]}`];
    }
    // The library also reports a declared property that failed its own check as "additional".
    const failed = new Set(
      errors.filter((e) => e.keyword === "properties").map((e) => /".*"/.exec(e.error)?.[0]),
    );
    const causes = errors.filter(({ keyword, error }) =>
      !SUMMARIES.has(keyword) &&
      !(keyword === "additionalProperties" && failed.has(/".*"/.exec(error)?.[0]))
    );
    return (causes.length ? causes : errors).slice(0, 10).map((cause) => {
      const text = cause.error
        .replace(/^Property (".*") does not match additional.*/, "unknown property $1")
        .replace(/^Instance does not have required property (".*")\./, "missing property $1")
        .replace(/^Instance /, "");
      const at = cause.instanceLocation.slice(2);
      return at ? `${at}: ${text}` : text;
    });
  };
}

const TYPES = ["object", "array", "string", "number", "integer", "boolean", "null"];

/** Each keyword of one part that could never be applied, with the reason. */
function* faultsIn(part: Schema, known: Record<string, unknown>): Generator<[string, string]> {
  const type = [part.type ?? []].flat().find((name) => !TYPES.includes(name));
  if (type !== undefined) yield ["type", `unknown type ${JSON.stringify(type)}`];
  for (const key of ["required", "enum", "anyOf", "oneOf", "allOf"]) {
    if (part[key] && !Array.isArray(part[key])) yield [key, `"${key}" must be a list`];
  }
  const parts = Object.values(isObject(part.properties) ? part.properties : {});
  if (parts.some((value) => !isObject(value) && typeof value !== "boolean")) {
    yield ["properties", 'each of "properties" must be a schema, such as {"type": "string"}'];
  }
  if (part.$ref && !Object.hasOwn(known, part.__absolute_ref__ ?? part.$ref)) {
    yield ["$ref", `"$ref" ${part.$ref} is not in the same file`];
  }
  if (typeof part.pattern === "string" && !isStrictPattern(strictPattern(part.pattern))) {
    yield ["pattern", `the pattern ${part.pattern} is not a regular expression of JavaScript`];
  }
}

/** Why a schema that a person wrote could never be applied, if it could not. */
export function schemaFault(schema: Json): string | undefined {
  if (!isObject(schema)) return "it must be an object";
  try {
    const [parts, known] = partsOf(structuredClone(schema));
    return parts.flatMap((part) => [...faultsIn(part, known)])[0]?.[1];
  } catch (error) {
    return messageOf(error);
  }
}

/**
 * A schema from a server, less each keyword that could never be applied. That only widens it, and
 * the server checks a call again. Throws if its parts cannot even be told apart.
 */
export function withoutFaults(schema: JsonObject): JsonObject {
  const copy = structuredClone(schema);
  const [parts, known] = partsOf(copy);
  for (const part of parts) {
    for (const [keyword] of faultsIn(part, known)) {
      if (keyword !== "properties") delete part[keyword];
      else {
        // The names stay, since they are what a model needs most.
        const named = Object.entries(part.properties!);
        part.properties = Object.fromEntries(named.map(([k, v]) => [k, isObject(v) ? v : {}]));
      }
    }
  }
  return structuredClone(copy);
}
