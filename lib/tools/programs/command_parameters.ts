import { isObject, type Json, type JsonObject } from "../../base/json.ts";
import { objectSchema } from "../../base/typed_schema.ts";

function entriesOf(written: JsonObject | Json[]): [string, Json][] {
  if (!Array.isArray(written)) return Object.entries(written);
  return written.map((item) => {
    if (!isObject(item)) return [String(item), "string"];
    const { name = "", ...schema } = item;
    return [String(name), schema];
  });
}

function isWholeSchema(written: JsonObject): boolean {
  const { type, properties } = written;
  return type === "object" || isObject(properties) && Object.values(properties).every(isObject);
}

/**
 * The JSON Schema that `parameters` stands for. It may be one already, a table of name to schema
 * or type, or a list of names or of `{name, …}`. In the short forms a parameter is a required
 * string unless it says otherwise or has a default.
 */
export function parameterSchema(written: JsonObject | Json[]): JsonObject {
  if (isObject(written) && isWholeSchema(written)) return { ...objectSchema({}), ...written };
  const required: string[] = [];
  const properties = entriesOf(written).map(([name, entry]) => {
    const schema: JsonObject = isObject(entry) ? { ...entry } : { type: entry };
    const { required: said } = schema;
    if (typeof said === "boolean") delete schema.required;
    if (typeof said === "boolean" ? said : !("default" in schema)) required.push(name);
    const typed = ["type", "enum", "const", "anyOf", "oneOf"].some((key) => key in schema);
    return [name, typed ? schema : { type: "string", ...schema }];
  });
  return objectSchema(Object.fromEntries(properties), required);
}
