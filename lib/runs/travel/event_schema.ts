// The journal's events, as they are accepted from a file.
import * as z from "zod/mini";
import { CAPABILITIES } from "../../config/capabilities.ts";
import type { EventBody } from "../events.ts";

/** Run ids name lock files, so nothing but our own form is taken. */
export const runId = z.string().check(z.regex(/^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/));

/** Far more than a turn may run, and few enough that folding stays quick. */
const MAX_CALLS = 4096;

const text = z.string();
const optionalText = z.optional(text);
const amount = z.number().check(z.gte(0));
const object = z.record(text, z.unknown());
const flag = z.optional(z.literal(true));
const call_id = text;

/** A schema for every field of every event, so that a new one cannot be forgotten here. */
type Shapes = {
  [Event in EventBody as Event["type"]]: Record<Exclude<keyof Event, "type">, z.ZodMiniType>;
};

const SHAPES: Shapes = {
  run_started: {
    agent: text,
    input: text,
    plan: text,
    model: optionalText,
    harness: optionalText,
    run_key: optionalText,
    parent_id: z.optional(runId),
    parent_call_id: optionalText,
  },
  run_resumed: {},
  model_requested: {},
  model_responded: {
    text,
    calls: z.array(z.strictObject({ id: text, name: text, arguments: text, fault: optionalText }))
      .check(z.maxLength(MAX_CALLS)),
    stop: z.enum(["end", "refusal", "length"]),
    // A host's model may count more than these.
    usage: z.looseObject({
      input_tokens: amount,
      cached_input_tokens: amount,
      cache_write_tokens: z.optional(amount),
      output_tokens: amount,
    }),
    cost_usd: z.optional(amount),
    replay: z.optional(z.unknown()),
  },
  approval_requested: {
    call_id,
    tool: text,
    arguments: object,
    capabilities: z.array(z.enum(CAPABILITIES)),
    warning: optionalText,
    diff: optionalText,
    basis: optionalText,
  },
  approval_decided: {
    call_id,
    approved: z.boolean(),
    by: text,
    via: z.enum(["prompt", "command", "console", "handler", "flag", "policy", "mode"]),
    reason: optionalText,
  },
  preparation_started: { call_id },
  preparation_finished: {
    call_id,
    tools: z.record(text, z.strictObject({ description: optionalText, parameters: object })),
  },
  tool_started: { call_id, tool: text, arguments: object, binding: text, repeatable: z.boolean() },
  tool_finished: {
    call_id,
    status: z.enum(["ok", "error", "denied", "unknown"]),
    output: text,
    truncated: flag,
  },
  tool_reconciled: { call_id, outcome: z.enum(["done", "not-done"]), by: text, note: optionalText },
  context_compacted: { call_ids: z.array(text), reason: z.enum(["budget", "overflow"]) },
  output_rejected: { feedback: text },
  run_paused: { status: z.enum(["waiting_approval", "needs_reconciliation", "interrupted"]) },
  run_completed: { output: text, structured: flag },
  run_failed: { resumable: z.boolean(), code: text, message: text, hint: optionalText },
  run_cancelled: { by: text },
};

const PLACE = {
  sequence: z.int().check(z.gte(1)),
  at: z.iso.datetime({ precision: 3 }),
  active_ms: z.int().check(z.gte(0)),
};

const [first, ...rest] = Object.entries(SHAPES).map(([type, shape]) =>
  z.strictObject({ type: z.literal(type), ...PLACE, ...shape })
);

export const eventSchema = z.discriminatedUnion("type", [first!, ...rest]);

const parts = z.record(text, object);

export const identitySchema = z.strictObject({ workspace: text, agents: parts, tools: parts });
