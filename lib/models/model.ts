import { CtxError, type ErrorDetails } from "../base/errors.ts";
import type { Json, JsonObject } from "../base/json.ts";
import type { ModelConfig } from "../config/config_schema.ts";

/** A tool as the model is told of it. */
export interface ToolSpec {
  /** The agent's name for it, dots and all. An adapter maps it to and from its wire form. */
  name: string;
  description: string;
  /** A JSON Schema of type `object`. */
  parameters: JsonObject;
  /** The id of what runs behind it, such as `builtin.retrieval.search`. Never sent to a provider. */
  implementation: string;
}

/** A call as the model made it: the name may be unknown and the arguments may not parse. */
export interface ToolCall {
  id: string;
  name: string;
  arguments: string;
}

/** What the model said in one turn. */
export interface AssistantMessage {
  role: "assistant";
  text: string;
  /** The run replaces an empty or reused id, so an adapter replays calls from here. */
  calls: ToolCall[];
  /**
   * What only the adapter understands and must send back, such as encrypted reasoning.
   * After a fork it may be another model's, and is then ignored.
   */
  replay?: Json;
}

/** A picture that is shown after its message's text. Every provider takes PNG, JPEG, GIF and WebP. */
export interface ImagePart {
  type: "image";
  mediaType: string;
  /** Base64. */
  data: string;
}

/** What the user or a tool tells the model. */
export interface Content {
  text: string;
  images?: readonly ImagePart[];
}

/** One entry of the conversation. Every call is followed by exactly one result, in call order. */
export type Message =
  | { role: "user" } & Content
  | AssistantMessage
  | { role: "tool"; callId: string; isError: boolean } & Content;

/** One model call. Messages are immutable and keep their identity between calls of a process. */
export interface ModelRequest {
  system: string;
  messages: readonly Message[];
  tools: readonly ToolSpec[];
  /** A JSON Schema for the final answer, to ask of the provider where it can. */
  outputSchema?: JsonObject;
  /**
   * How many leading messages were written before earlier ones were last shortened. Their `replay`
   * data was made for another prefix, which some providers refuse.
   */
  rewrittenBefore?: number;
  /** Where this run's input stands in `messages`. Earlier runs' turns come before it. */
  taskAt?: number;
  /** How many of the model's turns are no longer in `messages`, since a summary stands for them. */
  summarizedTurns?: number;
  /** Set on a request for such a summary, whose one message is the transcript. */
  purpose?: "summary";
  /** The most output that the budgets still pay for. It only ever lowers the model's own limit. */
  maxOutputTokens?: number;
}

/** Token counts of one call. `input_tokens` includes those read from and written to a cache. */
export interface TokenUsage {
  input_tokens: number;
  cached_input_tokens: number;
  /** Absent means none. */
  cache_write_tokens?: number;
  output_tokens: number;
}

/** A finished response. Unless `stop` is `end`, it has no calls. */
export interface ModelResponse extends Omit<AssistantMessage, "role"> {
  stop: "end" | "refusal" | "length";
  usage: TokenUsage;
}

/** How a caller follows and stops a model call. */
export interface ModelCallOptions {
  signal: AbortSignal;
  /** A piece of the answer as it arrives. After `onRetry`, earlier pieces are void. */
  onText?(delta: string): void;
  /** `overLimit` marks a rate limit. If it throws, `respond` throws the same. */
  onRetry?(reason: string, waitMs: number, overLimit?: boolean): void;
}

/** A language model, or something that stands in for one. */
export interface Model {
  /** Gives a whole response, or throws a {@link ModelError} or the signal's reason. */
  respond(request: ModelRequest, options: ModelCallOptions): Promise<ModelResponse>;
}

/** A `[models.ALIAS]` table, with `script` made absolute. */
export type ModelSettings = ModelConfig & { alias: string };

/** Makes a model from its settings. It throws at once when a key is missing. */
export type ModelProvider = (settings: ModelSettings) => Model | Promise<Model>;

/**
 * Why a model call failed, after any retries. On `context_overflow` the run shortens the conversation
 * and asks again. On any other it fails, and can be resumed.
 */
export type ModelErrorCode =
  | "provider_unavailable"
  | "provider_auth"
  | "provider_quota"
  | "provider_rejected"
  | "context_overflow";

/** A failed model call, with the provider's own message. */
export class ModelError extends CtxError {
  override name = "ModelError";
  declare readonly code: ModelErrorCode;
  /** Whether a content filter refused the request. A child then ends, and its parent is told. */
  readonly filtered: boolean;

  constructor(
    code: ModelErrorCode,
    message: string,
    details: ErrorDetails & { filtered?: boolean } = {},
  ) {
    super(code, message, details);
    this.filtered = details.filtered ?? false;
  }
}
