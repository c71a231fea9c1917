// One request and its stream of events.
import { poll } from "../../base/poll.ts";
import { CtxError } from "../../base/errors.ts";
import { fromClient, ServerError } from "../../clients/server_error.ts";
import type { ModelCallOptions } from "../model.ts";
import type { Create, Dialect, WireResponse } from "./dialect.ts";
import { connectionError, notAnApi, providerError, unavailable } from "./failures.ts";
import { isStream, readStream, readWhole } from "./read_response.ts";
import type { WireRequest } from "./request_body.ts";
import type { Server } from "./server.ts";
import { ThinkFilter } from "./think_filter.ts";

/** A finished stream is read to its end, for late usage and to reuse the connection, this long. */
const LINGER_MS = 2000;
/** How long keep-alives alone hold a response open while the model works unseen. */
const UNSEEN_WORK_MS = 30 * 60_000;

/** What every request of one model has in common. */
export interface Channel<Params, Event> {
  server: Server;
  dialect: Pick<Dialect<Params, unknown, Event>, "asEvent" | "reader">;
  create: Create<Params>;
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

/** Sends one request. Gives a response only if it has content and the server said that it is whole. */
export async function attempt<Params, Event>(
  channel: Channel<Params, Event>,
  { params, bytes }: WireRequest<Params>,
  outputLimit: number | undefined,
  { signal, onText }: ModelCallOptions,
): Promise<WireResponse> {
  const { server, dialect, create, idleMs } = channel;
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
  let lastContent = Date.now();
  function heard(content: boolean) {
    if (content) lastContent = Date.now();
    else if (!reader.working || Date.now() - lastContent > UNSEEN_WORK_MS) return;
    idle.touch(reader.finished ? LINGER_MS : idleMs);
  }
  try {
    try {
      const response = await create(params, { body: bytes, signal: controller.signal })
        .asResponse();
      connected = true;
      if (isStream(response)) await readStream(response, reader, heard);
      else if (!await readWhole(response, reader, dialect.asEvent)) {
        throw notAnApi(server, "no event stream");
      }
    } catch (thrown) {
      const error = fromClient(thrown);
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
