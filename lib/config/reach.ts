// What reach is, and the kinds of it. key_reach.ts says which keys have any.
import { join, resolve } from "node:path";
import { readText } from "../base/files.ts";
import { fingerprint } from "../base/hash.ts";
import { isInside, isSecretName, portablePath, realPathIfVisible } from "../base/paths.ts";
import { isIgnoredPlace } from "../git/outer_rules.ts";
import type { ScriptConfig } from "./config_schema.ts";
import { type Endpoint, isLoopback } from "./providers.ts";
import type { TomlFile } from "./toml_file.ts";
import { type KeyPath, lineOf } from "./toml_lines.ts";
import { resourcePath, type Workspace } from "./workspace.ts";

/** Something that a repository's file names, but that did not come with it. Using it needs consent. */
export interface Reach {
  /** The config table, binding or agent that it belongs to, such as `models.default`. */
  subject: string;
  /** Without consent a `script` or `symlinks` subject works in a reduced way; the others stop. */
  kind: "path" | "ignored" | "endpoint" | "script" | "symlinks";
  description: string;
  file: string;
  line: number;
  /** What consent is remembered by: it changes when the reach does. */
  hash: string;
}

/** Where a value is written. */
export interface Place {
  subject: string;
  file: TomlFile;
  key: KeyPath;
}

/**
 * Finds the reach of one key of `table`. `place` gives where that key is written; or, if the
 * repository wrote only one of the `others` that shape the same reach, where that one is.
 */
export type Rule<Table> = (
  table: Table,
  place: (...others: (keyof Table & string)[]) => Place,
  workspace: Workspace,
) => Reach[];

/** For each key of a table: a {@link Rule}, or the reason why it has no reach of its own. */
export type Verdicts<Table> = {
  [Key in keyof Table as string extends Key ? never : Key]-?: Verdict<
    Table,
    NonNullable<Table[Key]>
  >;
};

/** A table inside a table needs verdicts of its own; `*` stands for a name that the user chooses. */
type Verdict<Table, Value> = [Value] extends [Record<string, unknown>]
  ? string extends keyof Value
    ? [Value[string]] extends [Record<string, unknown>] ? { "*": Verdicts<Value[string]> }
    : string | Rule<Table>
  : Verdicts<Value>
  : string | Rule<Table>;

/** Reach at `place`; none if the operator wrote it. Rewording one ends every consent to it. */
export function reach(
  { subject, file, key }: Place,
  kind: Reach["kind"],
  description: string,
  pinned?: unknown,
): Reach[] {
  if (file.operator) return [];
  const hash = fingerprint([subject, kind, description, pinned ?? null]);
  return [{ subject, kind, description, file: file.shown, line: lineOf(file.source, key), hash }];
}

/** `place`, unless the repository has a say in what it names, whoever wrote the value. */
function swayed(place: Place, byRepository: boolean): Place {
  return byRepository ? { ...place, file: { ...place.file, operator: false } } : place;
}

/** The reach of `path`, resolved against `base`: by real path, it leaves `base` or holds credentials. */
export function pathReach(place: Place, base: string, path: string | undefined): Reach[] {
  const written = resolve(base, path ?? ".");
  const real = realPathIfVisible(written);
  if (isInside(base, real)) {
    const inside = portablePath(base, real);
    if (!inside.split("/").some(isSecretName)) return [];
    const description = `reads ${inside}, which may hold credentials`;
    return reach(swayed(place, real !== written), "path", description);
  }
  // What is spelled inside and ends up outside got there by the repository's symlink.
  return reach(
    swayed(place, isInside(base, written)),
    "path",
    `uses ${real}, outside the workspace`,
  );
}

/** As {@link pathReach}, for a path whose content reaches a model or the index: git may ignore it. */
export function contentReach(
  place: Place,
  workspace: Workspace,
  base: string,
  path = ".",
): Reach[] {
  const written = resolve(base, path);
  const real = realPathIfVisible(written);
  const beyond = pathReach(place, base, path);
  const from = swayed(place, real !== written && isInside(base, written));
  if (beyond.length || from.file.operator || !isInside(base, real)) return beyond;
  const isIgnored = (at?: string) =>
    at !== undefined && isInside(base, at) && isIgnoredPlace(workspace, base, at);
  // Some keep the whole of .ctx/ out of git, and then none of it came with the clone.
  if (!isIgnored(real) || isInside(join(base, ".ctx"), real) && isIgnored(place.file.path)) {
    return [];
  }
  return reach(from, "ignored", `reads ${portablePath(base, real)}, which git ignores`);
}

/** The reach of a script or a schema. */
export function resourceReach(place: Place, workspace: Workspace, path?: string): Reach[] {
  return contentReach(place, workspace, workspace.resourceRoot, path);
}

/** Only two endpoints are free: a provider's own with its own key, and loopback with no key. */
export function endpointReach(
  place: Place,
  endpoint: Endpoint | undefined,
  providersKey?: string,
): Reach[] {
  if (!endpoint) return [];
  const { url, keyEnv, official } = endpoint;
  if (official ? keyEnv === providersKey : !keyEnv && isLoopback(url)) return [];
  return reach(
    place,
    "endpoint",
    `sends data${keyEnv ? ` and the key in ${keyEnv}` : ""} to ${url}`,
  );
}

/** Consent to a script covers its present text and settings, so an edit needs consent again. */
const scriptReach: Rule<ScriptConfig> = (script, placeOf, workspace) => {
  // The repository may add settings, such as a URL, to a script that the operator configured.
  const place = placeOf(...Object.keys(script));
  let source = "";
  try {
    source = readText(resourcePath(workspace, script.path));
  } catch {
    // Running the script reports why it cannot be read.
  }
  const { resourceRoot, locations: { globalDir } } = workspace;
  const written = resolve(resourceRoot, script.path);
  const inRepository = isInside(resourceRoot, written) &&
    !(globalDir && isInside(globalDir, written));
  const description = `lets ${script.path} use the network and the environment`;
  return [
    ...resourceReach(place, workspace, script.path),
    ...reach(swayed(place, inRepository), "script", description, [script, source]),
  ];
};

/** The keys of a connector, tool or profile that is a Lua script. */
export const SCRIPT_KEYS: Verdicts<ScriptConfig> = {
  path: scriptReach,
  timeout: "consent to the script covers all its settings",
};
