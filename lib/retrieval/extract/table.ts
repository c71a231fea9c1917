// How every format writes a table: a row to a line, and a value's column is the number of tabs
// before it. A merged cell has its value in its first place, and its other places are empty.

/** Excel's number of columns. A span or a position beyond it is not believed. */
export const MAX_COLUMNS = 16_384;

/** The number in an attribute that counts columns or rows, or `otherwise` if it holds none. */
export function spanOf(attribute: string | undefined, otherwise = 1): number {
  const span = parseInt(attribute ?? "");
  return span > 0 ? Math.min(span, MAX_COLUMNS) : otherwise;
}

/** A cell's text without the tabs and line ends that would start another cell or row. */
export function flat(text: string): string {
  return text.replace(/\s+/g, " ").trim();
}

/** A row's line, with no line end. `cells` may have holes. */
export function rowText(cells: readonly string[]): string {
  return cells.map(flat).join("\t").trimEnd();
}

/** A row of a table that stands in a cell of another, where a tab would shift the outer columns. */
export function innerRowText(cells: readonly string[]): string {
  return ` [${cells.map(flat).join(" | ")}] `;
}
