import type { Message, ModelRequest } from "../model.ts";
import type { Dialect } from "./dialect.ts";
import { wireJson, type WireNames, wireNames } from "./wire.ts";

const encoder = new TextEncoder();

/** A request for the client. The bytes are valid until the next one is made. */
export interface WireRequest<Params> {
  params: Params;
  /** The JSON of `params`. */
  bytes: Uint8Array<ArrayBuffer>;
  names: WireNames;
}

/**
 * Makes one conversation's requests, keeping what each shares with the one before, so that a turn
 * costs what it added. The bytes go to the client as its `body` option: its own encoder would go
 * over the whole run in each turn, and would send the lone surrogates that providers refuse.
 */
export class RequestBody<Params, Entry, Event> {
  readonly #dialect: Dialect<Params, Entry, Event>;
  #buffer = new Uint8Array(0);
  /** Everything other than the messages that their entries depend on. */
  #context = "";
  #names = wireNames([]);
  #history: Entry[] = [];
  /** The messages so far, each with where it starts in the buffer and in the history. */
  #written: { message: Message; byte: number; entry: number }[] = [];

  constructor(dialect: Dialect<Params, Entry, Event>) {
    this.#dialect = dialect;
  }

  encode(request: ModelRequest): WireRequest<Params> {
    const dialect = this.#dialect;
    const { messages } = request;
    const tools = request.tools.map(({ name }) => name);
    const preamble = dialect.preamble?.(request) ?? [];
    const context = JSON.stringify([preamble, tools, request.rewrittenBefore]);
    if (context !== this.#context) {
      this.#context = context;
      this.#names = wireNames(tools);
      this.#written = [];
    }

    const [written, history, names] = [this.#written, this.#history, this.#names];
    let shared = 0;
    while (shared < written.length && written[shared]!.message === messages[shared]) shared++;
    // The last shared message is encoded again, because it may have a new neighbour.
    const from = Math.max(0, shared - 1);
    const kept = from ? written[from] : undefined;
    history.length = kept?.entry ?? 0;
    written.length = from;
    let end = kept?.byte ?? this.#append(this.#write(0, `{"${dialect.historyKey}":[`), preamble);
    for (let index = from; index < messages.length; index++) {
      written.push({ message: messages[index]!, byte: end, entry: history.length });
      end = this.#append(end, dialect.entries(request, index, names));
    }
    const params = dialect.parameters(request, history, names);
    const rest = wireJson({ ...params, [dialect.historyKey]: undefined });
    end = this.#write(end, `],${rest.slice(1)}`);
    return { params, bytes: this.#buffer.subarray(0, end), names };
  }

  #append(at: number, entries: readonly Entry[]): number {
    for (const entry of entries) {
      at = this.#write(at, `${this.#history.length ? "," : ""}${wireJson(entry)}`);
      this.#history.push(entry);
    }
    return at;
  }

  #write(at: number, text: string): number {
    const most = at + text.length * 3;
    if (most > this.#buffer.length) {
      const grown = new Uint8Array(Math.max(most, this.#buffer.length * 2));
      grown.set(this.#buffer.subarray(0, at));
      this.#buffer = grown;
    }
    return at + encoder.encodeInto(text, this.#buffer.subarray(at)).written;
  }
}
