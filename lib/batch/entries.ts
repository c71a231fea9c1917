// The text of a cases file as entries with their line numbers: JSON Lines, a JSON array, or CSV.
import { messageOf } from "../base/errors.ts";
import { type Json, nestsTooDeep } from "../base/json.ts";

/** One case as it was written, before it is checked. */
export interface Entry {
  line: number;
  value: Json;
}

/** Notes one fault of the file, and the next step. */
export type Report = (line: number, message: string, hint: string) => void;

const SKIPPED = /^\s*(#|\/\/|$)/;
const ONE_A_LINE = 'write one case on each line, such as {"input": "Which port?"}';

/** The value of some JSON, or undefined after reporting why there is none. */
export function jsonIn(text: string, fault: (why: string) => void): Json | undefined {
  try {
    const value = JSON.parse(text);
    if (!nestsTooDeep(value)) return value;
    fault("nests too deep");
  } catch (error) {
    fault(`is not valid JSON: ${messageOf(error).replace(/ \(line \d+ column \d+\)/, "")}`);
  }
}

function entryOf(text: string, line: number, report: Report): Entry[] {
  const value = jsonIn(text, (why) => report(line, `this case ${why}`, ONE_A_LINE));
  return value === undefined ? [] : [{ line, value }];
}

/** The objects of an array, or objects that an editor has spread over several lines each. */
function spreadEntries(text: string, report: Report): Entry[] {
  const entries: Entry[] = [];
  let [line, depth, inString] = [1, 0, false];
  let first = { index: 0, line };
  // Between the cases, any character counts; inside one, only those that can end it.
  for (const { 0: token, index } of text.matchAll(/\\.|\n|\S/g)) {
    if (token === "\n") [line, inString] = [line + 1, false];
    else if (depth === 0 && token === "{") [first, depth] = [{ index, line }, 1];
    else if (depth === 0 && !"[],".includes(token)) {
      report(line, 'a case must be an object, such as {"input": "…"}', ONE_A_LINE);
      return entries;
    } else if (token === '"') inString = !inString;
    else if (!inString && token === "{") depth++;
    else if (!inString && token === "}" && --depth === 0) {
      entries.push(...entryOf(text.slice(first.index, index + 1), first.line, report));
    }
  }
  if (depth) report(first.line, "this case is never closed with }", "complete it, or remove it");
  else if (/^\s*\[/.test(text) && !text.trimEnd().endsWith("]")) {
    report(line, "the list of cases is never closed with ]", "check that the file is whole");
  }
  return entries;
}

/** `name` is the file's. Without a known ending, its first character tells JSON from CSV. */
export async function entriesOf(text: string, name: string, report: Report): Promise<Entry[]> {
  const lines = text.split("\n").map((line) => SKIPPED.test(line) ? "" : line.trim());
  const first = lines.find(Boolean) ?? "";
  const isJson = /\.(nd)?jsonl?$/i.test(name) || /^([[{]|$)/.test(first);
  if (/\.[ct]sv$/i.test(name) || !isJson) {
    return (await import("./csv.ts")).csvEntries(text, report);
  }
  if (first === "{" || first.startsWith("[")) return spreadEntries(lines.join("\n"), report);
  return lines.flatMap((line, at) => line ? entryOf(line.replace(/,$/, ""), at + 1, report) : []);
}
