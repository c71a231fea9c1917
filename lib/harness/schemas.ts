// What models are told of the harness's tools, over MCP and in a run. edits.ts does the checking.
import { objectSchema } from "../base/typed_schema.ts";
import { KINDS } from "./types.ts";

const text = (description: string) => ({ type: "string", description } as const);
const object = (description: string) => ({ type: "object", description } as const);

/** The argument that picks one of `scopes`; the first is the default. */
export function scopeArgument<Scope extends string>(scopes: readonly Scope[]) {
  const meaning = `"local" is this project, "global" is all of the user's projects`;
  return { ...text(`${meaning}. Default: "${scopes[0]}"`), enum: [...scopes] };
}

export const ENTRY_NAME = {
  kind: { type: "string", enum: [...KINDS] },
  id: text("The entry's id. For a new entry it defaults to the title's slug"),
};

export const ENTRY_FIELDS = {
  title: text("A few words that name it"),
  content: text("The text itself, complete enough to act on without this conversation"),
  path: text('A label to group by. Default: "general"'),
  metadata: object("Any data to keep with it"),
};

export const SKILL_FIELDS = {
  import: text("Skills: the Python module"),
  callable: text("Skills: the function in that module"),
  reference: object('Skills: {"type": "python", "import": …, "callable": …}, instead of those two'),
  arguments: object("Skills: the arguments that it takes, by name"),
};

export const REFINE_DESCRIPTION =
  "Save what you learned for later conversations: create, update and delete prompt notes " +
  "(standing guidance), memories (facts), skills and subagents in one step. Either every edit " +
  "applies or none does. A create needs title and content; an update or a delete needs the id.";

export const REFINE_FIELDS = {
  summary: text("What was learned, in one line"),
  edits: {
    type: "array",
    minItems: 1,
    items: objectSchema({
      action: { type: "string", enum: ["create", "update", "delete"] },
      ...ENTRY_NAME,
      ...ENTRY_FIELDS,
      ...SKILL_FIELDS,
    }, ["action", "kind"]),
  },
  evidence: text("What you observed that calls for it"),
  expected_outcome: text("What should go better because of it"),
} as const;

export const GET_STATE_DESCRIPTION =
  "Read all that is saved in one scope: prompt notes, memories, skills, subagents and refinements.";
