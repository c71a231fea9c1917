// Puts tool calls together from their pieces. Servers leave indexes out or make them all 0, send
// ids that are empty, shared or new in each piece, and repeat names and whole arguments.
import type { ChatCompletionChunk } from "openai/resources/chat/completions";
import type { Json } from "../../base/json.ts";
import type { ToolCall } from "../model.ts";
import { asText, parsedArguments } from "../remote/wire.ts";

type CallDelta = Partial<ChatCompletionChunk.Choice.Delta.ToolCall> & { extra_content?: Json };

/** A call as far as it has come. `extra` is Gemini's signature. */
export type PartialCall = ToolCall & { index: number | undefined; extra: Json };

function isWhole({ arguments: given }: PartialCall): boolean {
  return given.trimEnd().endsWith("}") && parsedArguments(given) !== undefined;
}

/** Only a piece with a name can start a call: one of another tool, or one after a whole call. */
function startsAnother(call: PartialCall, id: string, name: string, more: string): boolean {
  if (!name || !call.name) return false;
  if (name !== call.name) return true;
  const repeats = id !== "" && id === call.id &&
    (!more || more === call.arguments || call.arguments === "{}");
  return !repeats && isWhole(call);
}

/** Adds a piece to its call, and says whether it had content. */
export function addToCalls(calls: PartialCall[], delta: CallDelta): boolean {
  const { index } = delta;
  const id = asText(delta.id);
  const name = asText(delta.function?.name);
  const more = asText(delta.function?.arguments);
  const candidates = calls.filter((call) => index == null || call.index === index);
  let call = candidates.findLast((call) => id && call.id === id) ?? candidates.at(-1);
  if (!call || startsAnother(call, id, name, more)) {
    call = { id: "", name: "", arguments: "", index, extra: null };
    calls.push(call);
  }
  call.id ||= id;
  call.name ||= name;
  call.extra ??= delta.extra_content ?? null;
  // Whole arguments are followed only by their repeat, and an empty placeholder by the real ones.
  const replaces = more.startsWith("{") &&
    (call.arguments === "{}" || (more === call.arguments && isWhole(call)));
  call.arguments = replaces ? more : call.arguments + more;
  return Boolean(name || more);
}
