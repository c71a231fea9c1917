// What a model takes is known only to its server. So a refusal that names something we chose, and
// can do without, changes that and sends the request again. The change lasts for the process.
import type { Message, ModelRequest } from "../model.ts";
import type { Dialect } from "./dialect.ts";
import { limitFault, type Rejection } from "./failures.ts";

const STALE_REASONING = /signature|encrypted.content|thinking.*\b(bound|modified|prefix)/i;
/** Below this, it is the input that has to shrink. */
const LEAST_LIMIT = 1024;

type Adjustable = Pick<Dialect<unknown, unknown, unknown>, "adjust" | "requiredLimit">;

/** One model's adjustments to its requests. */
export class Adjustments {
  readonly #dialect: Adjustable;
  /** The config's `max_output_tokens`, which is never changed. */
  readonly #configured: number | undefined;
  /** The most that the model can write, once its server has named that. */
  #ceiling = Infinity;
  /** Messages whose reasoning was refused, each with its copy that has none. */
  #unreasoned: WeakMap<Message, Message> | undefined;
  /** How often the dialect has changed its parameters. */
  changes = 0;

  constructor(dialect: Adjustable, configured: number | undefined) {
    this.#dialect = dialect;
    this.#configured = configured;
  }

  /** The request as it is first sent: `maxOutputTokens` is now the limit on the wire. */
  first(request: ModelRequest): ModelRequest {
    const own = this.#configured ?? this.#dialect.requiredLimit;
    const asked = Math.min(own ?? Infinity, request.maxOutputTokens ?? Infinity);
    const maxOutputTokens = asked < Infinity ? Math.min(asked, this.#ceiling) : undefined;
    return { ...request, maxOutputTokens, messages: this.#messagesOf(request) };
  }

  /** The request to send in place of one that was refused, if a change may help. */
  next(sent: ModelRequest, { said }: Rejection, changesBefore: number): ModelRequest | undefined {
    const limit = sent.maxOutputTokens;
    // A call that overlapped this one may have met the same refusal first.
    if (changesBefore !== this.changes) return sent;
    if (this.#dialect.adjust?.(said)) {
      this.changes++;
      return sent;
    }
    if (limit && limit !== this.#configured && limitFault(said)) {
      return this.#lowered(sent, limit, said);
    }
    // Reasoning is sealed to an account, and at Anthropic to the system prompt and the tools.
    const sealed = sent.messages.filter((message) =>
      message.role === "assistant" && message.replay
    );
    if (sealed.length === 0 || !STALE_REASONING.test(said)) return;
    this.#unreasoned ??= new WeakMap();
    for (const message of sealed) {
      this.#unreasoned.set(message, { ...message, replay: undefined } as Message);
    }
    return { ...sent, messages: this.#messagesOf(sent) };
  }

  #messagesOf({ messages }: ModelRequest): readonly Message[] {
    const unreasoned = this.#unreasoned;
    return unreasoned ? messages.map((message) => unreasoned.get(message) ?? message) : messages;
  }

  #lowered(sent: ModelRequest, limit: number, said: string): ModelRequest | undefined {
    const numbers = said.match(/\b\d{4,}\b/g)?.map(Number) ?? [];
    const named = Math.max(...numbers.filter((number) => number < limit));
    if (named >= LEAST_LIMIT && limitFault(said) === "alone") {
      return { ...sent, maxOutputTokens: this.#ceiling = named };
    }
    // The server's own limit is lower than ours, so a budget holds without ours.
    if (!this.#dialect.requiredLimit) return { ...sent, maxOutputTokens: undefined };
    const half = Math.floor(limit / 2);
    if (half >= LEAST_LIMIT) return { ...sent, maxOutputTokens: half };
  }
}

/** Parameters that help but are not needed. `adjust` gives up each that a refusal names. */
export function optionalParameters<Name extends string>(names: Record<Name, RegExp>) {
  const dropped = new Set<string>();
  return {
    sends: (name: Name) => !dropped.has(name),
    adjust(said: string): boolean {
      const named = Object.entries<RegExp>(names).find(([name, words]) =>
        !dropped.has(name) && words.test(said)
      );
      if (named) dropped.add(named[0]);
      return named !== undefined;
    },
  };
}
