import { tooMuchText } from "./limits.ts";
import { innerRowText, MAX_COLUMNS, rowText, spanOf } from "./table.ts";

/** Some words of a page. */
export interface Piece {
  /** Their line in the file, from 0. */
  line: number;
  text: string;
  /** Whether a space comes before them. */
  apart: boolean;
  /** The `## ` that they get if they start a line. */
  heading: string;
  isPreformatted?: boolean;
}

interface Table {
  /** The cells of the open row: each one's column, and the index of its first piece. */
  cells: { column: number; from: number }[];
  row: number;
  column: number;
  /** For each column, the last row that a cell from above reaches down to. */
  filledTo: number[];
}

/** A row that spans more lines of the file lays out a page, and its words keep their lines. */
const MAX_ROW_LINES = 40;
/** Each level of tables copies the text inside it, so deeper ones are read as plain words. */
const MAX_DEPTH = 8;

/** Follows a page's tables, and turns the pieces of each finished row into one. */
export class TableStack {
  readonly #tables: Table[] = [];
  readonly #pieces: Piece[];
  /** The rows that are gathered, as they read inside another row. */
  readonly #inner = new WeakMap<Piece, string>();
  readonly #maxLength: number;
  #columns = 0;

  constructor(pieces: Piece[], maxLength: number) {
    this.#pieces = pieces;
    this.#maxLength = maxLength;
  }

  open(name: string, { colspan, rowspan }: Record<string, string>): void {
    const from = this.#pieces.length;
    if (name === "table") this.#tables.push({ cells: [], row: 0, column: 0, filledTo: [] });
    const table = this.#tables.at(-1);
    // End tags are optional, so the start of a row or a group ends the one before.
    if (name !== "table") this.close(name);
    if (!table || (name !== "td" && name !== "th")) return;
    while ((table.filledTo[table.column] ?? -1) >= table.row) table.column++;
    table.cells.push({ column: table.column, from });
    const end = Math.min(table.column + spanOf(colspan), MAX_COLUMNS);
    const lastRow = rowspan === "0" ? Infinity : table.row + spanOf(rowspan) - 1;
    do table.filledTo[table.column++] = lastRow; while (table.column < end);
  }

  close(name: string): void {
    const table = this.#tables.at(-1);
    if (!table || !/^(tr|thead|tbody|tfoot|table)$/.test(name)) return;
    this.#endRow(table);
    // No cell reaches beyond its group of rows.
    if (name !== "tr") table.filledTo = [];
    if (name === "table") this.#tables.pop();
  }

  #endRow(table: Table): void {
    const { cells } = table;
    if (cells.length === 0) return;
    // Spans can make a few bytes stand for thousands of columns.
    if ((this.#columns += table.column) > this.#maxLength) throw tooMuchText(this.#maxLength);
    Object.assign(table, { cells: [], column: 0, row: table.row + 1 });
    const pieces = this.#pieces;
    const start = cells[0]!.from;
    const first = pieces[start];
    if (!first || this.#tables.length > MAX_DEPTH) return;
    if (this.#isLayout(start, cells.length)) return this.#indent(cells);
    const values: string[] = [];
    cells.forEach(({ column, from }, i) => {
      values[column] = pieces.slice(from, cells[i + 1]?.from)
        .map((piece) => this.#inner.get(piece) ?? (piece.apart ? " " : "") + piece.text).join("");
    });
    pieces.length = start;
    // Rows that share a line of the file cannot have one each.
    const sharesLine = pieces.at(-1)?.line === first.line;
    const text = (sharesLine ? "¶ " : "") + rowText(values);
    const row = { line: first.line, text, apart: true, heading: "" };
    this.#inner.set(row, innerRowText(values));
    pieces.push(row);
  }

  /** Leaves each word of a row on its line, and starts each cell with a tab for each column passed. */
  #indent(cells: Table["cells"]): void {
    let passed = 0;
    cells.forEach(({ column, from }, i) => {
      const piece = from === cells[i + 1]?.from ? undefined : this.#pieces[from];
      if (!piece || piece.heading || this.#inner.has(piece)) return;
      piece.text = "\t".repeat(column - passed) + piece.text;
      passed = column;
    });
  }

  /** Whether the row that starts at this piece frames a page or a listing, and holds no data. */
  #isLayout(start: number, cells: number): boolean {
    const pieces = this.#pieces;
    const lines = pieces.at(-1)!.line - pieces[start]!.line;
    if (lines > MAX_ROW_LINES + cells * 5) return true;
    return lines > 20 && pieces.slice(start).some((piece) => piece.heading || piece.isPreformatted);
  }
}
