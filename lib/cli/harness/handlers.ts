import { projectRoot } from "../../../hooks/inject-harness.mjs";
import { InputError } from "../../base/errors.ts";
import { type JsonObject, parseJson } from "../../base/json.ts";
import { loadConfig, MAX_FILE_BYTES } from "../../harness/config.ts";
import { type Edit, type EntryFields, splitId } from "../../harness/edits.ts";
import { stringifyExact } from "../../harness/exact_json.ts";
import { FileStore } from "../../harness/file_store.ts";
import { Harness } from "../../harness/harness.ts";
import {
  type HarnessEntry,
  type HarnessKind,
  type HarnessScope,
  type Refinement,
  SCOPES,
} from "../../harness/types.ts";
import type { Handler } from "../command.ts";
import type { Invocation } from "../invocation.ts";
import { readStdin } from "../read_stdin.ts";
import { dim, note, print } from "../terminal.ts";
import { programName } from "./program.ts";

/** The store that the environment names, or else the project's, or else the working directory's. */
export function storeOf({ locations: { harnessEnv: env, cwd } }: Invocation): FileStore {
  const root = projectRoot({ env: (name) => env?.[name], stat: Deno.statSync }, cwd);
  return new FileStore(loadConfig({ env, cwd, root }));
}

const harnessOf = (call: Invocation) => new Harness(storeOf(call));
const scopeOf = (call: Invocation) => call.text("scope") as HarnessScope | undefined;

async function orStdin(text: string): Promise<string> {
  return text === "-" ? (await readStdin(MAX_FILE_BYTES)).trimEnd() : text;
}

function fieldsOf(call: Invocation): EntryFields & { scope?: HarnessScope } {
  const json = (name: string) => {
    const text = call.text(name);
    return text === undefined ? undefined : parseJson(text, `--${name}`) as JsonObject;
  };
  return {
    scope: scopeOf(call),
    path: call.text("path"),
    import: call.text("import"),
    callable: call.text("callable"),
    metadata: json("metadata"),
    reference: json("reference"),
    arguments: json("arguments"),
  };
}

function printEntry(call: Invocation, verb: string, kind: string, id: string, entry: HarnessEntry) {
  const named = splitId(id);
  const scope = named.scope ?? scopeOf(call) ?? "local";
  print(call.json ? stringifyExact(entry) : `${verb} ${kind} ${scope}:${named.id}`);
}

function printRefinement(call: Invocation, record: Refinement): void {
  if (call.json) return print(stringifyExact(record));
  print([record.id, ...record.changes].join("\n  "));
  note(dim(`To undo it: ${programName()} rollback ${record.id}`));
}

export const add = (kind: HarnessKind): Handler => async (call) => {
  const [title, content] = call.args as [string, string];
  const options = { ...fieldsOf(call), id: call.text("id") };
  const entry = await harnessOf(call).create(kind, title, await orStdin(content), options);
  printEntry(call, "created", kind, `${entry.scope}:${entry.id}`, entry);
};

export const update: Handler = async (call) => {
  const [kind, id] = call.args as [HarnessKind, string];
  const [title, content] = ["title", "content"].map((name, index) => {
    const [placed, flagged] = [call.args[2 + index], call.text(name)];
    if (placed === undefined || flagged === undefined) return placed ?? flagged;
    throw new InputError("usage", `the ${name} is given twice`, { hint: `leave out --${name}` });
  });
  const fields = { ...fieldsOf(call), title, content: content && await orStdin(content) };
  printEntry(call, "updated", kind, id, await harnessOf(call).update(kind, id, fields));
};

export const remove: Handler = async (call) => {
  const [kind, id] = call.args as [HarnessKind, string];
  const entry = await harnessOf(call).delete(kind, id, { scope: scopeOf(call) });
  printEntry(call, "deleted", kind, id, entry);
};

export const refine: Handler = async (call) => {
  const edits: unknown = parseJson(await orStdin(call.text("edits")!), "--edits");
  const record = await harnessOf(call).refine(call.args[0]!, edits as Edit[], {
    scope: scopeOf(call),
    evidence: call.text("evidence"),
    expectedOutcome: call.text("expected-outcome"),
  });
  printRefinement(call, record);
};

export const rollback: Handler = async (call) => {
  printRefinement(call, await harnessOf(call).rollback(call.args[0]!, { scope: scopeOf(call) }));
};

export const get: Handler = async (call) => {
  print(stringifyExact(await harnessOf(call).snapshot(scopeOf(call))));
};

export const overview: Handler = async (call) => {
  const harness = harnessOf(call);
  const only = scopeOf(call);
  if (!call.json) return print(await harness.overview(only));
  const states = (only ? [only] : SCOPES).map(async (it) => [it, await harness.snapshot(it)]);
  print(stringifyExact(Object.fromEntries(await Promise.all(states))));
};
