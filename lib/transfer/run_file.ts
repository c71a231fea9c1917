// The file that a run travels in. docs/ci.md describes it; a released version stays readable.
import * as z from "zod/mini";
import { InputError, messageOf } from "../base/errors.ts";
import { MIB, readBytes } from "../base/files.ts";
import { sha256OfPieces } from "../base/hash.ts";
import { canonicalJson, isObject, MAX_JSON_DEPTH, nestsTooDeep } from "../base/json.ts";
import { decodeText, oneLine } from "../base/text.ts";
import { blobHash, eventSchema, jsonObject, runId } from "../core/events.ts";
import { couldBe } from "../journal/blobs.ts";
import { checkHistory } from "./check_history.ts";
import { allRuns, blobsOf, type History } from "./history.ts";

const FORMAT = "ctx-run";
const VERSION = 2;

export const MAX_RUN_FILE_BYTES = 256 * MIB;
const MAX_RUNS = 2000;
/** Arguments and schemas may nest to the usual limit, and lie a few levels down. */
const MAX_DEPTH = MAX_JSON_DEPTH + 16;

/** Files and images by hash, in the form in which the journal stores them. */
type Blobs = ReadonlyMap<string, Uint8Array>;

export type RunFile = History & { blobs: Blobs };

const parts = z.record(z.string(), jsonObject);

const treeSchema = z.strictObject({
  plan: z.strictObject({ workspace: z.string(), agents: parts, tools: parts }),
  runs: z.array(z.strictObject({ id: runId, events: z.array(eventSchema) }))
    .check(z.minLength(1), z.maxLength(MAX_RUNS)),
});

const fileSchema = z.strictObject({
  format: z.literal(FORMAT),
  version: z.literal([1, VERSION]),
  sha256: z.string(),
  ...treeSchema.shape,
  earlier: z.optional(z.array(treeSchema)),
  blobs: z.optional(z.record(blobHash, z.string())),
});

/** The pieces of each item, with `separator` between the items. */
function* joined<T, P>(items: readonly T[], separator: string, pieces: (item: T) => Iterable<P>) {
  for (const [index, item] of items.entries()) {
    if (index) yield separator;
    yield* pieces(item);
  }
}

/** What `canonicalJson` gives for a history, an event at a time. */
function* canonical({ earlier, plan, runs }: History): Generator<string> {
  yield earlier ? '{"earlier":[' : "{";
  yield* joined(earlier ?? [], ",", canonical);
  yield `${earlier ? "]," : ""}"plan":${canonicalJson(plan)},"runs":[`;
  yield* joined(runs, ",", function* ({ id, events }) {
    yield '{"events":[';
    yield* joined(events, ",", (event) => [canonicalJson(event)]);
    yield `],"id":${JSON.stringify(id)}}`;
  });
  yield "]}";
}

/** It shows damage, not forgery: anyone can work it out again. A blob is checked by its name. */
function checksum(history: History): string {
  return sha256OfPieces(canonical(history));
}

function* treeText({ plan, runs }: History): Generator<string> {
  yield `\n"plan":${JSON.stringify(plan)},\n"runs":[\n`;
  yield* joined(runs, ",\n", function* ({ id, events }) {
    yield `{"id":${JSON.stringify(id)},"events":[\n`;
    yield* joined(events, ",\n", (event) => [JSON.stringify(event)]);
    yield "\n]}";
  });
  yield "\n]";
}

/**
 * A history as JSON, with an event on each line so that two files can be compared. It comes in
 * pieces, with a place for each blob's base64, so that no caller has to hold the whole.
 */
export function* runFilePieces(
  history: History,
  blobs: readonly string[],
): Generator<string | { blob: string }> {
  const head = JSON.stringify({ format: FORMAT, version: VERSION, sha256: checksum(history) });
  yield `${head.slice(0, -1)},`;
  yield* treeText(history);
  if (history.earlier) {
    yield ',\n"earlier":[{';
    yield* joined(history.earlier, "},{", treeText);
    yield "}]";
  }
  yield ',\n"blobs":{';
  yield* joined(blobs, ",", (blob) => [`\n"${blob}":"`, { blob }, '"']);
  yield "}}\n";
}

function historyIn(data: unknown): RunFile {
  if (nestsTooDeep(data, MAX_DEPTH)) throw new Error(`it nests deeper than ${MAX_DEPTH} levels`);
  const [issue] = z.safeParse(fileSchema, data).error?.issues ?? [];
  if (issue) {
    const keys = issue.code === "unrecognized_keys" ? issue.keys.slice(0, 1) : [];
    throw new Error(`${[...issue.path, ...keys].join(".")} is not valid`);
  }
  // The data itself, since zod's copy would drop an argument named __proto__.
  const { plan, runs, earlier, sha256, blobs = {} } = data as z.infer<typeof fileSchema>;
  const history = { plan, runs, earlier };
  if (checksum(history) !== sha256) throw new Error("its checksum does not match");
  checkHistory(history);
  const sealed = [...blobsOf(allRuns(history))].map((hash) => {
    const bytes = Uint8Array.fromBase64(blobs[hash] ?? "");
    if (!couldBe(hash, bytes)) throw new Error(`its blob ${hash} is missing or altered`);
    return [hash, bytes] as const;
  });
  return { ...history, blobs: new Map(sealed) };
}

/** The history in a file's text, which is not trusted. `shown` names the file in errors. */
function parseRunFile(text: string, shown: string): RunFile {
  const damaged = (cause: unknown) =>
    new InputError("damaged_run", `${shown} is damaged: ${oneLine(messageOf(cause), 300)}`, {
      hint: "export the run again; nothing was changed here",
      cause,
    });
  let data: unknown;
  try {
    data = JSON.parse(text);
  } catch (cause) {
    if (text.includes(FORMAT)) throw damaged(cause);
  }
  if (!isObject(data) || data.format !== FORMAT) {
    throw new InputError("not_a_run", `${shown} is not an exported run`, {
      hint: "make one with `ctx agent export RUN --output FILE`",
    });
  }
  if (typeof data.version === "number" && data.version > VERSION) {
    throw new InputError(
      "newer_format",
      `${shown} has run format ${data.version}, from a newer ctx; this one reads up to ${VERSION}`,
      { hint: "upgrade ctx" },
    );
  }
  try {
    return historyIn(data);
  } catch (cause) {
    throw damaged(cause);
  }
}

export function readRunFile(path: string, shown = path): RunFile {
  const bytes = readBytes(path, MAX_RUN_FILE_BYTES, shown);
  const { text } = decodeText(bytes);
  // Frees them now. The collector would keep them until the text has been parsed too.
  if (bytes.buffer instanceof ArrayBuffer) bytes.buffer.transfer(0);
  return parseRunFile(text, shown);
}
