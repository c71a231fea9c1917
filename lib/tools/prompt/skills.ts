// The Agent Skills format (agentskills.io): a folder with a SKILL.md, whose YAML front matter names
// and describes it. Skills are written for many programs, so only one with no description is refused.
import { basename, dirname } from "node:path";
import { FAILSAFE_SCHEMA, loadAll } from "js-yaml";
import { messageOf } from "../../base/errors.ts";
import { isObject, type JsonObject } from "../../base/json.ts";
import { portablePath } from "../../base/paths.ts";
import { oneLine } from "../../base/text.ts";
import type { PromptReader } from "./reader.ts";
import { skillFiles } from "./sources.ts";

/** The format's own limits. */
const [MAX_NAME, MAX_DESCRIPTION] = [64, 1024];
const MAX_FRONT_MATTER = 32_768;

export interface Skill {
  name: string;
  description: string;
  /** Its SKILL.md, relative to the checkout. */
  path: string;
  /** The instructions, and the line of that file on which they start. */
  body: string;
  line: number;
}

/** Every value stays text, so that a skill may be named `2024` or `null`. */
function parsed(yaml: string): JsonObject {
  const attempt = (text: string) => loadAll(text, { schema: FAILSAFE_SCHEMA, json: true })[0];
  let fields: unknown;
  try {
    fields = attempt(yaml);
  } catch (error) {
    try {
      // `description: Use when: …` is no YAML, but other programs take it, so people write it.
      fields = attempt(
        yaml.replace(/^([\w-]+):[ \t]+(?![\s|>]|".*"\s*$|'.*'\s*$)/gm, "$1: >-\n  "),
      );
    } catch {
      throw new Error(`its front matter is not YAML: ${messageOf(error).split("\n")[0]}`);
    }
  }
  return isObject(fields) ? fields : {};
}

/** Undefined for a skill that only a person may call on. */
function skillIn(path: string, text: string): Skill | undefined {
  const [head, yaml] = /^\s*---[ \t]*(\n[^]*?)?\n---[ \t]*(?:\n\n*|$)/
    .exec(text.slice(0, MAX_FRONT_MATTER)) ?? [];
  if (!head) throw new Error("it does not start with front matter between two lines of ---");
  const fields = parsed(yaml ?? "");
  const field = (key: string, width: number) =>
    typeof fields[key] === "string" ? oneLine(fields[key], width) : "";
  if (/^true$/i.test(field("disable-model-invocation", 10))) return;
  const description = field("description", MAX_DESCRIPTION);
  if (!description) throw new Error('its front matter has no "description"');
  return {
    name: field("name", MAX_NAME) || oneLine(basename(dirname(path)), MAX_NAME),
    description,
    path,
    body: text.slice(head.length).trimEnd(),
    line: head.split("\n").length,
  };
}

/** The checkout's skills by name. `warn` hears why one is left out, or was not read exactly. */
export function findSkills(
  reader: PromptReader,
  warn: (message: string) => void = () => {},
): Map<string, Skill> {
  const skills = new Map<string, Skill>();
  for (const spelled of skillFiles(reader.sources)) {
    const path = portablePath(reader.sources.root, spelled);
    try {
      const { text, fault } = reader.read(path);
      const skill = skillIn(path, text);
      if (!skill) continue;
      if (fault) warn(fault);
      // Projects keep the same skill in both folders, as a copy or by a symlink.
      const first = skills.getOrInsert(skill.name, skill);
      if (first.body !== skill.body) throw new Error(`${first.path} has the same name`);
    } catch (error) {
      if (error instanceof Deno.errors.NotCapable) throw error;
      warn(`the skill ${path} is left out: ${messageOf(error)}`);
    }
  }
  return skills;
}
