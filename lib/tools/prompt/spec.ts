import { objectSchema, type ValueOf } from "../../base/typed_schema.ts";
import { type Definition, typed } from "../implementation.ts";
import type { PromptSources } from "./sources.ts";

const PARAMETERS = objectSchema({
  name: { type: "string" },
  path: { type: "string", description: "A file in the skill's folder" },
}, ["name"]);

export type SkillArguments = ValueOf<typeof PARAMETERS>;

/** `runtime.skill`. It shows only what `[prompt] skills` lets in, so it needs no capability. */
export function skillDefinition(sources: PromptSources): Definition {
  return typed({
    description: "Open a skill's instructions, or one of its files.",
    parameters: PARAMETERS,
    capabilities: [],
    repeatable: true,
    load: async (tool, site) => (await import("./backend.ts")).skillBackend(sources, tool, site),
  });
}
