// Checks what a caller asks for. Edits from the library, the command line and MCP all pass here.
import { InputError } from "../base/errors.ts";
import { isObject, type JsonObject, MAX_JSON_DEPTH, nestsTooDeep } from "../base/json.ts";
import { suggest } from "../base/suggest.ts";
import { type HarnessKind, type HarnessScope, KINDS, SCOPES } from "./types.ts";

/** What a caller can set on an entry. An update keeps whatever it omits. */
export interface EntryFields {
  title?: string;
  content?: string;
  path?: string;
  metadata?: JsonObject;
  /** A skill's `{type: "python", import, callable}`. */
  reference?: JsonObject;
  /** Sets just this part of a skill's reference. */
  import?: string;
  /** Sets just this part of a skill's reference. */
  callable?: string;
  arguments?: JsonObject;
}

/** One step of a refinement. Without an `id`, it is the slug of the title. */
export interface Edit extends EntryFields {
  action: (typeof ACTIONS)[number];
  kind: HarnessKind;
  id?: string;
}

/** An edit that is sound in itself, with its entry named for certain. */
export interface CheckedEdit {
  action: Edit["action"];
  scope: HarnessScope;
  kind: HarnessKind;
  id: string;
  fields: EntryFields;
}

const ACTIONS = ["create", "update", "delete"] as const;
const TEXTS = ["id", "title", "content", "path", "import", "callable"];
const OBJECTS = ["metadata", "reference", "arguments"];

/** The state file has this many levels above an entry's fields. */
const FIELD_DEPTH = MAX_JSON_DEPTH - 4;

export function invalid(message: string, hint: string): InputError {
  return new InputError("invalid_edit", message, { hint });
}

/** `value`, which must be one of `choices`. */
function oneOf<T extends string>(name: string, value: unknown, choices: readonly T[]): T {
  if (choices.includes(value as T)) return value as T;
  const fault = value === undefined ? "is missing" : `cannot be ${JSON.stringify(value)}`;
  throw invalid(`"${name}" ${fault}`, suggest(String(value ?? ""), choices));
}

/** The scope that a caller named, or else the local one. */
export function scopeOr(scope: unknown): HarnessScope {
  return oneOf("scope", scope ?? "local", SCOPES);
}

/** Refuses any key of `given` that is not `known`, so that a typing error loses nothing. */
export function checkKeys(given: object, known: readonly string[]): void {
  const unknown = Object.keys(given).find((key) => !known.includes(key));
  if (unknown === undefined) return;
  throw invalid(`unknown key ${JSON.stringify(unknown)}`, suggest(unknown, known));
}

/** Text that Python can write back, which it cannot with half of a surrogate pair. */
export function checkText(name: string, value: unknown): string {
  if (typeof value === "string") return value.toWellFormed();
  throw invalid(`"${name}" ${value === undefined ? "is missing" : "is not a string"}`, "give text");
}

function checkObject(name: string, value: unknown): JsonObject {
  if (!isObject(value)) throw invalid(`"${name}" is not an object`, 'write it like {"key": 1}');
  if (nestsTooDeep(value, FIELD_DEPTH)) {
    throw invalid(`"${name}" nests deeper than ${FIELD_DEPTH} levels`, "flatten it");
  }
  const text = JSON.stringify(
    value,
    (_key, item) => typeof item === "string" ? item.toWellFormed() : item,
  );
  return JSON.parse(text);
}

/** The id that a title gives: its letters and digits, with `_` for each run of anything else. */
function slugOf(title: string, kind: HarnessKind): string {
  // Marks belong to their letter: without them, distinct words of Indic scripts would collide.
  const words = title.normalize("NFC").toLowerCase().match(/[\p{L}\p{N}][\p{L}\p{N}\p{M}]*/gu);
  const start = [...words?.join("_").slice(0, 160) ?? ""].slice(0, 80).join("");
  return start.replace(/_$/, "") || kind;
}

/** Splits `global:ID` or `local:ID`. */
export function splitId(id: string): { scope?: HarnessScope; id: string } {
  const scope = SCOPES.find((name) => id.startsWith(`${name}:`));
  return { scope, id: scope ? id.slice(scope.length + 1) : id };
}

/** Checks an edit from outside. A null counts as omitted, since models send it for that. */
export function checkEdit(edit: unknown, scope: HarnessScope): CheckedEdit {
  if (!isObject(edit)) {
    throw invalid("it is not an object", 'write it like {"action":"delete","kind":…,"id":…}');
  }
  checkKeys(edit, ["action", "kind", ...TEXTS, ...OBJECTS]);
  const action = oneOf("action", edit.action, ACTIONS);
  const kind = oneOf("kind", edit.kind, KINDS);
  const given: JsonObject = {};
  for (const [key, value] of Object.entries(edit)) {
    if (value === null || value === undefined) continue;
    if (TEXTS.includes(key)) given[key] = checkText(key, value);
    if (OBJECTS.includes(key)) given[key] = checkObject(key, value);
  }
  const { id: written, ...fields } = given as EntryFields & { id?: string };
  for (const key of ["title", "content"] as const) {
    if (fields[key] === undefined ? action !== "create" : fields[key].trim()) continue;
    throw invalid(`"${key}" is ${key in fields ? "empty" : "missing"}`, `give the ${key}`);
  }
  if (action !== "create" && !written) throw invalid('"id" is missing', `name what to ${action}`);
  if (action === "update" && Object.keys(fields).length === 0) {
    throw invalid("the update changes nothing", "give a new title, content or other field");
  }
  if (kind !== "skill" && (fields.import ?? fields.callable) !== undefined) {
    throw invalid('only a skill has "import" and "callable"', "leave them out");
  }
  const named = splitId(written || slugOf(fields.title!, kind));
  if (!named.id.trim()) throw invalid('"id" is empty', "give an id, or leave it out");
  // Only when it is new: an id that another program wrote must stay within reach.
  if (action === "create" && /\p{Cc}/u.test(named.id)) {
    throw invalid('"id" holds a line break or another control character', "remove it");
  }
  if (kind === "prompt" && named.id === "base_system_prompt") {
    throw invalid("the prompt base_system_prompt cannot be edited", "add a note under another id");
  }
  return { action, kind, scope: named.scope ?? scope, id: named.id, fields };
}
