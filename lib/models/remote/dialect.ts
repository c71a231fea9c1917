import type { JsonObject } from "../../base/json.ts";
import type { ModelRequest, ModelResponse, TokenUsage } from "../model.ts";
import type { WireNames } from "./wire.ts";

/** A response as the server sent it: wire names, and perhaps no usage. */
export type WireResponse = Omit<ModelResponse, "usage" | "replay"> & {
  usage: TokenUsage | undefined;
  replay?: JsonObject;
};

/** Assembles one response from its stream. */
export interface Reader<Event> {
  /** Takes the next event and says whether it was content, which a keep-alive is not. */
  accept(event: Event): boolean;
  /** Takes `[DONE]`, where that says that the response is whole. */
  done?(): true;
  /** Whether the model is at work that the stream may not show, such as thinking. */
  readonly working?: boolean;
  /** Whether the server has said that the response is whole. */
  readonly finished: boolean;
  response(): WireResponse;
}

/** A client's `create` method, for a response that streams. */
export type Create<Params> = (
  params: Params,
  options: { body: Uint8Array; signal: AbortSignal },
) => { asResponse(): Promise<Response> };

/**
 * What differs between providers' streaming APIs, in the client's types for a request, an entry of
 * its conversation and an event. Retries, limits and errors are shared.
 */
export interface Dialect<Params, Entry, Event> {
  /** Loads the provider's client. */
  connect(): Promise<Create<Params>>;
  /** The output limit to send when none is asked for, if the API needs one. */
  requiredLimit?: number;
  /** The request's key for the conversation. */
  historyKey: string;
  /** Entries that come before the first message. */
  preamble?(request: ModelRequest): Entry[];
  /**
   * One message's entries. They are cached, so they may depend only on the messages up to the next
   * one, `names` and `rewrittenBefore`.
   */
  entries(request: ModelRequest, index: number, names: WireNames): Entry[];
  /** The whole request. `maxOutputTokens` is the limit to send. */
  parameters(request: ModelRequest, history: Entry[], names: WireNames): Params;
  /** Changes later parameters if that answers what a refusal `said`, and says whether it did. */
  adjust?(said: string): boolean;
  /** A response that was not streamed as the one event that says the same, if it is one. */
  asEvent?(whole: JsonObject): Event | undefined;
  reader(onText: (delta: string) => void, outputLimit: number | undefined): Reader<Event>;
}
