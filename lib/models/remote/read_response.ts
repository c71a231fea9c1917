// From a response's bytes to a reader's events. The clients' own stream readers are written for their
// makers' servers. Both hide keep-alives, which tell a model that is thinking from a dead connection.
// OpenAI's throws on one that is not JSON, and ends at `[DONE]` just as it does when the stream is
// cut. Anthropic's skips an event that has no name. So the response is taken raw, as both offer.
import { createParser, type EventSourceMessage } from "eventsource-parser";
import { isObject, type JsonObject } from "../../base/json.ts";
import { ServerError } from "../../clients/server_error.ts";
import type { Reader } from "./dialect.ts";

/** Whether a response may be an event stream. Some servers give theirs no type, or a wrong one. */
export function isStream({ headers }: Response): boolean {
  return !/html|\/json/.test(headers.get("content-type") ?? "");
}

/** Gives a server-sent event to the reader, and says whether it was content. */
function take<Event>(reader: Reader<Event>, { event, data }: EventSourceMessage): boolean {
  if (event === "error" && !data.startsWith("{")) throw new ServerError(data);
  if (!data || event === "ping") return false;
  if (data === "[DONE]") return reader.done?.() ?? false;
  const value = JSON.parse(data);
  if (event === "error" || value?.error) throw new ServerError(value);
  return isObject(value) && reader.accept(value as Event);
}

/** Feeds an event stream to the reader, and tells `heard` of each piece whether it had content. */
export async function readStream<Event>(
  response: Response,
  reader: Reader<Event>,
  heard: (content: boolean) => void,
): Promise<void> {
  let content = false;
  const parser = createParser({ onEvent: (event) => content = take(reader, event) || content });
  const decoder = new TextDecoder();
  // Not `for await`: releasing its reader makes an error, stack trace and all, in every turn.
  const body = response.body?.getReader({ mode: "byob" });
  // One buffer for all the pieces, where Deno would make 64 KB for each.
  let buffer = new ArrayBuffer(16_384);
  for (let piece; (piece = await body?.read(new Uint8Array(buffer))) && !piece.done;) {
    buffer = piece.value.buffer;
    content = false;
    parser.feed(decoder.decode(piece.value, { stream: true }));
    heard(content);
  }
  // The last event may lack its blank line.
  parser.feed("\n\n");
}

/**
 * Feeds the reader from a server that answers in one piece although a stream was asked for. Says
 * whether `asEvent` knew the answer.
 */
export async function readWhole<Event>(
  response: Response,
  reader: Reader<Event>,
  asEvent?: (whole: JsonObject) => Event | undefined,
): Promise<boolean> {
  const whole = await response.json().catch(() => undefined);
  if (whole?.error) throw new ServerError(whole);
  const event = isObject(whole) && asEvent?.(whole);
  if (!event) return false;
  reader.accept(event);
  reader.done?.();
  return true;
}
