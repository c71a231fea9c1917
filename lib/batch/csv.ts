// Cases from a spreadsheet: a header row with `input`, and a column for each expectation.
import { parse } from "csv-parse/sync";
import { messageOf } from "../base/errors.ts";
import { isObject, type Json, type JsonObject } from "../base/json.ts";
import { type Entry, jsonIn, type Report } from "./entries.ts";
import { EXPECTATIONS } from "./expectations.ts";

const DELIMITERS = [",", ";", "\t", "|"];
/** How many rows of titles and notes may stand above the header. */
const HEADER_WITHIN = 20;

interface Row {
  line: number;
  cells: string[];
}

function rowsOf(text: string, delimiter: string): Row[] {
  const rows: Row[] = [];
  let line = 1;
  parse(text, {
    delimiter,
    record_delimiter: "\n",
    relax_column_count: true,
    relax_quotes: true,
    ltrim: true,
    on_record(cells: string[], { lines }: { lines: number }) {
      rows.push({ line, cells: cells.map((cell) => cell.trim()) });
      line = lines + 1;
      return cells;
    },
  });
  return rows;
}

/** "Not contains" and "expect.not_contains" are the same column. */
function columnOf(heading: string): string {
  const name = heading.toLowerCase().replace(/[\s-]+/g, "_");
  const bare = name.replace(/^expect[._]/, "");
  return EXPECTATIONS.includes(bare) ? bare : name;
}

function headerIn(text: string, delimiter: string): Row | undefined {
  // Line by line, since a title's stray quote must not hide the header below it.
  for (const [at, written] of text.split("\n", HEADER_WITHIN).entries()) {
    try {
      const cells = rowsOf(written, delimiter)[0]?.cells.map(columnOf);
      if (cells?.includes("input")) return { line: at + 1, cells };
    } catch {
      // It is not the header.
    }
  }
}

/** A list is a JSON array, or else has a value on each line of the cell. */
function valueOf(column: string, cell: string, fault: (why: string) => void): Json | undefined {
  if (column === "json" || column === "expect") return jsonIn(cell, fault);
  if (!EXPECTATIONS.includes(column)) return cell;
  // A pattern may well start with a bracket and a quote.
  const isList = /^\[\s*("|\]$)/.test(cell);
  const list = isList ? jsonIn(cell, column === "matches" ? () => {} : fault) : undefined;
  if (list !== undefined || (isList && column !== "matches")) return list;
  if (column === "check") return ["sh", "-c", cell];
  return cell.split(column.endsWith("called") ? /[\s,;]+/ : /\s*\n\s*/).filter(Boolean);
}

function entryOf({ line, cells }: Row, columns: string[], report: Report): Entry {
  const value: JsonObject = Object.create(null);
  const expect: JsonObject = {};
  for (const [at, cell] of cells.entries()) {
    const column = columns[at];
    if (cell === "" || column === "") continue;
    if (column === undefined) {
      const message = `this row has more cells than the header's ${columns.length}`;
      report(line, message, 'put "double quotes" around a cell that holds the separator');
      break;
    }
    const given = valueOf(
      column,
      cell,
      (why) => report(line, `the cell under "${column}" ${why}`, "correct the cell"),
    );
    const before = expect[column];
    if (given === undefined) continue;
    if (column === "expect" && isObject(given)) Object.assign(expect, given);
    else if (!EXPECTATIONS.includes(column)) value[column] = given;
    else expect[column] = Array.isArray(before) ? before.concat(given) : given;
  }
  return { line, value: { expect, ...value } };
}

export function csvEntries(text: string, report: Report): Entry[] {
  const [found] = DELIMITERS
    .map((delimiter) => ({ delimiter, header: headerIn(text, delimiter) }))
    .filter(({ header }) => header)
    .sort((a, b) => b.header!.cells.length - a.header!.cells.length);
  if (!found?.header) {
    report(
      1,
      'this is neither JSON Lines nor CSV with a column named "input"',
      'start a CSV file with a header row such as id,input,contains, or write lines like {"input": "…"}',
    );
    return [];
  }
  const { line, cells: columns } = found.header;
  const twice = ["id", "input", "json", "check", "expect"]
    .find((name) => columns.indexOf(name) !== columns.lastIndexOf(name));
  if (twice) report(line, `two columns are named "${twice}"`, "remove or rename one of them");
  // With a single column nothing separates, so a comma is part of the input.
  const delimiter = columns.length > 1 ? found.delimiter : "\0";
  try {
    const body = "\n".repeat(line) + text.split("\n").slice(line).join("\n");
    return rowsOf(body, delimiter)
      // Exports that were joined repeat their header.
      .filter(({ cells }) => cells.some(Boolean) && `${cells.map(columnOf)}` !== `${columns}`)
      .map((row) => entryOf(row, columns, report));
  } catch (error) {
    const { lines = line } = error as { lines?: number };
    report(lines, messageOf(error), 'close the quote; inside quotes, write " twice');
    return [];
  }
}
