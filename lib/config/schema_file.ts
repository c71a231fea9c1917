import { explain } from "../base/explain.ts";
import { MIB, readValidText } from "../base/files.ts";
import { isObject, type JsonObject, parseJson } from "../base/json.ts";
import { schemaFault } from "../base/json_schema.ts";

/** Reads a JSON Schema file. Gives undefined after reporting why it cannot be used. */
export function readSchemaFile(
  path: string,
  shown: string,
  report: (message: string, hint: string) => void,
): JsonObject | undefined {
  try {
    const schema = parseJson(readValidText(path, MIB, shown), shown);
    const fault = schemaFault(schema);
    if (isObject(schema) && !fault) return schema;
    report(`${shown} is not a usable JSON Schema: ${fault}`, "correct the schema");
  } catch (thrown) {
    const error = explain(thrown);
    if (error.code === "not_permitted") throw error;
    report(error.message, error.hint ?? "check the file");
  }
}
