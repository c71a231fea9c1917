import type { JsonObject } from "../../base/json.ts";
import type { ModelRequest, ModelResponse, TokenUsage } from "../model.ts";
import type { Post } from "../../clients/post.ts";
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

/** What differs between providers' streaming APIs. Retries, limits and errors are shared. */
export interface Dialect<Event> {
  /** Loads the provider's client. */
  connect(): Promise<Post>;
  /** The output limit to send when none is asked for, if the API needs one. */
  requiredLimit?: number;
  /** The body's key for the conversation. */
  historyKey: string;
  /** Entries that come before the first message. */
  preamble?(request: ModelRequest): JsonObject[];
  /**
   * The JSON of one message's entries, with commas between them. It is cached, so it may depend
   * only on the messages up to the next one, `names` and `rewrittenBefore`.
   */
  encode(request: ModelRequest, index: number, names: WireNames): string;
  /** The rest of the body. It has at least one key. `maxOutputTokens` is the limit to send. */
  parameters(request: ModelRequest, names: WireNames): object;
  /** Changes later parameters if that answers what a refusal `said`, and says whether it did. */
  adjust?(said: string): boolean;
  /** A response that was not streamed as the one event that says the same, if it is one. */
  asEvent?(whole: JsonObject): Event | undefined;
  reader(onText: (delta: string) => void, outputLimit: number | undefined): Reader<Event>;
}
