// The authority lock as text: TOML with one fact a line, so that any diff of it reads by itself.
import { parse } from "smol-toml";
import { CtxError } from "../base/errors.ts";
import { isObject, type Json, type JsonObject } from "../base/json.ts";

/** The file's name, beside the workspace's `agents/`. */
export const LOCK_FILE = "authority.lock";

const FORMAT = 1;

const HEADER =
  `# What each agent may do. \`ctx agent lock\` writes this file, and \`--check\` compares it.
# Review a change here as you would a change of permissions.
format = ${FORMAT}
`;

/** One fact that differs. `before` and `after` are TOML; a side that lacks the fact is null. */
export interface LockChange {
  /** The table that holds it, such as `agents.reviewer.tools."git.diff"`. */
  section: string;
  key: string;
  before: string | null;
  after: string | null;
}

/** With invisible characters escaped, so that a reviewer sees all that is there. */
function quoted(text: string): string {
  const escape = (char: string) =>
    `\\U${char.codePointAt(0)!.toString(16).toUpperCase().padStart(8, "0")}`;
  return JSON.stringify(text.toWellFormed()).replace(/[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu, escape);
}

function dotted(path: readonly string[]): string {
  return path.map((key) => /^[\w-]+$/.test(key) ? key : quoted(key)).join(".");
}

function sorted(table: JsonObject): [string, Json][] {
  return Object.entries(table).sort(([a], [b]) => a < b ? -1 : 1);
}

function inline(value: Json): string {
  if (Array.isArray(value)) return `[${value.map(inline).join(", ")}]`;
  if (isObject(value)) {
    const pairs = sorted(value).map(([key, item]) => `${dotted([key])} = ${inline(item)}`);
    return pairs.length ? `{ ${pairs.join(", ")} }` : "{}";
  }
  if (typeof value === "number") {
    return Math.abs(value) > Number.MAX_SAFE_INTEGER ? value.toExponential() : String(value);
  }
  // TOML has no null, which is what its `inf` and `nan` have become by now.
  return typeof value === "string" ? quoted(value) : String(value ?? "nan");
}

/** How many keys of a fact's path name its section. */
function sectionDepth([top, second, third]: readonly string[]): number {
  if (top === "agents") return third === "tools" || third === "sources" ? 4 : 2;
  return second === "tools" ? 3 : 1;
}

/** Each section's facts, by dotted key. Below a section's own keys, the order is by name. */
function sections(facts: JsonObject): Map<string, Map<string, string>> {
  const found = new Map<string, Map<string, string>>();
  const visit = (value: Json, path: string[]) => {
    const depth = sectionDepth(path);
    if (isObject(value) && (path.length <= depth || Object.keys(value).length)) {
      const entries = path.length === depth && path[2] !== "sources"
        ? Object.entries(value)
        : sorted(value);
      for (const [key, item] of entries) visit(item, [...path, key]);
      return;
    }
    const split = Math.min(depth, path.length - 1);
    const section = dotted(path.slice(0, split));
    if (!found.has(section)) found.set(section, new Map());
    found.get(section)!.set(dotted(path.slice(split)), inline(value));
  };
  visit(facts, []);
  return found;
}

/** The lock's text. */
export function renderLock(facts: JsonObject): string {
  const blocks = [...sections(facts)].map(([section, lines]) =>
    `[${section}]\n${[...lines].map(([key, value]) => `${key} = ${value}\n`).join("")}`
  );
  return [HEADER, ...blocks].join("\n");
}

/** The facts in a lock's text; undefined if it is no lock, as after a merge conflict. */
export function parseLock(text: string, shown: string): JsonObject | undefined {
  const written = Number(/^format\s*=\s*(\d+)/m.exec(text)?.[1]);
  if (written > FORMAT) {
    throw new CtxError("newer_format", `${shown} has format ${written}, from a newer ctx`, {
      hint: "upgrade ctx; the file was left untouched",
    });
  }
  try {
    const { format, ...facts } = JSON.parse(JSON.stringify(parse(text)));
    return format === FORMAT ? facts : undefined;
  } catch {
    return undefined;
  }
}

/** Every fact that differs, whatever the layout of the stored text. */
export function lockChanges(stored: JsonObject, current: JsonObject): LockChange[] {
  const [old, now] = [sections(stored), sections(current)];
  return [...new Set([...now.keys(), ...old.keys()])].flatMap((section) => {
    const [before, after] = [old.get(section), now.get(section)];
    const changes = [...new Set([...after?.keys() ?? [], ...before?.keys() ?? []])]
      .map((key) => (
        { section, key, before: before?.get(key) ?? null, after: after?.get(key) ?? null }
      ))
      .filter(({ before, after }) => before !== after);
    // `outside` only sums up other facts, so a lock that is older than that key still holds.
    return changes.filter(({ key }) => key !== "outside" || !before || before.has(key));
  });
}
