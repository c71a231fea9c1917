import type { JsonObject } from "../../base/json.ts";
import type { ModelRequest, ModelResponse, TokenUsage } from "../model.ts";
import type { WireNames } from "./wire.ts";

/** A response as the server sent it: wire names, and perhaps no usage. */
export type WireResponse = Omit<ModelResponse, "usage" | "replay"> & {
  usage: TokenUsage | undefined;
  replay?: JsonObject;
};

/** One server-sent event, not yet parsed. */
export interface Frame {
  event: string | null;
  data: string;
}

/** Assembles one response from its stream. */
export interface Reader<Event> {
  /** Takes the next event and says whether it was content, which a keep-alive is not. */
  accept(event: Event): boolean;
  /** Whether the server has said that the response is whole. */
  readonly finished: boolean;
  response(): WireResponse;
}

/** What differs between providers' streaming APIs. Retries, limits and errors are shared. */
export interface Dialect<Event> {
  /** Appended to the base URL. */
  path: string;
  headers?: Record<string, string>;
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
  /** The SDK's decoder of server-sent events. */
  frames(response: Response, controller: AbortController): AsyncIterable<Frame>;
  reader(onText: (delta: string) => void, outputLimit: number | undefined): Reader<Event>;
}
