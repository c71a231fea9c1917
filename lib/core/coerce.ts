// Small models, and servers that parse calls out of text, send "2" for 2 and null for "left out".
import { isObject, type Json, type JsonObject, own, parseJson } from "../base/json.ts";

function typesOf(schema: Json | undefined): Json[] {
  if (!isObject(schema)) return [];
  const choices = [schema.anyOf ?? schema.oneOf ?? []].flat();
  return [schema.type ?? [], choices.flatMap(typesOf)].flat();
}

/** Whether every number in `text` is read as exactly what it spells. */
function keepsNumbers(text: string): boolean {
  const numbers = text.replace(/"(?:[^"\\]|\\.)*"/g, "").match(/-?\d[\d.eE+-]*/g) ?? [];
  return numbers.every((spelled) => String(Number(spelled)) === spelled);
}

function unquoted(text: string, types: readonly Json[]): Json {
  if (types.length === 0 || types.includes("string")) return text;
  try {
    const value = parseJson(text, "an argument");
    return keepsNumbers(text) ? value : text;
  } catch {
    return text;
  }
}

function coercedValue(given: Json, schema: Json | undefined): Json {
  if (!isObject(schema)) return given;
  const value = typeof given === "string" ? unquoted(given, typesOf(schema)) : given;
  if (Array.isArray(value)) return value.map((item) => coercedValue(item, schema.items));
  return isObject(value) ? coerced(value, schema) : value;
}

/** `given` in the types that `schema` asks for, wherever that loses nothing. */
export function coerced(given: JsonObject, { properties, required }: JsonObject): JsonObject {
  return Object.fromEntries(
    Object.entries(given).flatMap(([key, value]) => {
      const schema = isObject(properties) ? own(properties, key) : undefined;
      const types = typesOf(schema);
      const isLeftOut = value === null && types.length && !types.includes("null") &&
        ![required].flat().includes(key);
      return isLeftOut ? [] : [[key, coercedValue(value, schema)]];
    }),
  );
}
