import { MAX_TIMER_MS } from "../base/async.ts";
import { CtxError } from "../base/errors.ts";
import { request, unreachable } from "../base/network.ts";
import { mayPass, TransientError, withRetries } from "../base/retry.ts";
import { joinBytes } from "../base/text.ts";

/** A whole HTTP response. */
export interface Answer {
  status: number;
  body: Uint8Array;
}

/** How hard to try for an {@link Answer}. */
export interface Persistence {
  retries: number;
  /** How long an attempt may go without receiving anything. */
  timeoutMs: number;
  maxBytes: number;
  signal?: AbortSignal;
  /** Whether an answer that is usually retried will never change, as when a quota is used up. */
  isFinal?(answer: Answer): boolean;
}

/** Begins one attempt. It must follow no redirect, which could lead to a host that nobody agreed to. */
export type Start = (signal: AbortSignal) => Promise<Response>;

/** The start of a plain request. `build` is called for each attempt, so that a signature is fresh. */
export function requesting(build: () => Request | Promise<Request>): Start {
  return async (signal) => request(await build(), { redirect: "manual", signal });
}

async function attempt(start: Start, { timeoutMs, maxBytes, signal }: Persistence) {
  const stalled = new AbortController();
  let timer: ReturnType<typeof setTimeout> | undefined;
  const rearm = () => {
    clearTimeout(timer);
    const stall = () => stalled.abort(new Error(`no answer for ${timeoutMs / 1000} s`));
    timer = setTimeout(stall, Math.min(timeoutMs, MAX_TIMER_MS));
  };
  try {
    rearm();
    const response = await start(AbortSignal.any([stalled.signal, ...signal ? [signal] : []]));
    const pieces: Uint8Array[] = [];
    let size = 0;
    for await (const piece of response.body ?? []) {
      rearm();
      pieces.push(piece);
      if ((size += piece.length) > maxBytes) {
        throw new CtxError("too_large", `the answer is longer than ${maxBytes} bytes`);
      }
    }
    const body = pieces.length === 1 ? pieces[0]! : joinBytes(pieces);
    return { status: response.status, body, headers: response.headers };
  } finally {
    clearTimeout(timer);
  }
}

/** Asks the server at `url`, again after a failure that may pass, and gives its last answer. */
export async function send(
  url: string,
  start: Start,
  how: Persistence,
): Promise<Answer> {
  let last: Answer | undefined;
  try {
    return await withRetries(async () => {
      last = undefined;
      const { headers, ...answer } = await attempt(start, how).catch((error) => {
        const hint = "check the URL in the config, and that the server is running";
        throw error instanceof CtxError ? error : unreachable(new URL(url).origin, error, hint);
      });
      if (answer.status < 400 || !mayPass(answer.status, headers) || how.isFinal?.(answer)) {
        return answer;
      }
      last = answer;
      throw new TransientError("unavailable", `HTTP ${answer.status}`, { headers });
    }, how);
  } catch (error) {
    if (last && error instanceof TransientError) return last;
    throw error;
  }
}
