import * as z from "zod/mini";
import {
  anyTable,
  capabilities,
  integer,
  name,
  or,
  seconds,
  section,
  table,
  text,
  texts,
} from "./fields.ts";

/** A file in `agents/`. */
export const agentSchema = table({
  schema_version: z.optional(z.literal(1)),
  agent: table({
    name,
    description: or(z.string(), ""),
    model: or(text, "default"),
    tools: or(texts, []),
    override: or(z.boolean(), false),
    execution: section({
      max_turns: or(integer(1, 1000), 12),
      timeout_seconds: or(seconds, 300),
      max_total_tokens: z.optional(integer(1)),
      max_cost_usd: z.optional(z.number().check(z.positive())),
    }),
    permissions: section({
      mode: z.optional(z.enum(["read-only", "workspace-write", "full"])),
      allow: z.optional(capabilities),
      require_approval: z.optional(capabilities),
    }),
    delegation: section({ allow: or(texts, []) }),
    output: z.optional(table({ schema: text })),
    harness: section({ scopes: or(z.array(z.enum(["local", "global"])), []) }),
  }),
  prompt: table({
    system: text,
    project: or(z.boolean(), false),
    files: or(texts, []),
    skills: or(z.boolean(), false),
  }),
});

/** A file in `tools/`. The implementation checks `config` and the other restrictions. */
export const bindingSchema = table({
  schema_version: z.optional(z.literal(1)),
  tool: table({
    name,
    implementation: text,
    description: z.optional(z.string()),
    override: or(z.boolean(), false),
  }),
  config: or(anyTable, {}),
  fixed: or(anyTable, {}),
  restrictions: z.prefault(
    z.looseObject({ max_output_bytes: z.optional(integer(1, 1_048_576)) }),
    {},
  ),
});

export type AgentFile = z.output<typeof agentSchema>;
export type BindingFile = z.output<typeof bindingSchema>;
