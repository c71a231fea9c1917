// The eight MCP tools. Each only calls `Harness`, which checks the values.
import type { JsonObject } from "../base/json.ts";
import { type ObjectSchema, objectSchema } from "../base/typed_schema.ts";
import type { Edit } from "./edits.ts";
import type { Harness } from "./harness.ts";
import {
  ENTRY_FIELDS,
  ENTRY_NAME,
  GET_STATE_DESCRIPTION,
  REFINE_DESCRIPTION,
  REFINE_FIELDS,
  scopeArgument,
  SKILL_FIELDS,
} from "./schemas.ts";
import { type HarnessKind, type HarnessScope, SCOPES } from "./types.ts";

/** The arguments of any of the tools, as the schemas promise them. */
export type Arguments = Record<"id" | "title" | "content" | "summary", string> & {
  kind: HarnessKind;
  edits: Edit[];
  scope?: HarnessScope;
  evidence?: string;
  expected_outcome?: string;
  signal: AbortSignal;
};

export interface HarnessTool {
  name: string;
  description: string;
  inputSchema: ObjectSchema;
  effect: "reads" | "adds" | "replaces";
  call(harness: Harness, args: Arguments): Promise<object>;
}

function takes(properties: JsonObject, required?: string[]) {
  return objectSchema<JsonObject, string>(
    { ...properties, scope: scopeArgument(SCOPES) },
    required,
  );
}

function creator(kind: HarnessKind, what: string, more: JsonObject = {}): HarnessTool {
  return {
    name: `harness_create_${kind}`,
    description: `Save for later conversations ${what}. An id that exists is an error.`,
    inputSchema: takes({ id: ENTRY_NAME.id, ...ENTRY_FIELDS, ...more }, ["title", "content"]),
    effect: "adds",
    call: (harness, { title, content, ...rest }) => harness.create(kind, title, content, rest),
  };
}

export const HARNESS_TOOLS: readonly HarnessTool[] = [
  {
    name: "harness_get_state",
    description: GET_STATE_DESCRIPTION,
    inputSchema: takes({}),
    effect: "reads",
    call: (harness, { scope }) => harness.snapshot(scope),
  },
  creator("memory", "a fact, a decision or a preference"),
  creator("prompt", "a standing note on how to work, which is shown ahead of other entries"),
  creator("subagent", "a role to delegate to: its purpose, its instructions and when to use it"),
  creator("skill", "a Python callable and when to use it; give import and callable", SKILL_FIELDS),
  {
    name: "harness_update",
    description: "Change a saved entry. Whatever you omit stays as it is.",
    inputSchema: takes({ ...ENTRY_NAME, ...ENTRY_FIELDS, ...SKILL_FIELDS }, ["kind", "id"]),
    effect: "replaces",
    call: (harness, { kind, id, ...rest }) => harness.update(kind, id, rest),
  },
  {
    name: "harness_delete",
    description: "Remove a saved entry that is wrong or out of date. Gives the entry as it was.",
    inputSchema: takes(ENTRY_NAME, ["kind", "id"]),
    effect: "replaces",
    call: (harness, { kind, id, ...rest }) => harness.delete(kind, id, rest),
  },
  {
    name: "harness_refine",
    description: REFINE_DESCRIPTION,
    inputSchema: takes(REFINE_FIELDS, ["summary", "edits"]),
    effect: "replaces",
    call: (harness, { summary, edits, expected_outcome: expectedOutcome, ...rest }) =>
      harness.refine(summary, edits, { ...rest, expectedOutcome }),
  },
];
