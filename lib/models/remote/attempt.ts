import { CtxError, messageOf } from "../../base/errors.ts";
import { explain } from "../../base/explain.ts";
import { isObject, type JsonObject } from "../../base/json.ts";
import { isLoopback } from "../../config/providers.ts";
import type { ModelCallOptions } from "../model.ts";
import type { Dialect, Frame, Reader, WireResponse } from "./dialect.ts";
import { httpError, providerError, StreamError, TransientError, TRY_LATER } from "./failures.ts";
import type { Server } from "./server.ts";

/** A finished stream is read to its end, for late usage and to reuse the connection, this long. */
const LINGER_MS = 2000;

/** What every request of one model has in common. */
export interface Channel<Event> {
  server: Server;
  dialect: Dialect<Event>;
  url: string;
  headers: Record<string, string>;
  idleMs: number;
}

/** Calls `expire` once `touch` has not been called for the limit. A touch only reads the clock. */
function watchdog(limitMs: number, expire: () => void) {
  let touched = Date.now();
  let timer: ReturnType<typeof setTimeout>;
  const check = () => {
    const left = touched + limitMs - Date.now();
    if (left > 0) timer = setTimeout(check, Math.min(left, LINGER_MS));
    else expire();
  };
  check();
  return {
    touch(newLimitMs = limitMs) {
      touched = Date.now();
      limitMs = newLimitMs;
    },
    stop: () => clearTimeout(timer),
  };
}

/** A frame's event. Frames that only keep the connection alive, or end it, have none. */
function parseFrame({ event, data }: Frame): JsonObject | undefined {
  if (event === "error" && !data.startsWith("{")) throw new StreamError(data);
  if (!data || data === "[DONE]" || event === "ping") return;
  const value = JSON.parse(data);
  if (event === "error" || value?.error) throw new StreamError(value);
  return isObject(value) ? value : undefined;
}

function failure(server: Server, error: unknown, connected: boolean): CtxError {
  if (error instanceof CtxError) return error;
  if (error instanceof Deno.errors.NotCapable) return explain(error);
  if (error instanceof StreamError) return providerError(server, error.body);
  let root = error;
  while (root instanceof Error && root.cause) root = root.cause;
  const cause = messageOf(root)
    .replace(/^error sending request.*?\): (client error \(\w+\): )?/, "");
  if (connected) return new TransientError(`${server.host} broke off: ${cause}`, TRY_LATER);
  const check = isLoopback(server.url) ? "that the server is running" : "the network or proxy";
  return new TransientError(
    `cannot reach ${server.host}: ${cause}`,
    `check base_url in ${server.table}, and ${check}; --model offline needs no server`,
  );
}

function wholeResponse<Event>(server: Server, reader: Reader<Event>): WireResponse {
  try {
    const response = reader.response();
    if (response.stop !== "end" || response.calls.length || response.text.trim()) return response;
    throw new StreamError("the response has no content");
  } catch (error) {
    throw failure(server, error, true);
  }
}

/** Sends one request. Gives a response only if the server said that it is whole. */
export async function attempt<Event>(
  { server, dialect, url, headers, idleMs }: Channel<Event>,
  body: Uint8Array<ArrayBuffer>,
  outputLimit: number | undefined,
  { signal, onText }: ModelCallOptions,
): Promise<WireResponse> {
  signal.throwIfAborted();
  const controller = new AbortController();
  const abort = () => controller.abort();
  signal.addEventListener("abort", abort);
  let stalled = false;
  const idle = watchdog(idleMs, () => {
    stalled = true;
    abort();
  });
  const reader = dialect.reader((delta) => delta && onText?.(delta), outputLimit);
  let response: Response | undefined;
  let failed: CtxError | undefined;
  try {
    response = await fetch(url, {
      method: "POST",
      headers,
      body,
      // Following a redirect would send the conversation to a host that nobody agreed to.
      redirect: "manual",
      signal: controller.signal,
    });
    if (!response.ok || /html|\/json/.test(response.headers.get("content-type") ?? "")) {
      throw await httpError(server, response);
    }
    for await (const frame of dialect.frames(response, controller)) {
      const event = parseFrame(frame) as Event | undefined;
      if (event && reader.accept(event)) idle.touch(reader.finished ? LINGER_MS : idleMs);
    }
  } catch (error) {
    failed = failure(server, error, response !== undefined);
  } finally {
    idle.stop();
    signal.removeEventListener("abort", abort);
  }
  signal.throwIfAborted();
  if (reader.finished) return wholeResponse(server, reader);
  if (stalled) {
    throw new TransientError(
      `${server.host} sent no content for ${idleMs / 1000} s`,
      `if the model is just slow, raise idle_timeout_seconds in ${server.table}`,
    );
  }
  throw failed ?? new TransientError(`${server.host} broke off its response`, TRY_LATER);
}
