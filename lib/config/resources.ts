import { basename, join } from "node:path";
import type * as z from "zod/mini";
import type { Problem } from "../base/errors.ts";
import { isObject } from "../base/json.ts";
import { portablePath } from "../base/paths.ts";
import type { Layout } from "./discover.ts";
import { lookFor, unreadable } from "./obstacle.ts";
import { problemAt, readToml, type TomlFile } from "./toml_file.ts";
import { validate } from "./validate.ts";

/** An agent or binding file. A broken one keeps its name, so that only its users fail. */
export interface Resource<T> {
  name: string;
  /** Its own name could not be read, so `name` is its file's. */
  isUnnamed: boolean;
  file?: TomlFile;
  value?: T;
  problems: Problem[];
}

function tomlFilesIn(folder: string): string[] {
  const found = lookFor(folder);
  // A file of that name is no obstacle: the folder of a `--config` file may be any folder.
  if (typeof found === "object" && !found.info?.isFile) throw unreadable(folder, found);
  if (found !== true || !Deno.statSync(folder).isDirectory) return [];
  // Editors and macOS leave hidden copies, such as `.#a.toml` and `._a.toml`.
  return [...Deno.readDirSync(folder)]
    .filter(({ name }) => /^[^.].*\.toml$/i.test(name))
    .map(({ name }) => join(folder, name))
    .sort();
}

/** Loads `agents/` or `tools/` from each layer, by name. `kind` is the table holding the name. */
export function loadResources<Schema extends z.ZodMiniType>(
  layout: Layout,
  kind: "agent" | "tool",
  schema: Schema,
): Map<string, Resource<z.output<Schema>>> {
  const found = new Map<string, Resource<z.output<Schema>>>();
  for (const { folder, operator } of layout.layers) {
    for (const path of tomlFilesIn(join(folder, `${kind}s`))) {
      const problems: Problem[] = [];
      const file = readToml({ path, shown: portablePath(layout.root, path), operator }, problems);
      const value = file &&
        validate(schema, file.data, (...fault) => problems.push(problemAt(file, ...fault)));
      const head = isObject(file?.data[kind]) ? file.data[kind] : {};
      const name = typeof head.name === "string" ? head.name : basename(path).slice(0, -5);
      const earlier = found.get(name);
      if (earlier && (!earlier.file || !file || earlier.file.operator === operator)) {
        problems.unshift(...earlier.problems);
      }
      if (earlier?.file && file) {
        const clash = `the ${kind} "${name}" is also defined in ${earlier.file.shown}`;
        if (earlier.file.operator === operator) {
          problems.push(problemAt(file, [kind, "name"], clash, "rename one of them"));
        } else if (head.override !== true) {
          const hint = `add override = true to [${kind}] to replace the global one, or rename it`;
          problems.push(problemAt(file, [kind, "name"], clash, hint));
        }
      }
      found.set(name, { name, isUnnamed: name !== head.name, file, value, problems });
    }
  }
  return found;
}
