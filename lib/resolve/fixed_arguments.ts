import { isObject, type JsonObject, own, without } from "../base/json.ts";
import { compileSchema } from "../base/json_schema.ts";
import { secretNames } from "../base/secrets.ts";
import { suggest } from "../base/suggest.ts";

/** An object schema less some properties. */
export function schemaWithout(schema: JsonObject, keys: readonly string[]): JsonObject {
  if (keys.length === 0) return schema;
  const { properties, required } = schema;
  return {
    ...schema,
    ...isObject(properties) ? { properties: without(properties, keys) } : {},
    ...Array.isArray(required)
      ? { required: required.filter((key) => !keys.includes(String(key))) }
      : {},
  };
}

/** The fixed arguments that hold a secret, which can be checked only once it is read. */
export function secretKeys(fixed: JsonObject): string[] {
  return Object.keys(fixed).filter((key) => secretNames([fixed[key]]).length > 0);
}

/** The fixed arguments that do not fit a tool's schema, and why. */
export function misfits(
  schema: JsonObject,
  fixed: JsonObject,
): { key: string; message: string; hint: string }[] {
  const properties = isObject(schema.properties) ? schema.properties : {};
  const secret = secretKeys(fixed);
  return Object.entries(fixed).flatMap(([key, value]) => {
    if (own(properties, key) === undefined) {
      if (schema.additionalProperties) return [];
      const hint = suggest(key, Object.keys(properties), "Arguments");
      return [{ key, message: `the tool has no argument "${key}" to fix`, hint }];
    }
    if (secret.includes(key)) return [];
    const { $schema = "", $defs = {}, definitions = {} } = schema;
    const [fault] = compileSchema({ $schema, $defs, definitions, properties })({ [key]: value });
    const hint = `give a value that fits ${JSON.stringify(properties[key])}`;
    return fault ? [{ key, message: `invalid fixed argument ${fault}`, hint }] : [];
  });
}
