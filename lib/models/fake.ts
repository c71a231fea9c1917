// The `fake` provider plays back a script, so that an agent can be tested with no model.
import { sleep } from "../base/async.ts";
import { InputError } from "../base/errors.ts";
import { MIB, readValidText } from "../base/files.ts";
import { isObject, type Json, type JsonObject, parseJson } from "../base/json.ts";
import { suggest } from "../base/suggest.ts";
import { count, oneLine } from "../base/text.ts";
import { inputIn } from "./additions.ts";
import { type Model, ModelError, type ModelResponse, type ModelSettings } from "./model.ts";
import { localResponse } from "./local_response.ts";

interface Turn {
  response: ModelResponse;
  delayMs: number;
}

const SHAPE = 'write a list of turns, such as [{"tool_calls": [{"name": "search", ' +
  '"arguments": {"query": "x"}}]}, "the answer"]';

function readScript(path: string): Turn[] {
  const refuse = (message: string, hint = SHAPE): never => {
    throw new InputError("invalid_script", `${path}: ${message}`, { hint });
  };
  const object = (value: Json, at: string, keys: string[]): JsonObject => {
    if (!isObject(value)) return refuse(`${at} must be an object`);
    const unknown = Object.keys(value).find((key) => !keys.includes(key));
    if (unknown !== undefined) refuse(`unknown key "${unknown}" in ${at}`, suggest(unknown, keys));
    return value;
  };
  const list = (value: Json | undefined, at: string) =>
    Array.isArray(value) ? value : refuse(`${at} must be a list`);
  const string = (value: Json | undefined, at: string) =>
    typeof value === "string" ? value : refuse(`${at} must be a string`);
  const whole = (value: Json = 0, at: string) =>
    Number.isSafeInteger(value) && Number(value) >= 0
      ? Number(value)
      : refuse(`${at} must be a whole number, 0 or more`);

  const script = parseJson(readValidText(path, MIB), path);
  const turns = isObject(script) ? object(script, "the script", ["turns"]).turns : script;
  return list(turns, "the turns").map((written, t) => {
    const at = `turn ${t + 1}`;
    const turn = typeof written === "string"
      ? { text: written }
      : object(written, at, ["text", "tool_calls", "usage", "delay_ms"]);
    const calls = list(turn.tool_calls ?? [], `"tool_calls" in ${at}`).map((written, c) => {
      const where = `call ${c + 1} of ${at}`;
      const call = object(written, where, ["name", "arguments", "id"]);
      const given = call.arguments ?? {};
      return {
        id: string(call.id ?? `call_${t + 1}_${c + 1}`, `"id" in ${where}`),
        name: string(call.name, `"name" in ${where}`),
        arguments: typeof given === "string" ? given : JSON.stringify(given),
      };
    });
    const usage = object(turn.usage ?? {}, `"usage" in ${at}`, ["input_tokens", "output_tokens"]);
    const response = localResponse(string(turn.text ?? "", `"text" in ${at}`), calls);
    response.usage.input_tokens = whole(usage.input_tokens, `"input_tokens" in ${at}`);
    response.usage.output_tokens = whole(usage.output_tokens, `"output_tokens" in ${at}`);
    return { response, delayMs: whole(turn.delay_ms, `"delay_ms" in ${at}`) };
  });
}

/** Keeps no state: the turn to play is the number of assistant messages so far. */
export function fakeModel({ script }: ModelSettings): Model {
  const turns = script === undefined ? undefined : readScript(script);
  return {
    async respond({ messages, taskAt = 0, summarizedTurns = 0, purpose }, { signal, onText }) {
      signal.throwIfAborted();
      if (purpose) return localResponse(`Synthetic summary of: ${oneLine(messages[0]!.text, 200)}`);
      const played = summarizedTurns + messages.filter(({ role }) => role === "assistant").length;
      if (turns && played >= turns.length) {
        throw new ModelError(
          "provider_rejected",
          `${script} has ${count(turns.length, "turn")}, and the run asked for turn ${played + 1}`,
          { hint: "end the script with a turn that has text and no tool_calls" },
        );
      }
      const turn = turns?.[played];
      if (turn?.delayMs) await sleep(turn.delayMs, signal);
      const response = turn ? structuredClone(turn.response) : localResponse(
        `Synthetic answer from the fake provider to: ${
          oneLine(inputIn(messages[taskAt]?.text), 200)
        }`,
      );
      if (response.text) onText?.(response.text);
      return response;
    },
  };
}
