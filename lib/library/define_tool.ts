import * as z from "zod/mini";
import { InputError } from "../base/errors.ts";
import type { JsonObject } from "../base/json.ts";
import { suggest } from "../base/suggest.ts";
import type { CompiledContext, CompiledTool } from "../tools/compiled/spec.ts";
import { CAPABILITIES, type Capability } from "../config/capabilities.ts";

type Schema = z.core.$ZodType;

/** A tool in the host's own code. Schemas may come from `zod` or `zod/mini`, version 4. */
export interface ToolDefinition<
  Input extends Schema,
  Config extends Schema,
  Restrictions extends Schema,
> {
  /** What a binding's `implementation` names, in a namespace of the host's: `acme.tickets.create`. */
  id: string;
  /** Change it when a call could mean something else: a paused run then refuses to resume. */
  version: string;
  description: string;
  /** The arguments: an object schema. */
  input: Input;
  /** Checks the result before the model sees it. */
  output?: Schema;
  /** The binding's `[config]`. Without it, a binding may give none. */
  config?: Config;
  /** The `[restrictions]` that `execute` enforces: an object schema. Any other fails validation. */
  restrictions?: Restrictions;
  /** What a call needs. The code runs with the host's permissions, so this must be truthful. */
  capabilities: readonly Capability[];
  /** Whether a call that may have finished is safe to repeat. By default, only if it is read-only. */
  repeatable?: boolean;
  /** Gives a string or any JSON value. What it throws goes to the model as the call's error. */
  execute(
    input: z.output<Input>,
    context: CompiledContext<z.output<Config>, z.output<Restrictions>>,
  ): unknown;
}

function jsonSchemaOf(schema: Schema): JsonObject {
  const { $schema: _dialect, ...rest } = z.toJSONSchema(schema, {
    io: "input",
    unrepresentable: "any",
  });
  return JSON.parse(JSON.stringify(rest));
}

/** Checks a tool's definition and makes it ready to register, under `tools` in the extensions. */
export function defineTool<
  Input extends Schema,
  Config extends Schema,
  Restrictions extends Schema,
>(
  definition: ToolDefinition<Input, Config, Restrictions>,
): CompiledTool {
  const { id, capabilities, restrictions } = definition;
  const refuse = (why: string, hint: string) =>
    new InputError("invalid_tool", `cannot define the tool "${id}": ${why}`, { hint });
  if (!/^[\w-]+(\.[\w-]+)+$/.test(id) || /^(builtin|lua|mcp)\./.test(id)) {
    throw refuse(
      "its id needs a namespace other than builtin, lua and mcp",
      'use one like "acme.tickets"',
    );
  }
  const unknown = capabilities.find((name) => !CAPABILITIES.includes(name));
  if (unknown !== undefined || capabilities.length === 0) {
    throw refuse(
      unknown ? `unknown capability "${unknown}"` : "it declares no capability",
      suggest(unknown ?? "", CAPABILITIES),
    );
  }
  const parameters = jsonSchemaOf(definition.input);
  if (parameters.type !== "object") {
    throw refuse("its input is not an object", "use z.object({ … })");
  }
  return {
    ...definition,
    repeatable: definition.repeatable ?? capabilities.every((name) => name === "read_only"),
    // zod would drop an unknown argument silently; the model should hear of it.
    parameters: { additionalProperties: false, ...parameters },
    restrictionNames: Object.keys(restrictions ? jsonSchemaOf(restrictions).properties ?? {} : {}),
  } as CompiledTool;
}
