import { dirname, join, resolve } from "node:path";
import { optionalEnv } from "../../base/env.ts";
import { InputError } from "../../base/errors.ts";
import { lstatIfPresent, readText, statIfPresent } from "../../base/files.ts";
import type { Handler } from "../command.ts";
import type { Invocation } from "../invocation.ts";
import { createFile } from "../scaffold.ts";
import { dim, note, print, printJson } from "../terminal.ts";
import { SKILL_FILES, SKILL_NAME } from "./skill_files.ts";

/** Where each assistant looks for skills, under a project or the home folder. */
const SKILL_FOLDERS: Record<string, string> = { claude: ".claude/skills", codex: ".agents/skills" };

function skillFolders(call: Invocation): string[] {
  const [given] = call.args;
  const assistant = call.text("for");
  if (given !== undefined) {
    if (!assistant && !call.has("global")) return [resolve(call.locations.cwd, given)];
    throw new InputError("usage", "DIR already says where the skill goes", {
      hint: "leave out DIR, or --for and --global",
    });
  }
  const base = call.has("global")
    ? optionalEnv("HOME") ?? optionalEnv("USERPROFILE")
    : call.locations.cwd;
  if (!base) {
    throw new InputError("usage", "there is no home folder", { hint: "name a folder as DIR" });
  }
  const assistants = assistant ? [assistant] : Object.keys(SKILL_FOLDERS);
  return assistants.map((name) => resolve(base, SKILL_FOLDERS[name]!));
}

/** How the file at `path` compares with `content`. Throws if no file can go there. */
function compare(path: string, content: string): "missing" | "same" | "different" {
  const entry = lstatIfPresent(path);
  let folder = dirname(path);
  while (!lstatIfPresent(folder) && folder !== dirname(folder)) folder = dirname(folder);
  if (entry?.isDirectory || !statIfPresent(folder)?.isDirectory) {
    throw new InputError("exists", `${entry ? path : folder} is in the way`, {
      hint: "move it, or name another folder as DIR; nothing was changed",
    });
  }
  if (!entry) return "missing";
  return statIfPresent(path)?.isFile && readText(path) === content ? "same" : "different";
}

export const install: Handler = (call) => {
  const skills = skillFolders(call).map((folder) => {
    const path = join(folder, SKILL_NAME);
    const files = Object.entries(SKILL_FILES).map(([name, content]) => {
      const file = join(path, name);
      return { file, content, state: compare(file, content) };
    });
    const all = (state: string) => files.every((file) => file.state === state);
    return {
      path,
      files,
      status: all("same") ? "current" : all("missing") ? "installed" : "updated",
    };
  });
  const files = skills.flatMap(({ files }) => files);
  const different = files.filter(({ state }) => state === "different").map(({ file }) => file);
  if (different.length && !call.has("force")) {
    throw new InputError("exists", `these differ from ctx's own:\n${different.join("\n")}`, {
      hint: "--force replaces them; nothing was changed",
    });
  }
  for (const { file, content, state } of files) {
    // Removed rather than written through, so that a symlink's target is left alone.
    if (state === "different") Deno.removeSync(file);
    if (state !== "same") createFile(file, content);
  }
  if (call.json) return printJson({ skills: skills.map(({ path, status }) => ({ path, status })) });
  for (const { path, status } of skills) print(dim(status.padEnd(10)), path);
  note('Now ask your assistant, for example: "Set up a ctx agent that reviews my changes."');
};
