const OPEN = "<think>";
const CLOSE = "</think>";

/**
 * Drops the reasoning that a server with no parser for it leaves in `<think>` tags at the start of
 * an answer. Tags anywhere else are the answer's own text.
 */
export class ThinkFilter {
  #place: "start" | "inside" | "after" | "answer" = "start";
  /** What may yet turn out to be a tag. */
  #held = "";

  /** A whole text without its leading reasoning. */
  static answer(text: string): string {
    const filter = new ThinkFilter();
    return filter.push(text) + filter.flush();
  }

  /** Takes the next piece, and gives what is now known to be the answer's. */
  push(piece: string): string {
    if (this.#place === "answer") return piece;
    let text = this.#held + piece;
    this.#held = "";
    if (this.#place === "start") {
      const start = text.trimStart();
      if (start.startsWith(OPEN)) this.#place = "inside";
      else if (OPEN.startsWith(start)) return this.#hold(text);
    }
    if (this.#place === "inside") {
      const end = text.indexOf(CLOSE);
      if (end < 0) return this.#hold(text.slice(-CLOSE.length));
      text = text.slice(end + CLOSE.length);
      this.#place = "after";
    }
    if (this.#place === "after") text = text.trimStart();
    if (text) this.#place = "answer";
    return text;
  }

  /** What was held back in vain, once the text has ended. */
  flush(): string {
    return this.#place === "start" ? this.#held : "";
  }

  #hold(text: string): "" {
    this.#held = text;
    return "";
  }
}
