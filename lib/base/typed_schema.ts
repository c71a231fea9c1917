// JSON Schemas whose values' types follow from them, so that a shape is written once.
import type { Json, JsonObject } from "./json.ts";

/** The schema of an object that has exactly these properties. */
export type ObjectSchema<Properties = JsonObject, Required = string[]> = {
  type: "object";
  properties: Properties;
  required: Required;
  additionalProperties: false;
};

/** The type of the values that fit a schema. It knows `enum`, `type`, `items` and object schemas. */
export type ValueOf<Schema> = Schema extends { enum: (infer Member)[] } ? Member
  : Schema extends { type: "string" } ? string
  : Schema extends { type: "integer" | "number" } ? number
  : Schema extends { type: "boolean" } ? boolean
  : Schema extends { type: "array"; items: infer Item } ? ValueOf<Item>[]
  : Schema extends ObjectSchema<infer Properties, (infer Name)[]> ?
      & { [Key in keyof Properties & Name]: ValueOf<Properties[Key]> }
      & { [Key in Exclude<keyof Properties, Name>]?: ValueOf<Properties[Key]> }
  : Schema extends { type: "object" } ? JsonObject
  : Json;

export function objectSchema<
  const Properties extends JsonObject,
  Name extends keyof Properties & string = never,
>(properties: Properties, required: Name[] = []): ObjectSchema<Properties, NoInfer<Name>[]> {
  return { type: "object", properties, required, additionalProperties: false };
}
