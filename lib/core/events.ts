// The journal's vocabulary, defined once. Events are stored, so a field's name and meaning never
// change. Only an import checks events against these schemas; all other code takes just the types.
import * as z from "zod/mini";
import { isObject, type Json, type JsonObject } from "../base/json.ts";
import { CAPABILITIES } from "../config/capabilities.ts";

/** Run ids name lock files, so nothing but our own form is taken. */
export const runId = z.string().check(z.regex(/^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/));

/** The SHA-256 of some bytes, under which the journal keeps them as a blob. */
export const blobHash = z.string().check(z.regex(/^[0-9a-f]{64}$/));

export const jsonObject = z.custom<JsonObject>(isObject);

// Not destructured: the bundler would then keep all of zod, and every command would load it.
const optional = z.optional;
const object = z.strictObject;
const text = z.string();
const amount = z.number().check(z.gte(0));
const line = z.int().check(z.gte(1));
const flag = optional(z.literal(true));
const call_id = text;

/** Far more than a turn may run, and few enough that folding stays quick. */
const MAX_CALLS = 4096;

const image = object({ media_type: text, blob: blobHash });

/** A file's permissions, or 0o120000 for a symlink, whose bytes are its target. */
export const fileMode = z.union([z.int().check(z.gte(0), z.lte(0o777)), z.literal(0o120000)]);

/** `path` is relative to the workspace, with slashes. Null stands for "no such file". */
const fileChange = object({
  path: text,
  before: z.nullable(blobHash),
  after: z.nullable(blobHash),
  before_mode: optional(fileMode),
  after_mode: optional(fileMode),
  /** In a staged run, git ignores the path, so the change never leaves the copy. */
  ignored: flag,
});

/** A part of the workspace that a result shows. `digest` changes when what was shown of it does. */
const passage = object({
  path: text,
  start_line: optional(line),
  end_line: optional(line),
  digest: optional(text),
});

/** A `path:lines` in an answer. `seen` is whether the run was shown all of those lines. */
const citation = object({ path: text, start_line: amount, end_line: amount, seen: z.boolean() });

/** Text that is kept as a blob of `bytes` bytes, so that the runs that share it store it once. */
const pinnedText = object({ blob: blobHash, bytes: amount, shown: z.array(passage) });

/** `fault` is why the run refuses the call before it looks at it. */
const requestedCall = object({ id: text, name: text, arguments: text, fault: optional(text) });

const discovered = object({ description: optional(text), parameters: jsonObject });

const approvalRequest = object({
  call_id,
  tool: text,
  /** The exact effective arguments, with secrets as references. */
  arguments: jsonObject,
  /** The capabilities that need the approval. */
  capabilities: z.array(z.enum(CAPABILITIES)),
  warning: optional(text),
  /** Left out when a standing approval answers at once, since nobody would read it. */
  diff: optional(text),
  /** A hash of what the call would replace or run. The approval ends when it changes. */
  basis: optional(text),
});

const decision = object({
  approved: z.boolean(),
  by: text,
  /** `always`: an earlier decision's `always` covered it. */
  via: z.enum([
    "prompt",
    "command",
    "console",
    "editor",
    "handler",
    "flag",
    "policy",
    "mode",
    "always",
  ]),
  reason: optional(text),
  /** Makes a yes stand for the rest of the tree's life: for the tool, or for exactly this call. */
  always: optional(z.enum(["tool", "call"])),
});

const toolResult = object({
  /** `unknown`: the call may or may not have had its effect. */
  status: z.enum(["ok", "error", "denied", "unknown"]),
  /** With `images`, what the model is given. */
  output: text,
  images: optional(z.array(image)),
  truncated: flag,
  /** The blob with all the text that `output` is an excerpt of, which the model can page through. */
  whole: optional(image.shape.blob),
  /** Facts for programs, such as an exit code. The model never sees them. */
  details: optional(jsonObject),
  shown: optional(z.array(passage)),
  touched: optional(z.array(fileChange)),
  /** Why what a program changed is not in `touched`. */
  unrecorded: optional(text),
});

/** The case of a batch that a run stands for. `position` and `repeat` count from 1. */
const batchPlace = object({ id: text, case: text, position: line, repeat: line });

/** `started` names the calls that were open at that event, and may have acted by now. */
const continues = object({ run: runId, sequence: line, started: optional(z.array(text)) });

const spending = {
  // A host's model may count more than these.
  usage: z.looseObject({
    input_tokens: amount,
    cached_input_tokens: amount,
    cache_write_tokens: optional(amount),
    output_tokens: amount,
  }),
  cost_usd: optional(amount),
};

const runError = object({ code: text, message: text, hint: optional(text) });

const place = object({
  /** Gapless, from 1. */
  sequence: line,
  at: z.iso.datetime({ precision: 3 }),
  /** How long the run's tree had been active, pauses and downtime left out. */
  active_ms: z.int().check(z.gte(0)),
});

function event<Type extends string, Shape extends z.core.$ZodShape>(type: Type, shape: Shape) {
  return object({ type: z.literal(type), ...place.shape, ...shape });
}

export const eventSchema = z.discriminatedUnion("type", [
  event("run_started", {
    agent: text,
    input: text,
    images: optional(z.array(image)),
    /** The attached files, which follow the input. */
    attached: optional(pinnedText),
    /** The project's files and the list of its skills, which follow the agent's prompt. */
    instructions: optional(object({ ...pinnedText.shape, skills: flag })),
    /** The date, the system and the budgets, as the model is told them. Format 1 has none. */
    situation: optional(text),
    /** The hash under which the plan's identity is stored. */
    plan: text,
    /** The alias given with `--model`. */
    model: optional(text),
    /** The alias that it runs on. */
    alias: optional(text),
    batch: optional(batchPlace),
    /** The harness entries put into the prompt, pinned here so that later edits change nothing. */
    harness: optional(text),
    run_key: optional(text),
    /** The event of an earlier run whose conversation this one goes on from. */
    continues: optional(continues),
    /**
     * On the root of a tree that works on a private copy. `base` lists the files that were copied,
     * and `carried` is what the runs that it goes on from changed in them, one run after another.
     */
    staged: optional(object({ base: blobHash, carried: optional(z.array(fileChange)) })),
    parent_id: optional(runId),
    parent_call_id: optional(text),
  }),
  event("run_resumed", {}),
  event("model_requested", {
    /**
     * Under a cap, the most that it may spend, which runs beside it cannot use meanwhile. `share`
     * says that its output was limited to leave them some.
     */
    holds: optional(
      object({ input_tokens: amount, output_tokens: amount, cost_usd: amount, share: flag }),
    ),
  }),
  event("model_responded", {
    text,
    calls: z.array(requestedCall).check(z.maxLength(MAX_CALLS)),
    stop: z.enum(["end", "refusal", "length"]),
    ...spending,
    replay: optional(z.custom<Json>()),
  }),
  event("approval_requested", approvalRequest.shape),
  event("approval_decided", { call_id, ...decision.shape }),
  event("preparation_started", { call_id }),
  event("preparation_finished", { call_id, tools: z.record(text, discovered) }),
  event("tool_started", {
    call_id,
    tool: text,
    arguments: jsonObject,
    /** The hash of the binding's snapshot, which is stored with the run's plan. */
    binding: text,
    repeatable: z.boolean(),
    /** It can change nothing but the workspace's files, and those changes are recorded. */
    contained: flag,
    /** The call's whole effect. If it is cut short, the files themselves tell how far it came. */
    intends: optional(z.array(fileChange)),
    /** In a shared journal, where a call that cannot be repeated runs. */
    machine: optional(text),
  }),
  event("tool_finished", { call_id, ...toolResult.shape }),
  /** What a call that was cut short was found to have changed. */
  event("files_changed", { call_id, touched: z.array(fileChange), unrecorded: optional(text) }),
  /** The attempt is known to have done nothing, so the call starts afresh. */
  event("tool_withdrawn", { call_id, why: text }),
  event("tool_reconciled", {
    call_id,
    outcome: z.enum(["done", "not-done"]),
    by: text,
    note: optional(text),
  }),
  event("context_compacted", { call_ids: z.array(text), reason: z.enum(["budget", "overflow"]) }),
  /** `text` now stands for the first `messages` of the conversation. */
  event("context_summarized", { text, messages: line, ...spending }),
  /** `text` joins the latest message. `last`: the budget has room for just one more request. */
  event("budget_warned", {
    budget: z.enum(["max_turns", "timeout_seconds", "max_total_tokens", "max_cost_usd"]),
    last: flag,
    text,
  }),
  event("output_rejected", { feedback: text }),
  event("output_continued", {}),
  event("run_paused", {
    status: z.enum(["waiting_approval", "needs_reconciliation", "interrupted"]),
  }),
  event("run_completed", {
    output: text,
    structured: flag,
    citations: optional(z.array(citation)),
  }),
  event("run_failed", { resumable: z.boolean(), ...runError.shape }),
  event("run_cancelled", { by: text }),
]);

/** What happened, with its place in the run. */
export type RunEvent = z.infer<typeof eventSchema>;
export type EventOf<Type extends RunEvent["type"]> = Extract<RunEvent, { type: Type }>;

/** What happened, before it has a place. */
export type EventBody<Type extends RunEvent["type"] = RunEvent["type"]> = {
  [Each in Type]: Omit<EventOf<Each>, keyof z.infer<typeof place>>;
}[Type];

export type BatchPlace = z.infer<typeof batchPlace>;
export type Continues = z.infer<typeof continues>;
export type ImageRef = z.infer<typeof image>;
export type PinnedText = z.infer<typeof pinnedText>;
export type FileChange = z.infer<typeof fileChange>;
export type Passage = z.infer<typeof passage>;
/** A `path:lines` in an answer, and whether the run was shown all of those lines. */
export type Citation = z.infer<typeof citation>;
export type RequestedCall = z.infer<typeof requestedCall>;
/** What a prepared tool turned out to be. */
export type Discovered = z.infer<typeof discovered>;
/** One call, or one preparation, that needs a yes. */
export type ApprovalRequest = z.infer<typeof approvalRequest>;
/** The answer, with who gave it and how. */
export type Decision = z.infer<typeof decision>;
export type CallResult = z.infer<typeof toolResult>;
/** Why a run failed. */
export type RunError = z.infer<typeof runError>;
