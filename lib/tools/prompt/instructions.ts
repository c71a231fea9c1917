// The text that a project adds to an agent's prompt: its files, then the list of its skills.
import { join } from "node:path";
import { CtxError, InputError } from "../../base/errors.ts";
import { lstatIfPresent } from "../../base/files.ts";
import { digest } from "../../base/hash.ts";
import type { Redact } from "../../base/secrets.ts";
import { byteCount, utf8 } from "../../base/text.ts";
import type { Workspace } from "../../config/workspace.ts";
import type { Passage } from "../../core/events.ts";
import { SKILL } from "../../core/plan.ts";
import { fileBlock } from "../../models/additions.ts";
import { type PromptFile, PromptReader } from "./reader.ts";
import { PROJECT_FILES, type PromptSources, skillFiles } from "./sources.ts";

/** About 70,000 tokens, which every request of every run would pay for. */
const MAX_BYTES = 256 * 1024;

export interface Instructions {
  /** Redacted. Empty if the project has nothing to add. */
  text: string;
  files: { path: string; bytes: number }[];
  skills: { name: string; description: string; path: string }[];
  /** Each file with all its lines, and each skill with none. */
  shown: Passage[];
  warnings: string[];
}

/** Nobody named this file, so one that may not be read is passed over, and the run goes on. */
function projectFile(reader: PromptReader, warn: (message: string) => void): PromptFile[] {
  for (const path of PROJECT_FILES) {
    if (!lstatIfPresent(join(reader.sources.root, path))) continue;
    try {
      const file = reader.read(path);
      if (file.text.trim()) return [file];
    } catch (error) {
      if (!(error instanceof CtxError) || error.code === "too_large") throw error;
      warn(`${path} is left out of the prompt: ${error.message}`);
    }
  }
  return [];
}

/** Reads the sources as they are now. Throws if one of `files` cannot be read, or all is too long. */
export async function readInstructions(
  workspace: Workspace,
  sources: PromptSources,
  redact: Redact,
): Promise<Instructions> {
  const reader = new PromptReader(workspace, sources);
  const warnings: string[] = [];
  const warn = (message: string) => void warnings.push(message);
  const read = [
    ...sources.project ? projectFile(reader, warn) : [],
    ...sources.files.map((path) => reader.named(path)),
  ];
  for (const { fault } of read) if (fault) warn(fault);
  // A file that is named again, or by a symlink, goes in once.
  const files = [...Map.groupBy(read, ({ text }) => redact(text).trimEnd())]
    .filter(([text]) => text).map(([text, [first]]) => ({ path: first!.path, text }));
  // The YAML parser is loaded only for a project that has skills.
  const skills = skillFiles(sources, warn).length
    ? [...(await import("./skills.ts")).findSkills(reader, warn).values()].map((skill) => ({
      name: redact(skill.name),
      description: redact(skill.description),
      path: skill.path,
    }))
    : [];

  const listed = skills.map(({ name, description }) => `- ${name}: ${description}`);
  const text = [
    files.length ? "Follow the project's instructions:" : "",
    ...files.map(({ path, text }) => fileBlock(path, text)),
    listed.length
      ? `When a task fits one of these skills, first open it with ${SKILL}:\n${listed.join("\n")}`
      : "",
  ].filter(Boolean).join("\n\n");
  const { length } = utf8(text);
  if (length > MAX_BYTES) {
    const parts = [
      ...files.map(({ path }) => path),
      ...skills.length ? ["the list of skills"] : [],
    ];
    throw new InputError(
      "too_large",
      `the prompt gains ${length} bytes from ${parts.join(", ")}; the limit is 256 KiB`,
      {
        hint:
          "move the detail into skills or other files, which the agent opens when it needs them",
      },
    );
  }
  const hashed = async (text: string) => (await digest(utf8(text))).slice(0, 16);
  const shown = await Promise.all([
    ...files.map(async ({ path, text }) => (
      { path, start_line: 1, end_line: text.split("\n").length, digest: await hashed(text) }
    )),
    ...skills.map(async ({ path }, at) => ({ path, digest: await hashed(listed[at]!) })),
  ]);
  const sizes = files.map(({ path, text }) => ({ path, bytes: byteCount(text) }));
  return { text, files: sizes, skills, shown, warnings };
}
