import type { Redact } from "../../base/secrets.ts";
import { byteCount, headBytes, joinBytes, utf8 } from "../../base/text.ts";
import { REDACTION_MARGIN } from "../output.ts";

function decode(bytes: Uint8Array): string {
  return new TextDecoder().decode(bytes);
}

/** The end of `text`, in whole characters. */
export function tailBytes(text: string, maxBytes: number): string {
  const bytes = utf8(text.slice(-Math.max(1, maxBytes) - 1));
  let start = Math.max(0, bytes.length - Math.max(0, maxBytes));
  while (((bytes[start] ?? 0) & 0xc0) === 0x80) start++;
  return decode(bytes.subarray(start));
}

/** The start and the end of a stream, in bounded memory however long it runs. */
export class Capture {
  /** How many bytes the stream has given. */
  size = 0;
  readonly #keep: number;
  readonly #head: Uint8Array[] = [];
  #tail: Uint8Array[] = [];
  #tailSize = 0;
  #dropped = false;

  constructor(maxBytes: number) {
    this.#keep = maxBytes + REDACTION_MARGIN;
  }

  add(chunk: Uint8Array): void {
    // A copy, since a small chunk may be a view that holds on to a large buffer.
    if (this.size < this.#keep) this.#head.push(chunk.slice());
    else {
      this.#tail.push(chunk.slice());
      this.#tailSize += chunk.length;
    }
    this.size += chunk.length;
    if (this.#tailSize <= 2 * this.#keep) return;
    this.#tail = [joinBytes(this.#tail).slice(-this.#keep)];
    this.#tailSize = this.#keep;
    this.#dropped = true;
  }

  /** All of the stream, unless its middle was dropped. */
  get whole(): string | undefined {
    return this.#dropped ? undefined : decode(joinBytes([...this.#head, ...this.#tail]));
  }

  /** Its redacted start and end. A secret that was split by the gap lies in a margin, which goes. */
  ends(redact: Redact): [start: string, end: string] {
    const { whole } = this;
    if (whole !== undefined) return Array(2).fill(redact(whole)) as [string, string];
    const [start, end] = [
      redact(decode(joinBytes(this.#head))),
      redact(decode(joinBytes(this.#tail))),
    ];
    return [
      headBytes(start, byteCount(start) - REDACTION_MARGIN),
      tailBytes(end, byteCount(end) - REDACTION_MARGIN),
    ];
  }

  /** All that is kept, redacted, with a mark where the middle was dropped. */
  kept(redact: Redact): string {
    const [start, end] = this.ends(redact);
    return this.#dropped
      ? `${start}\n[cut: not kept; there were ${this.size} bytes]\n${end}`
      : start;
  }
}
