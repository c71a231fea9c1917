// From bytes to a state or an undo record. What is not understood is refused, never repaired.
import { CtxError } from "../base/errors.ts";
import { isObject, type JsonObject } from "../base/json.ts";
import { decodeText } from "../base/text.ts";
import { JsonFault, offsetOf, parseExact } from "./exact_json.ts";
import { type HarnessState, KINDS, type UndoRecord } from "./types.ts";

class NewerSchema extends JsonFault {}

/** The state of a scope that holds nothing. */
export function emptyState(): HarnessState {
  const entries = { prompt: {}, memory: {}, skill: {}, subagent: {} };
  return { schema: 1, entries, refinements: [] };
}

function checkSchema(root: JsonObject): void {
  const schema = root.schema ??= 1;
  if (schema === 1) return;
  const at = offsetOf(root, "schema");
  if (typeof schema !== "number" || schema < 1) throw new JsonFault('"schema" must be 1', at);
  throw new NewerSchema(`it has schema ${schema}, and this version knows only schema 1`, at);
}

function objectAt(parent: JsonObject, key: string): JsonObject {
  const value = Object.hasOwn(parent, key) ? parent[key] : parent[key] = {};
  if (isObject(value)) return value;
  throw new JsonFault(`${JSON.stringify(key)} must be an object`, offsetOf(parent, key));
}

function listAt(parent: JsonObject, key: string): unknown[] {
  const value = Object.hasOwn(parent, key) ? parent[key] : parent[key] = [];
  if (Array.isArray(value)) return value;
  throw new JsonFault(`"${key}" must be a list`, offsetOf(parent, key));
}

function decode(bytes: Uint8Array, file: string, check: (root: JsonObject) => void): unknown {
  const { text, encoding, fault: badBytes } = decodeText(bytes);
  try {
    // The next write would make the loss of those bytes permanent.
    if (badBytes) {
      throw new JsonFault(`these bytes are not ${encoding.toUpperCase()}`, text.indexOf("\ufffd"));
    }
    const root = parseExact(text);
    if (!isObject(root)) throw new JsonFault("expected an object", 0);
    checkSchema(root);
    check(root);
    return root;
  } catch (fault) {
    if (!(fault instanceof JsonFault)) throw fault;
    const lines = text.slice(0, fault.offset).split("\n");
    const place = `${file}:${lines.length}:${lines.at(-1)!.length + 1}`;
    throw fault instanceof NewerSchema
      ? new CtxError("newer_schema", `${place}: ${fault.message}`, {
        hint: "upgrade to a version that knows it; the file was left as it is",
      })
      : new CtxError("harness_damaged", `${place}: the file is damaged: ${fault.message}`, {
        hint: "correct it, restore it, or move it away to start afresh; it was left as it is",
      });
  }
}

/** Reads a state file. Sections that it lacks are empty, and all that we do not know is kept. */
export function decodeState(bytes: Uint8Array, file: string): HarnessState {
  return decode(bytes, file, (root) => {
    const entries = objectAt(root, "entries");
    for (const kind of KINDS) {
      const ofKind = objectAt(entries, kind);
      for (const id of Object.keys(ofKind)) objectAt(ofKind, id);
    }
    listAt(root, "refinements");
  }) as HarnessState;
}

/** Reads an undo file. */
export function decodeUndo(bytes: Uint8Array, file: string): UndoRecord {
  return decode(bytes, file, (root) => {
    const changes = listAt(root, "changes");
    const bad = changes.findIndex((change) =>
      !isObject(change) || !KINDS.some((kind) => kind === change.kind) ||
      typeof change.id !== "string" ||
      ![change.before, change.after].every((entry) => entry === null || isObject(entry))
    );
    if (bad >= 0) throw new JsonFault("expected a change", offsetOf(changes, String(bad)));
  }) as UndoRecord;
}
