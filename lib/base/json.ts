import { InputError, messageOf } from "./errors.ts";

/** Any JSON value. */
export type Json = null | boolean | number | string | Json[] | JsonObject;

/** A JSON object. */
export type JsonObject = { [key: string]: Json };

/** The deepest nesting accepted from outside, so that recursive code cannot overflow the stack. */
export const MAX_JSON_DEPTH = 64;

/** Whether `value` is an object other than an array. */
export function isObject(value: unknown): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** Whether `value` nests deeper than `levels`. */
export function nestsTooDeep(value: unknown, levels: number = MAX_JSON_DEPTH): boolean {
  if (typeof value !== "object" || value === null) return false;
  return levels === 0 || Object.values(value).some((item) => nestsTooDeep(item, levels - 1));
}

/** Parses JSON from outside. `subject` names it in the error. */
export function parseJson(text: string, subject: string): Json {
  let value: Json;
  try {
    value = JSON.parse(text);
  } catch (cause) {
    throw new InputError("invalid_json", `${subject} is not valid JSON: ${messageOf(cause)}`, {
      hint: "correct the JSON and try again",
      cause,
    });
  }
  if (nestsTooDeep(value)) {
    throw new InputError("too_deep", `${subject} nests deeper than ${MAX_JSON_DEPTH} levels`, {
      hint: "flatten the value",
    });
  }
  return value;
}

/** The value that `text` holds, or undefined when it is not JSON. */
export function jsonIfValid(text: string): Json | undefined {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** The object that `text` holds, or undefined when it holds anything else. */
export function objectIn(text: string): JsonObject | undefined {
  const value = jsonIfValid(text);
  return isObject(value) ? value : undefined;
}

/** JSON with sorted keys: equal values give equal text. */
export function canonicalJson(value: unknown): string {
  return JSON.stringify(
    value,
    (_key, item) =>
      isObject(item)
        ? Object.fromEntries(Object.entries(item).sort(([a], [b]) => a < b ? -1 : 1))
        : item,
  );
}

/** `record[key]`, for a key from outside: `constructor` and `__proto__` find nothing inherited. */
export function own<T>(record: Readonly<Record<string, T>>, key: string): T | undefined {
  return Object.hasOwn(record, key) ? record[key] : undefined;
}

/** `object` less some keys. */
export function without(object: JsonObject, keys: readonly string[]): JsonObject {
  return Object.fromEntries(Object.entries(object).filter(([key]) => !keys.includes(key)));
}
