// A call's arguments and result, and a run's input and answer, laid out for a person.
import { isObject, type Json, type JsonObject, objectIn } from "../../base/json.ts";
import { plainBody } from "../../base/line_range.ts";
import { shellLine } from "../../base/shell.ts";
import type { CallResult, ImageRef } from "../../core/events.ts";
import { recordOf } from "../../core/record.ts";
import type { RunState } from "../../core/state.ts";
import { prose } from "./markdown.ts";
import type { Block } from "./shapes.ts";

export function text(label: string, text: string, firstLine?: number): Block {
  return { kind: "text", label, text, firstLine };
}

export function imageBlocks(images: readonly ImageRef[] = []): Block[] {
  return images.length ? [{ kind: "images", hashes: images.map(({ blob }) => blob) }] : [];
}

function isLines(value: Json | undefined): value is string {
  return typeof value === "string" && value.includes("\n");
}

function hasLines(value: Json): boolean {
  return value && typeof value === "object" ? Object.values(value).some(hasLines) : isLines(value);
}

/** The values of an object by name. A text of several lines, however deep, gets a block of its own. */
export function fieldBlocks(label: string, values: JsonObject): Block[] {
  const fields: [string, string][] = [];
  const texts: Block[] = [];
  const add = (name: string, value: Json): unknown => {
    if (isLines(value)) return texts.push(text(name, value));
    if (hasLines(value)) {
      return Object.entries(value!).forEach(([key, inner]) => add(`${name}.${key}`, inner));
    }
    const argv = name === "argv" && Array.isArray(value) &&
      value.every((it) => typeof it === "string");
    fields.push([
      name,
      argv ? shellLine(value) : typeof value === "string" && value || JSON.stringify(value),
    ]);
  };
  for (const [name, value] of Object.entries(values)) add(name, value);
  return [...fields.length ? [{ kind: "fields" as const, label, fields }] : [], ...texts];
}

/** What `search` found, under the name of each file. */
function hitBlocks(hits: readonly Json[]): Block[] | undefined {
  if (!hits.every(isObject) || !hits.every(({ snippet }) => typeof snippet === "string")) return;
  return hits.flatMap((hit) =>
    [hit, ...Array.isArray(hit.more) ? hit.more.filter(isObject) : []].map(({ lines, snippet }) => {
      const name = [hit.path ?? hit.source_id ?? hit.id, lines].filter(Boolean).join(":");
      return text(
        [name, hit.title, hit.stale && "stale"].filter(Boolean).join(" · "),
        `${snippet}`,
      );
    })
  );
}

/** Undefined where the JSON reads well as it is. */
function objectBlocks(value: JsonObject): Block[] | undefined {
  const { results, body, stdout, stderr, ...rest } = value;
  const hits = Array.isArray(results) && hitBlocks(results);
  if (hits) {
    return [
      ...hits.length ? hits : [text("Result", "Nothing was found.")],
      ...fieldBlocks("Result", rest),
    ];
  }
  if (typeof body === "string" && "id" in rest) {
    const { id, path = rest.source_id ?? id, start_line = 1, end_line: _end, numbered, ...about } =
      rest;
    const lines = plainBody(body, numbered);
    return [text(String(path), lines, Number(start_line)), ...fieldBlocks("Document", about)];
  }
  if (typeof stdout === "string" && typeof stderr === "string") {
    const { exit_code: _code, ...about } = rest;
    return [
      ...stdout || !stderr ? [text("Output", stdout || "(none)")] : [],
      ...stderr ? [text("Error output", stderr)] : [],
      ...fieldBlocks("Result", about),
    ];
  }
  return hasLines(value) ? fieldBlocks("Result", value) : undefined;
}

/** `workspace.read` puts a number and a tab before each line, and a note after the last. */
function fileBlocks(
  { output, details: { path, start_line } = {} }: CallResult,
): Block[] | undefined {
  if (typeof path !== "string" || !output.startsWith(`${start_line}\t`)) return;
  const lines = output.split("\n");
  const past = lines.findIndex((line, at) => !line.startsWith(`${Number(start_line) + at}\t`));
  const notes = past < 0 ? [] : lines.splice(past);
  return [
    text(
      path,
      lines.map((line) => line.slice(line.indexOf("\t") + 1)).join("\n"),
      Number(start_line),
    ),
    ...fieldBlocks("Result", notes.length ? { shown: notes.join(" ") } : {}),
  ];
}

/** A result that is laid out anew is followed by its exact text. */
export function resultBlocks(result: CallResult): Block[] {
  const { output, images } = result;
  const value = objectIn(output);
  const laidOut = value ? objectBlocks(value) : fileBlocks(result);
  const exact: Block = laidOut
    ? { kind: "text", label: "As the model was given it", text: output, folded: true }
    : text("Result", output || "(empty)");
  return [...imageBlocks(images), ...laidOut ?? [], exact];
}

/** A program's exit code. Format 1 has it only in the result's text. */
export function exitCodeOf({ details, output }: CallResult): number | undefined {
  const code = details?.exit_code ?? /^\{"exit_code":(\d+),/.exec(output)?.[1];
  return code === undefined ? undefined : Number(code);
}

export function askedBlocks({ start: { input, images, attached } }: RunState): Block[] {
  const paths = [...new Set(attached?.shown.map(({ path }) => path))];
  return [
    { kind: "prose", label: "Input", text: input, nodes: [] },
    ...imageBlocks(images),
    ...fieldBlocks("Attached", paths.length ? { files: paths.join(", ") } : {}),
  ];
}

export function answerBlock(state: RunState): Block | null {
  const { output, citations } = recordOf(state);
  if (output === null) return null;
  const isJson = state.output?.structured || objectIn(output);
  return isJson
    ? { kind: "prose", label: "Answer", text: output, nodes: [], citations }
    : prose("Answer", output, citations);
}
