// The offline provider: search, open the best documents, quote the best passages. It keeps no
// state and decides each turn from the messages, so a resumed run goes on where it was.
import { isObject, type JsonObject } from "../../base/json.ts";
import { oneLine } from "../../base/text.ts";
import { inputIn, withoutNotes } from "../additions.ts";
import { localResponse } from "../local_response.ts";
import type { Model, ModelRequest, ModelResponse, ToolSpec } from "../model.ts";
import { type Evidence, gatherEvidence, GET, type Hit, SEARCH } from "./evidence.ts";
import type { Passage } from "./passages.ts";
import { queryFor, quotesFor, worthOpening } from "./quotes.ts";

const MAX_SEARCHES = 8;
/** How many lines are opened before and after those that the search pointed to. */
const [LINES_BEFORE, LINES_AFTER] = [100, 200];
const MAX_QUERY_CHARS = 1000;
const NOTICE = "Offline answer, made with no language model.";

function propertiesOf({ parameters }: ToolSpec): JsonObject {
  return isObject(parameters.properties) ? parameters.properties : {};
}

/** Calls, each without the arguments that its binding has fixed. */
function calling(prefix: string, calls: [ToolSpec, JsonObject][]): ModelResponse {
  return localResponse(
    "",
    calls.map(([tool, given], index) => ({
      id: `${prefix}_${index + 1}`,
      name: tool.name,
      arguments: JSON.stringify(given, Object.keys(propertiesOf(tool))),
    })),
  );
}

/** Of several `get` tools, the one named like the search tool probably reads the same source. */
function openerFor(search: string, openers: ToolSpec[]): ToolSpec {
  const family = (name: string) => name.replace(/[^._-]*$/, "");
  return openers.find(({ name }) => family(name) === family(search)) ?? openers[0]!;
}

function linesAround({ lines }: Hit): JsonObject {
  if (!lines) return {};
  return { start_line: Math.max(1, lines[0] - LINES_BEFORE), end_line: lines[1] + LINES_AFTER };
}

function quote({ hit, lines, text }: Passage, index: number): string {
  const range = lines ? `:${[...new Set(lines)].join("-")}` : "";
  const quoted = text.split("\n").map((line) => `> ${line}`.trimEnd()).join("\n");
  const stale = hit.stale ? " (changed since it was indexed)" : "";
  return `[${index + 1}] ${hit.path}${range}${stale}\n${quoted}`;
}

function answer(question: string, { hits, failures }: Evidence): string {
  const passages = quotesFor(question, hits);
  const others = hits.filter((hit) => !passages.some((passage) => passage.hit === hit));
  const finding = hits.length
    ? "These passages match the question best:"
    : failures.length
    ? "The search gave nothing to quote."
    : "Nothing in the index matches the question. Try other words, or run `ctx sync`.";
  return [
    `${NOTICE} ${finding}`,
    ...passages.map(quote),
    others.length ? `Also found: ${others.slice(0, 5).map(({ path }) => path).join(", ")}` : "",
    ...failures.map((failure) => `Note: ${failure}`),
  ].filter(Boolean).join("\n\n");
}

function nextTurn(whole: ModelRequest): ModelResponse {
  if (whole.purpose) return localResponse("Earlier questions were answered from the index.");
  // Each question is answered by itself.
  const request = { ...whole, messages: whole.messages.slice(whole.taskAt) };
  const { messages, tools } = request;
  const question = oneLine(inputIn(messages[0]?.text), MAX_QUERY_CHARS);
  const searchers = tools.filter((tool) => tool.implementation === SEARCH).slice(0, MAX_SEARCHES);
  if (searchers.length === 0) {
    return localResponse(
      `${NOTICE} It can only quote what a search finds, and this agent has no search tool. ` +
        'Add "search" to its tools, or choose a language model with --model.',
    );
  }
  const turn = messages.filter(({ role }) => role === "assistant").length;
  const query = queryFor(question);
  if (turn === 0) return calling("search", searchers.map((tool) => [tool, { query }]));

  const plain = messages.map((message) => ({ ...message, text: withoutNotes(message.text) }));
  const evidence = gatherEvidence({ ...request, messages: plain });
  // If the run has added a budget warning to the last message, there is no room to open documents.
  const mustAnswer = plain.at(-1)!.text !== messages.at(-1)!.text;
  const openers = tools.filter((tool) => tool.implementation === GET && propertiesOf(tool).id);
  if (turn === 1 && !mustAnswer && openers.length && evidence.hits.length) {
    const best = worthOpening(question, evidence.hits);
    return calling(
      "get",
      best.map((hit) => [openerFor(hit.foundBy, openers), { id: hit.id, ...linesAround(hit) }]),
    );
  }
  return localResponse(answer(question, evidence));
}

/** The `extractive` provider. It takes three turns at most. */
export function extractiveModel(): Model {
  return {
    // deno-lint-ignore require-await
    async respond(request, { signal, onText }) {
      signal.throwIfAborted();
      const response = nextTurn(request);
      if (response.text) onText?.(response.text);
      return response;
    },
  };
}
