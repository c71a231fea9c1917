// The file that a run travels in. docs/ci.md describes it; a released version stays readable.
import * as z from "zod/mini";
import { InputError, messageOf } from "../base/errors.ts";
import { checkFile, MIB, readInto } from "../base/files.ts";
import { sha256OfPieces } from "../base/hash.ts";
import { canonicalJson, isObject, MAX_JSON_DEPTH, nestsTooDeep } from "../base/json.ts";
import { redactDeep } from "../base/secrets.ts";
import { decodeText, oneLine } from "../base/text.ts";
import { blobHash, eventSchema, jsonObject, type RunEvent, runId } from "../core/events.ts";
import { couldBe } from "../journal/blobs.ts";
import type { Blobs } from "../journal/journal.ts";
import { checkHistory } from "./check_history.ts";
import { allRuns, blobsOf, type History, mapEvents, withOutput } from "./history.ts";
import { readLongJson } from "./long_json.ts";
import type { Spool } from "./spool.ts";

const FORMAT = "ctx-run";
const VERSION = 2;

export const MAX_RUN_FILE_BYTES = 256 * MIB;
const MAX_RUNS = 2000;
/** Arguments and schemas may nest to the usual limit, and lie a few levels down. */
const MAX_DEPTH = MAX_JSON_DEPTH + 16;

/** Gives a tool's output where a history has only a stand-in for it. */
type Fetch = Spool["fetch"];

/** What a file holds. Its tools' outputs are what `fetch` makes of those in its events. */
export type RunFile = History & { blobs: Blobs; fetch: Fetch };

const IN_MEMORY: Pick<Spool, "stow" | "fetch" | "parts"> = {
  stow: String,
  fetch: String,
  *parts(text) {
    yield text;
  },
};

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
function* canonical({ earlier, plan, runs }: History, fetch: Fetch): Generator<string> {
  yield earlier ? '{"earlier":[' : "{";
  yield* joined(earlier ?? [], ",", (tree) => canonical(tree, fetch));
  yield `${earlier ? "]," : ""}"plan":${canonicalJson(plan)},"runs":[`;
  yield* joined(runs, ",", function* ({ id, events }) {
    yield '{"events":[';
    yield* joined(events, ",", (event) => [canonicalJson(withOutput(event, fetch))]);
    yield `],"id":${JSON.stringify(id)}}`;
  });
  yield "]}";
}

/** It shows damage, not forgery: anyone can work it out again. A blob is checked by its name. */
function checksum(history: History, fetch: Fetch): string {
  return sha256OfPieces(canonical(history, fetch));
}

function* treeText({ plan, runs }: History, fetch: Fetch): Generator<string> {
  yield `\n"plan":${JSON.stringify(plan)},\n"runs":[\n`;
  yield* joined(runs, ",\n", function* ({ id, events }) {
    yield `{"id":${JSON.stringify(id)},"events":[\n`;
    yield* joined(events, ",\n", (event) => [JSON.stringify(withOutput(event, fetch))]);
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
  fetch: Fetch,
): Generator<string | { blob: string }> {
  const head = JSON.stringify({
    format: FORMAT,
    version: VERSION,
    sha256: checksum(history, fetch),
  });
  yield `${head.slice(0, -1)},`;
  yield* treeText(history, fetch);
  if (history.earlier) {
    yield ',\n"earlier":[{';
    yield* joined(history.earlier, "},{", (tree) => treeText(tree, fetch));
    yield "}]";
  }
  yield ',\n"blobs":{';
  yield* joined(blobs, ",", (blob) => [`\n"${blob}":"`, { blob }, '"']);
  yield "}}\n";
}

/** Fetches every other long text, since the checks and the fold look into those. */
function withOnlyOutputsStowed({ plan, runs, earlier }: History, fetch: Fetch): History {
  const fetched = (event: RunEvent): RunEvent =>
    event.type === "tool_finished"
      ? { ...redactDeep({ ...event, output: "" }, fetch), output: event.output }
      : redactDeep(event, fetch);
  return {
    ...mapEvents({ plan: redactDeep(plan, fetch), runs }, fetched),
    earlier: earlier?.map((tree) => withOnlyOutputsStowed(tree, fetch)),
  };
}

/** The bytes of a base64 text that comes in parts, at the start of `room`. */
function fromBase64(parts: Iterable<string>, room: Uint8Array): Uint8Array {
  let [rest, size] = ["", 0];
  for (const part of parts) {
    const text = rest + part;
    const whole = text.length - text.length % 4;
    size += room.subarray(size).setFromBase64(text.slice(0, whole)).written;
    rest = text.slice(whole);
  }
  return room.subarray(0, size + room.subarray(size).setFromBase64(rest).written);
}

function historyIn(data: unknown, fileSize: number, spool: typeof IN_MEMORY): RunFile {
  const { fetch } = spool;
  if (nestsTooDeep(data, MAX_DEPTH)) throw new Error(`it nests deeper than ${MAX_DEPTH} levels`);
  const [issue] = z.safeParse(fileSchema, data).error?.issues ?? [];
  if (issue) {
    const keys = issue.code === "unrecognized_keys" ? issue.keys.slice(0, 1) : [];
    throw new Error(`${[...issue.path, ...keys].join(".")} is not valid`);
  }
  // The data itself, since zod's copy would drop an argument named __proto__.
  const { plan, runs, earlier, sha256, blobs = {} } = data as z.infer<typeof fileSchema>;
  const history = withOnlyOutputsStowed({ plan, runs, earlier }, fetch);
  if (checksum(history, fetch) !== sha256) throw new Error("its checksum does not match");
  checkHistory(history);
  const hashes = blobsOf(allRuns(history));
  // Any blob fits, and only the part that one has filled takes memory.
  const room = new Uint8Array(hashes.size && fileSize);
  const get = (hash: string) => fromBase64(spool.parts(blobs[hash] ?? ""), room);
  for (const hash of hashes) {
    if (!couldBe(hash, get(hash))) throw new Error(`its blob ${hash} is missing or altered`);
  }
  return { ...history, blobs: { keys: () => hashes, get }, fetch };
}

/** Whether a file that is no JSON may once have been a run's, going by its start. */
function namesFormat(path: string): boolean {
  using file = Deno.openSync(path);
  return decodeText(readInto(file, new Uint8Array(MIB))).text.includes(FORMAT);
}

/**
 * The history in a file, which is not trusted. `shown` names the file in errors. With a spool, the
 * tools' outputs and the blobs stay out of memory.
 */
export function readRunFile(path: string, shown = path, spool = IN_MEMORY): RunFile {
  const damaged = (cause: unknown) =>
    new InputError("damaged_run", `${shown} is damaged: ${oneLine(messageOf(cause), 300)}`, {
      hint: "export the run again; nothing was changed here",
      cause,
    });
  const { size } = checkFile(path, MAX_RUN_FILE_BYTES, shown);
  let data: unknown;
  try {
    data = readLongJson(path, spool.stow);
  } catch (cause) {
    if (!(cause instanceof SyntaxError)) throw cause;
    // Its own message has a position in what was parsed, which is not the file.
    if (namesFormat(path)) throw damaged(new Error("it is cut short, or is not JSON", { cause }));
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
    return historyIn(data, size, spool);
  } catch (cause) {
    throw damaged(cause);
  }
}
