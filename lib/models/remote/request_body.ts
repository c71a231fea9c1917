import type { Message, ModelRequest } from "../model.ts";
import type { Dialect } from "./dialect.ts";
import { wireJson, type WireNames, wireNames } from "./wire.ts";

const encoder = new TextEncoder();

/**
 * Encodes requests into one buffer, keeping the bytes of the messages that a request shares with
 * the one before. A turn then costs what it added, where JSON.stringify would cost the whole run.
 */
export class RequestBody<Event> {
  readonly #dialect: Dialect<Event>;
  #buffer = new Uint8Array(0);
  /** Everything other than the messages that their encoding depends on. */
  #context = "";
  #names = wireNames([]);
  /** The messages in the buffer, each with the offset at which it starts. */
  #written: { message: Message; start: number }[] = [];

  constructor(dialect: Dialect<Event>) {
    this.#dialect = dialect;
  }

  /** The bytes are valid until the next call. */
  encode(request: ModelRequest): { bytes: Uint8Array<ArrayBuffer>; names: WireNames } {
    const dialect = this.#dialect;
    const { messages } = request;
    const tools = request.tools.map(({ name }) => name);
    const preamble = dialect.preamble?.(request).map((entry) => `${wireJson(entry)},`) ?? [];
    const opening = `{"${dialect.historyKey}":[${preamble.join("")}`;
    const context = `${opening}${JSON.stringify(tools)}${request.rewrittenBefore}`;
    if (context !== this.#context) {
      this.#context = context;
      this.#names = wireNames(tools);
      this.#written = [];
    }

    const written = this.#written;
    let shared = 0;
    while (shared < written.length && written[shared]!.message === messages[shared]) shared++;
    // The last shared message is encoded again, because it may have a new neighbour.
    const from = Math.max(0, shared - 1);
    let end = from ? written[from]!.start : this.#write(0, opening);
    written.length = from;
    for (let index = from; index < messages.length; index++) {
      written.push({ message: messages[index]!, start: end });
      end = this.#write(end, `${index ? "," : ""}${dialect.encode(request, index, this.#names)}`);
    }
    end = this.#write(end, `],${wireJson(dialect.parameters(request, this.#names)).slice(1)}`);
    return { bytes: this.#buffer.subarray(0, end), names: this.#names };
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
