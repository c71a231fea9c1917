/** The most that one file may unpack to. A small file can be made to expand without bound. */
export const MAX_EXPANDED_BYTES = 200_000_000;

/** The error for a file that unpacks to more than {@link MAX_EXPANDED_BYTES}. */
export function expandsTooFar(): Error {
  return new Error(`it expands to more than ${MAX_EXPANDED_BYTES / 1e6} MB`);
}

/** The error for a file that yields more than `maxLength` characters. */
export function tooMuchText(maxLength: number): Error {
  return new Error(`its text is longer than the limit of ${maxLength}`);
}

/** Collects a file's text piece by piece, and refuses to go beyond the limit. */
export class TextSink {
  /** The parts of the file whose text is missing, such as "page 3, which has no text". */
  readonly unread = new Set<string>();
  readonly #pieces: string[] = [];
  #room: number;
  #gap = "";

  constructor(readonly maxLength: number) {
    this.#room = maxLength;
  }

  /** Adds `text` with a blank line on each side. A blank text adds just the break. */
  paragraph(text: string): void {
    this.#gap = "\n\n";
    this.#add(text.trimEnd().replace(/^\n+/, ""), "\n\n");
  }

  /** Adds a table's row, right under the row before it. */
  row(text: string): void {
    this.#add(text, "\n");
  }

  /** Notes a part that cannot be read, and gives the words that stand for it in the text. */
  missing(part: string): string {
    this.unread.add(part);
    return `[not read: ${part}]`;
  }

  toString(): string {
    return this.#pieces.join("");
  }

  #add(text: string, gapAfter: string): void {
    if (!text) return;
    const piece = this.#pieces.length > 0 ? this.#gap + text : text;
    if ((this.#room -= piece.length) < 0) throw tooMuchText(this.maxLength);
    this.#pieces.push(piece);
    this.#gap = gapAfter;
  }
}
