import type { Problem } from "../base/errors.ts";
import { isObject, type Json, type JsonObject, own } from "../base/json.ts";
import { portablePath } from "../base/paths.ts";
import { type Config, configSchema } from "./config_schema.ts";
import type { Layout } from "./discover.ts";
import { problemAt, readToml, type TomlFile } from "./toml_file.ts";
import type { KeyPath } from "./toml_lines.ts";
import { validate } from "./validate.ts";

/** The merged config, and where each part of it came from. */
export interface LoadedConfig {
  /** Undefined when the problems leave no usable value. */
  config: Config | undefined;
  /** The file that sets the key at `path`, or else its nearest ancestor. */
  originOf(path: KeyPath): TomlFile;
  problems: Problem[];
  warnings: string[];
}

const NO_FILE: TomlFile = {
  path: "",
  shown: ".ctx/config.toml",
  operator: false,
  source: "",
  data: {},
};

/** The sections that only the global config may have, and the next step for a workspace that does. */
const OPERATORS: Readonly<Record<string, string>> = {
  policy:
    "move it to the global config.toml, or pass --approve; a workspace cannot grant itself authority",
  trace: "move it to the global config.toml; a workspace cannot have its runs sent anywhere",
};

function merge(lower: JsonObject, upper: JsonObject): JsonObject {
  const merged = Object.entries(upper).map(([key, value]) => {
    const below = own(lower, key);
    return [key, isObject(below) && isObject(value) ? merge(below, value) : value];
  });
  return { ...lower, ...Object.fromEntries(merged) };
}

function depthSet(data: Json | undefined, [key, ...rest]: KeyPath): number {
  const value = isObject(data) && key !== undefined ? own(data, String(key)) : undefined;
  return value === undefined ? 0 : 1 + depthSet(value, rest);
}

/** Whether `file` itself sets the key at `path`. */
export function isWritten(file: TomlFile, path: KeyPath): boolean {
  return depthSet(file.data, path) === path.length;
}

function warningsOf(config: Config): string[] {
  if (config.embedding.provider !== "local") return [];
  return [
    '[embedding] provider "local" is not available, so embeddings are off; use "ollama" for a local model',
  ];
}

/** Reads and merges the layers' config files: key by key, with arrays replaced. */
export function loadConfig(layout: Layout): LoadedConfig {
  const problems: Problem[] = [];
  const read = (path: string, operator: boolean) =>
    readToml({ path, shown: portablePath(layout.root, path), operator }, problems) ?? [];
  const files = layout.layers.flatMap((layer) =>
    layer.configFile ? read(layer.configFile, layer.operator) : []
  );
  if (layout.policyFile && !layout.layers.some((layer) => layer.operator)) {
    for (const file of [read(layout.policyFile, true)].flat()) {
      // An unknown key is kept so that it is reported: it may be `[policy]`, misspelled.
      const kept = Object.entries(file.data)
        .filter(([key]) => own(OPERATORS, key) || !own(configSchema.shape, key));
      if (kept.length) files.unshift({ ...file, data: Object.fromEntries(kept) });
    }
  }
  const unreadable = problems.length > 0;
  for (const [key, hint] of Object.entries(OPERATORS)) {
    for (const file of files.filter((file) => !file.operator && key in file.data)) {
      problems.push(problemAt(file, [key], `[${key}] is the operator's to set`, hint));
      delete file.data[key];
    }
  }
  const originOf = (path: KeyPath) =>
    files.reduce(
      (best, file) => depthSet(file.data, path) >= depthSet(best.data, path) ? file : best,
      NO_FILE,
    );
  const merged = files.reduce((data, file) => merge(data, file.data), {} as JsonObject);
  const config = validate(
    configSchema,
    merged,
    (path, ...fault) => problems.push(problemAt(originOf(path), path, ...fault)),
  );
  const warnings = config ? warningsOf(config) : [];
  return { config: unreadable ? undefined : config, originOf, problems, warnings };
}
