import { join } from "node:path";
import { statIfPresent } from "../../base/files.ts";
import type { Handler } from "../command.ts";
import { createFile } from "../scaffold.ts";
import { dim, note, print, printJson } from "../terminal.ts";
import { STARTER_FILES } from "./templates.ts";

export const init: Handler = async (call) => {
  const { cwd, configFile } = call.locations;
  const existing = configFile ??
    [".ctx/config.toml", "config/ctx.toml"].find((path) => statIfPresent(join(cwd, path)));
  if (existing) {
    // The starter bindings may not fit a config that someone wrote, so only its index is made.
    await (await import("../../host/index/update.ts")).createIndex(call.host);
    if (call.json) return printJson({ root: call.workspace.root, created: [], kept: [existing] });
    return print(`Already set up by ${existing}; it was left as it is.`);
  }
  const paths = Object.keys(STARTER_FILES);
  const created = paths.filter((path) => createFile(join(cwd, path), STARTER_FILES[path]!));
  if (call.json) {
    return printJson({
      root: cwd,
      created,
      kept: paths.filter((path) => !created.includes(path)),
    });
  }
  for (const path of paths) print(dim(created.includes(path) ? "created " : "kept    "), path);
  note(`
Next:
  ctx agent permissions project-researcher
  ctx agent run project-researcher "What does this project do?" --model offline

With OPENAI_API_KEY set, leave out --model offline to use a language model.`);
};
