// `runtime.skill`. A skill is text: its `allowed-tools` grants nothing, and no script of it is run.
import { dirname, isAbsolute, join, relative } from "node:path";
import { CtxError } from "../../base/errors.ts";
import { readBytes } from "../../base/files.ts";
import { imageType, MAX_IMAGE_BYTES } from "../../base/images.ts";
import { isInside, portablePath } from "../../base/paths.ts";
import { suggest } from "../../base/suggest.ts";
import { byteCount, headBytes } from "../../base/text.ts";
import { REOPEN } from "../../core/plan.ts";
import type { Backend, BackendSite, ToolResult } from "../backend.ts";
import type { BoundTool } from "../implementation.ts";
import { PromptReader } from "./reader.ts";
import { entriesOf, type PromptSources, skillFiles } from "./sources.ts";
import type { SkillArguments } from "./spec.ts";

const MAX_LISTED = 50;
/** Room for the list of a skill's files, and for the note that says how to read on. */
const MARGIN_BYTES = 8192;

/** The files beside a SKILL.md that may be opened, the nearest first. */
function filesBeside(reader: PromptReader, skillFile: string): string[] {
  const found: string[] = [];
  const folders = [dirname(skillFile)];
  const home = reader.locate(folders[0]!);
  for (const folder of folders) {
    for (const { name, isDirectory } of entriesOf(join(reader.sources.root, folder))) {
      const path = join(folder, name);
      if (found.length > MAX_LISTED) return found;
      if (path === join(skillFile) || name.startsWith(".")) continue;
      try {
        if (!isInside(home, reader.locate(path))) continue;
      } catch {
        continue;
      }
      if (isDirectory) folders.push(path);
      else found.push(relative(folders[0]!, path).replaceAll("\\", "/"));
    }
  }
  return found;
}

export function skillBackend(
  sources: PromptSources,
  { maxOutputBytes }: BoundTool,
  { workspace, redact }: BackendSite,
): Backend<SkillArguments> {
  /** A file's text from `line` on, as far as it fits. */
  function excerpt(path: string, line: number, text: string, result: number, after = "") {
    const whole = redact(text);
    const head = headBytes(whole, maxOutputBytes - MARGIN_BYTES);
    const isCut = head.length < whole.length;
    const given = isCut ? head.slice(0, head.lastIndexOf("\n") + 1) || head : whole;
    const end_line = line + given.replace(/\n$/, "").split("\n").length - 1;
    const note = `[cut; go on with ${REOPEN} result=${result} offset=${byteCount(given)}]`;
    return {
      content: given + (isCut ? note : "") + after,
      whole: isCut ? whole : undefined,
      shown: [{ path, start_line: line, end_line }],
    };
  }

  return {
    async call({ name, path }, { resultNumber }): Promise<ToolResult> {
      const reader = new PromptReader(workspace, sources);
      const skills = skillFiles(sources).length
        ? (await import("./skills.ts")).findSkills(reader)
        : new Map<string, never>();
      const skill = skills.get(name);
      if (!skill) {
        throw new CtxError("not_found", `there is no skill "${name}"`, {
          hint: suggest(name, skills.keys(), "Skills"),
        });
      }
      const folder = dirname(skill.path);
      if (!path || path === ".") {
        const files = filesBeside(reader, skill.path);
        const listed = files.slice(0, MAX_LISTED).join(", ") + (files[MAX_LISTED] ? ", …" : "");
        const after = files.length
          ? `\n\n[Its folder is ${folder}. Open with path: ${listed}]`
          : "";
        return excerpt(skill.path, skill.line, skill.body, resultNumber, after);
      }

      // Skills name their files from their own folder, or from the project's root.
      const spelled = join(isInside(folder, join(path)) ? "" : folder, path);
      // One skill may point at a file of another, but at nothing else.
      const homes = skills.values().map((it) => reader.locate(dirname(it.path)));
      const real = isAbsolute(path) ? undefined : reader.locate(spelled);
      if (!real || !homes.some((home) => isInside(home, real))) {
        throw new CtxError("path_refused", `cannot read "${path}": it is not a file of a skill`, {
          hint: "give a path relative to the skill's folder",
        });
      }
      const shown = portablePath(sources.root, join(sources.root, spelled));
      const bytes = readBytes(real, MAX_IMAGE_BYTES, shown);
      const mediaType = imageType(bytes);
      if (mediaType) return { content: [shown, { mediaType, bytes }] };
      const { text, fault } = reader.decode(shown, bytes);
      return excerpt(shown, 1, text, resultNumber, fault && `\n[${fault}]`);
    },
  };
}
