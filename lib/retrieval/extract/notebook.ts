import { isObject, type Json, type JsonObject } from "../../base/json.ts";
import { readHtml } from "./html.ts";
import type { Extracted } from "./plain.ts";

/** A line end, or a string and the colon that follows it if it is a key. */
const TOKEN = /\n|"[^"\\]*(?:\\.[^"\\]*)*"( *:)?/g;
// deno-lint-ignore no-control-regex
const COLOURS = /\x1b\[[\d;]*[A-Za-z]/g;
const INLINE_DATA = /(data:[\w/+.-]{1,80};base64,)[\w+/=]+/g;

/** Parses a notebook, with each string led by the number of its line: `"12:import os"`. */
function parseWithLines(json: string): Json {
  let line = 0;
  const numbered = json.replace(TOKEN, (token, colon) => {
    if (token === "\n") line++;
    return token === "\n" || colon ? token : `"${line}:${token.slice(1)}`;
  });
  try {
    return JSON.parse(numbered);
  } catch (cause) {
    throw new Error("it is not valid JSON; look for a merge conflict, or save it again", { cause });
  }
}

const objectsIn = (list: Json | undefined) => Array.isArray(list) ? list.filter(isObject) : [];

/** A notebook keeps a text as one string, or as a list of its lines. */
function stringsIn(value: Json | undefined): { line: number; text: string }[] {
  return [value].flat().filter((item) => typeof item === "string").map((item) => (
    { line: parseInt(item), text: item.slice(item.indexOf(":") + 1) }
  ));
}

/** The text of an output, in the best form that it has. */
function outputStrings(output: JsonObject, maxLength: number): ReturnType<typeof stringsIn> {
  const data = isObject(output.data) ? output.data : {};
  const plain = stringsIn(
    output.text ?? data["text/markdown"] ?? data["text/latex"] ?? data["text/plain"] ??
      output.traceback ?? output.evalue,
  );
  const html = stringsIn(data["text/html"]);
  // Where Python has no text for an object, it prints `<Name object>`.
  if (html.length === 0 || (plain.length > 0 && !/^<.*>$/.test(plain[0]!.text))) return plain;
  const { text } = readHtml(html.map(({ text }) => text).join(""), maxLength);
  return [{ line: html[0]!.line, text }];
}

/**
 * A Jupyter notebook's cells and their text output. Jupyter saves each line of a cell on a line of
 * the file, and the text keeps that line.
 */
export function readNotebook(json: string, maxLength: number): Extracted {
  const notebook = parseWithLines(json);
  // Before version 4, cells stood in worksheets, and code was `input`.
  const sheets = isObject(notebook) ? [notebook, ...objectsIn(notebook.worksheets)] : [];
  if (!sheets.some(({ cells }) => Array.isArray(cells))) throw new Error("it has no list of cells");
  const lines: string[] = [];
  let title: string | undefined;
  for (const cell of sheets.flatMap(({ cells }) => objectsIn(cells))) {
    const source = stringsIn(cell.source ?? cell.input);
    if (stringsIn(cell.cell_type)[0]?.text === "markdown") {
      title ??= /^# +(.{1,300})/m.exec(source.map(({ text }) => text).join(""))?.[1];
    }
    const outputs = objectsIn(cell.outputs).flatMap((output) => outputStrings(output, maxLength));
    for (const { line, text } of [...source, ...outputs].sort((a, b) => a.line - b.line)) {
      while (lines.length < line) lines.push("");
      const shown = text.replace(COLOURS, "").replace(INLINE_DATA, "$1…").replace(/\r?\n$/, "");
      // A progress bar redraws its line, and only the last drawing shows.
      for (const row of shown.split(/\r?\n/)) lines.push(row.trimEnd().split("\r").at(-1)!);
    }
  }
  return { text: `${lines.join("\n").trimEnd()}\n`, title };
}
