import { MAX_TIMER_MS } from "../base/async.ts";
import { CtxError } from "../base/errors.ts";
import { request, unreachable } from "../base/network.ts";
import { mayPass, TransientError, withRetries } from "../base/retry.ts";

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

async function attempt(built: Request, { timeoutMs, maxBytes, signal }: Persistence) {
  const stalled = new AbortController();
  let timer: ReturnType<typeof setTimeout> | undefined;
  const rearm = () => {
    clearTimeout(timer);
    const stall = () => stalled.abort(new Error(`no answer for ${timeoutMs / 1000} s`));
    timer = setTimeout(stall, Math.min(timeoutMs, MAX_TIMER_MS));
  };
  try {
    rearm();
    // A redirect would take the data to a host that nobody consented to.
    const response = await request(built, {
      redirect: "manual",
      signal: AbortSignal.any([stalled.signal, ...signal ? [signal] : []]),
    });
    const pieces: Uint8Array<ArrayBuffer>[] = [];
    let size = 0;
    for await (const piece of response.body ?? []) {
      rearm();
      pieces.push(piece);
      if ((size += piece.length) > maxBytes) {
        throw new CtxError("too_large", `the answer is longer than ${maxBytes} bytes`);
      }
    }
    const body = pieces.length === 1 ? pieces[0]! : await new Blob(pieces).bytes();
    return { status: response.status, body, headers: response.headers };
  } finally {
    clearTimeout(timer);
  }
}

/**
 * Sends a request, again after a failure that may pass, and gives the last answer whatever its
 * status. `build` is called for each attempt, so that a signature is fresh.
 */
export async function send(
  build: () => Request | Promise<Request>,
  how: Persistence,
): Promise<Answer> {
  let last: Answer | undefined;
  try {
    return await withRetries(async () => {
      last = undefined;
      const built = await build();
      const { headers, ...answer } = await attempt(built, how).catch((error) => {
        const hint = "check the URL in the config, and that the server is running";
        throw error instanceof CtxError
          ? error
          : unreachable(new URL(built.url).origin, error, hint);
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
