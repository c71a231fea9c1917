// A PDF stores no tables, only text at positions. Lines whose pieces stand apart are taken for rows.
import { rowText } from "./table.ts";

/** A stretch of a line, from left to right. */
interface Span {
  left: number;
  right: number;
}

/** Text that a wide gap sets apart from the rest of its line. */
export interface Cell extends Span {
  text: string;
}

interface Column extends Span {
  /** Its text in each row that has any. */
  texts: Map<number, string>;
}

/** A table goes on past so many lines of one piece: a wrapped cell, or a row with one value. */
const MAX_LONE_LINES = 3;
/** More than this is a drawing with labels. */
const MAX_COLUMNS = 100;

const overlap = (a: Span, b: Span) => a.left < b.right && b.left < a.right;

/** Whether at least half of the cells of `row` stand under those of `fullest`, one under one. */
function fits(row: readonly Cell[], fullest: readonly Cell[]): boolean {
  const above = row.map((cell) => fullest.filter((other) => overlap(cell, other)));
  const all = above.flat();
  return above.every(({ length }) => length < 2) && new Set(all).size === all.length &&
    all.length * 2 >= row.length;
}

/** The line after the last row of the table that starts at `first`. */
function endOfTable(lines: readonly Cell[][], first: number): number {
  let [end, fullest] = [first + 1, lines[first]!];
  for (let at = end; at < lines.length && at - end <= MAX_LONE_LINES; at++) {
    const row = lines[at]!;
    if (row.length < 2) continue;
    if (row.length > MAX_COLUMNS || (at > end && !fits(row, fullest))) break;
    if (row.length >= fullest.length) fullest = row;
    end = at + 1;
  }
  return end;
}

/** The fullest rows are placed first, so that a cell that spans columns does not merge them. */
function columnsOf(rows: readonly Cell[][]): Column[] {
  const columns: Column[] = [];
  for (const [row, cells] of [...rows.entries()].sort((a, b) => b[1].length - a[1].length)) {
    for (const { left, right, text } of cells) {
      const [column, spanned] = columns
        .filter((it) => overlap(it, { left, right }) && !it.texts.has(row));
      if (!column) {
        if (columns.push({ left, right, texts: new Map([[row, text]]) }) > MAX_COLUMNS) return [];
        columns.sort((a, b) => a.left - b.left);
        continue;
      }
      column.texts.set(row, text);
      if (spanned) continue;
      column.left = Math.min(column.left, left);
      column.right = Math.max(column.right, right);
    }
  }
  // A heading on the left of its column need not overlap the numbers on its right.
  return columns.filter(({ texts }, at) => {
    const isHeading = texts.size === 1 && texts.has(0);
    const values = [columns[at + 1], columns[at - 1]].find((it) => it && !it.texts.has(0));
    return !(isHeading && values?.texts.set(0, texts.get(0)!));
  });
}

/** The text of a page's lines, in which each value of a table keeps its column. */
export function withColumns(lines: readonly Cell[][]): string[] {
  const texts: string[] = [];
  while (texts.length < lines.length) {
    const first = texts.length;
    const { length } = lines[first]!;
    const end = length > 1 && length <= MAX_COLUMNS ? endOfTable(lines, first) : first + 1;
    const rows = lines.slice(first, end);
    const columns = rows.length > 1 ? columnsOf(rows) : [];
    rows.forEach((cells, row) =>
      texts.push(
        columns.length
          ? rowText(columns.map(({ texts }) => texts.get(row) ?? ""))
          : cells.map(({ text }) => text.trim()).join(" "),
      )
    );
  }
  return texts;
}
