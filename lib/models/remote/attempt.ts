// One request and its stream of events. `eventsource-parser` reads the stream, because OpenAI's own
// reader hides `[DONE]` and throws on some servers' keep-alives.
import { createParser, type EventSourceMessage } from "eventsource-parser";
import { poll } from "../../base/poll.ts";
import { CtxError } from "../../base/errors.ts";
import { isObject } from "../../base/json.ts";
import { ServerError } from "../../clients/server_error.ts";
import type { ModelCallOptions } from "../model.ts";
import type { Post } from "../../clients/post.ts";
import type { Dialect, Reader, WireResponse } from "./dialect.ts";
import { connectionError, notAnApi, providerError, unavailable } from "./failures.ts";
import type { Server } from "./server.ts";
import { ThinkFilter } from "./think_filter.ts";

/** A finished stream is read to its end, for late usage and to reuse the connection, this long. */
const LINGER_MS = 2000;
/** How long keep-alives alone hold a response open while the model works unseen. */
const UNSEEN_WORK_MS = 30 * 60_000;

/** What every request of one model has in common. */
export interface Channel<Event> {
  server: Server;
  dialect: Dialect<Event>;
  post: Post;
  idleMs: number;
}

/** Calls `expire` once `touch` has not been called for the limit. A touch only reads the clock. */
function watchdog(limitMs: number, expire: () => void) {
  let touched = Date.now();
  const polling = poll(() => {
    const left = touched + limitMs - Date.now();
    return left > 0 ? Math.min(left, LINGER_MS) : void expire();
  });
  return {
    touch(newLimitMs = limitMs) {
      touched = Date.now();
      limitMs = newLimitMs;
    },
    stop: () => polling[Symbol.dispose](),
  };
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

/** Feeds a response to the reader, and tells `heard` of each piece whether it had content. */
async function read<Event>(
  { server, dialect }: Channel<Event>,
  response: Response,
  reader: Reader<Event>,
  heard: (content: boolean) => void,
): Promise<void> {
  const type = response.headers.get("content-type") ?? "";
  if (type.includes("html")) throw notAnApi(server, "no event stream");
  if (type.includes("/json")) {
    // Some servers answer in one piece although a stream was asked for.
    const whole = await response.json().catch(() => undefined);
    if (whole?.error) throw new ServerError(whole);
    const event = isObject(whole) && dialect.asEvent?.(whole);
    if (!event) throw notAnApi(server, "no event stream");
    reader.accept(event);
    reader.done?.();
    return;
  }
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

/** Sends one request. Gives a response only if it has content and the server said that it is whole. */
export async function attempt<Event>(
  channel: Channel<Event>,
  body: Uint8Array<ArrayBuffer>,
  outputLimit: number | undefined,
  { signal, onText }: ModelCallOptions,
): Promise<WireResponse> {
  const { server, dialect, post, idleMs } = channel;
  signal.throwIfAborted();
  const controller = new AbortController();
  const abort = () => controller.abort();
  signal.addEventListener("abort", abort);
  let stalled = false;
  const idle = watchdog(idleMs, () => {
    stalled = true;
    abort();
  });
  const shown = new ThinkFilter();
  const reader = dialect.reader((delta) => {
    const text = shown.push(delta);
    if (text) onText?.(text);
  }, outputLimit);
  let connected = false;
  try {
    try {
      const response = await post(body, controller.signal);
      connected = true;
      let lastContent = Date.now();
      await read(channel, response, reader, (content) => {
        if (content) lastContent = Date.now();
        else if (!reader.working || Date.now() - lastContent > UNSEEN_WORK_MS) return;
        idle.touch(reader.finished ? LINGER_MS : idleMs);
      });
    } catch (error) {
      abort();
      // A connection that is lost after the end has lost nothing.
      if (!reader.finished || error instanceof ServerError) throw error;
    }
    if (!reader.finished) throw unavailable(`${server.host} broke off its response`);
    const response = reader.response();
    response.text = ThinkFilter.answer(response.text);
    if (response.stop === "end" && !response.calls.length && !response.text.trim()) {
      throw new ServerError("the response has no content");
    }
    const rest = shown.flush();
    if (rest) onText?.(rest);
    signal.throwIfAborted();
    return response;
  } catch (error) {
    signal.throwIfAborted();
    if (error instanceof ServerError) throw providerError(server, error.body, error.response);
    if (stalled && !reader.finished) {
      throw unavailable(
        `${server.host} sent no content for ${idleMs / 1000} s`,
        `if the model is just slow, raise idle_timeout_seconds in ${server.table}`,
      );
    }
    throw error instanceof CtxError ? error : connectionError(server, error, connected);
  } finally {
    idle.stop();
    signal.removeEventListener("abort", abort);
  }
}
