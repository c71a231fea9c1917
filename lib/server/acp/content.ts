// Text and diffs as an editor shows them.
import { join } from "node:path";
import type { ToolCallContent } from "@agentclientprotocol/sdk";
import { parsePatch } from "diff";

function fenceFor(text: string, least: number): string {
  const runs: string[] = text.match(/`+/g) ?? [];
  return "`".repeat(runs.reduce((most, run) => Math.max(most, run.length + 1), least));
}

/** Controls that hide or reorder text are spelled out. */
function visible(text: string): string {
  return text.replace(
    /(?![\n\r\t])[\p{Cc}\p{Bidi_Control}]/gu,
    (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}

/** Editors render Markdown. In a fence, a tool's text can be no link, image or markup. */
export function fenced(text: string, language = ""): string {
  const fence = fenceFor(text, 3);
  return `${fence}${language}\n${visible(text).replace(/\n$/, "")}\n${fence}`;
}

/** Like {@link fenced}, within a line. */
export function inline(text: string): string {
  const [fence, pad] = [fenceFor(text, 1), text.includes("`") ? " " : ""];
  return `${fence}${pad}${visible(text).replace(/[\r\n]+/g, " ")}${pad}${fence}`;
}

export function asContent(text: string): ToolCallContent {
  return { type: "content", content: { type: "text", text } };
}

/** One side of a hunk: the lines that do not start with `other`. */
function sideOf(lines: readonly string[], other: string): string {
  return lines.map((line, at) => {
    if (line[0] === other || line[0] === "\\") return "";
    return line.slice(1) + (lines[at + 1]?.[0] === "\\" ? "" : "\n");
  }).join("");
}

/** A unified diff as the editor's own diffs, one for each hunk. */
export function diffContent(diff: string, root: string): ToolCallContent[] {
  return diff.split(/(?<=\n)(?=diff --git )/).flatMap((part) => fileContent(part, root));
}

/** What the editor's diffs cannot say whole, such as a deletion or a cut diff, goes as text. */
function fileContent(part: string, root: string): ToolCallContent[] {
  const asText = () => [asContent(fenced(part, "diff"))];
  const diff = part.replace(/^diff --git [^\n]*\n/, "");
  if (!diff.startsWith("--- ") || /\n[^-+ @\\\n]/.test(diff)) return asText();
  let files;
  try {
    files = parsePatch(diff);
  } catch {
    // It was cut inside a hunk.
    return asText();
  }
  const isEdit = ({ hunks, oldFileName: from = "", newFileName: to = "" }: typeof files[0]) =>
    hunks.length > 0 && (from === "/dev/null" || from.slice(2) === to.slice(2));
  if (!files.every(isEdit)) return asText();
  return files.flatMap(({ hunks, oldFileName, newFileName = "" }) =>
    hunks.map(({ lines }): ToolCallContent => ({
      type: "diff",
      path: join(root, newFileName.slice(2)),
      oldText: oldFileName === "/dev/null" ? null : sideOf(lines, "+"),
      newText: sideOf(lines, "-"),
    }))
  );
}
