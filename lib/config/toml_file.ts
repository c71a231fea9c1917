import { parse, TomlError } from "smol-toml";
import { CtxError, type Problem } from "../base/errors.ts";
import { explain } from "../base/explain.ts";
import { MIB, readBytes } from "../base/files.ts";
import { type JsonObject, MAX_JSON_DEPTH, nestsTooDeep } from "../base/json.ts";
import { decodeText, withLf } from "../base/text.ts";
import { type KeyPath, lineOf } from "./toml_lines.ts";

/** A parsed resource file that can say where its keys are. */
export interface TomlFile {
  path: string;
  /** The path as messages give it. */
  shown: string;
  /** Whether the operator wrote it (the global folder), rather than a repository. */
  operator: boolean;
  source: string;
  data: JsonObject;
}

/** A problem at the line where `path` is written. */
export function problemAt(file: TomlFile, path: KeyPath, message: string, hint: string): Problem {
  return { file: file.shown, line: lineOf(file.source, path), message, hint };
}

function syntaxHint(line: string): string {
  if (/[“”‘’]/.test(line)) return 'replace the curly quotes with straight ones (")';
  if (/[\u00a0\u200b\u3000]/.test(line)) return "replace the non-breaking space with a plain one";
  if (line.startsWith("```")) return "remove the Markdown fence around the file";
  if (/[\0\ufffd]/.test(line)) return "save the file as UTF-8";
  if (/"[^"]*\\/.test(line)) return "write a path with forward slashes, or in 'single quotes'";
  return "correct the TOML on this line; strings need quotes, and a key may appear only once";
}

/** Reads and parses one file. Gives undefined, and adds to `problems`, when that fails. */
export function readToml(
  place: Pick<TomlFile, "path" | "shown" | "operator">,
  problems: Problem[],
): TomlFile | undefined {
  let source = "";
  try {
    const { text, fault, encoding } = decodeText(readBytes(place.path, MIB, "the file"));
    source = withLf(text);
    const parsed = parse(source);
    if (nestsTooDeep(parsed)) {
      throw new CtxError("too_deep", `values nest deeper than ${MAX_JSON_DEPTH} levels`, {
        hint: "flatten the value",
      });
    }
    const json = JSON.stringify(parsed);
    // A bad byte in a comment does no harm.
    if (fault && json.includes("\ufffd")) {
      const line = source.split("\n").findIndex((line) => /^(?!\s*#).*\ufffd/.test(line)) + 1 || 1;
      const message = `a value has bytes that are not ${encoding.toUpperCase()}`;
      problems.push({ file: place.shown, line, message, hint: "save the file as UTF-8" });
      return;
    }
    // Through JSON, so that dates are strings and tables are ordinary objects.
    return { ...place, source, data: JSON.parse(json) };
  } catch (error) {
    if (error instanceof TomlError) {
      const message = error.message.split("\n")[0]!.replace(
        "Invalid TOML document",
        "invalid TOML",
      );
      const hint = syntaxHint(source.split("\n")[error.line - 1] ?? "");
      problems.push({ file: place.shown, line: error.line, message, hint });
      return;
    }
    const fault = explain(error);
    if (fault.code === "not_permitted") throw fault;
    problems.push({ file: place.shown, line: 1, message: fault.message, hint: fault.hint ?? "" });
  }
}
