// The one retry policy, for models, embeddings and every other HTTP service.
import { sleep } from "./async.ts";
import { CtxError, type ErrorDetails } from "./errors.ts";

/** A server that asks for a longer wait is given up on at once. */
const MAX_WAIT_MS = 120_000;

/** A failure that another attempt may not meet. */
export class TransientError extends CtxError {
  /** How long the server asked us to wait. */
  readonly waitMs: number | undefined;
  /** Whether it said that it is asked too much, so that other requests should wait too. */
  overLimit = false;

  constructor(code: string, message: string, details: ErrorDetails & { headers?: Headers } = {}) {
    super(code, message, details);
    this.waitMs = details.headers && requestedWait(details.headers);
  }
}

/** How often to try again, and who follows that. */
export interface RetryOptions {
  retries: number;
  signal?: AbortSignal;
  onRetry?(reason: string, waitMs: number, overLimit: boolean): void;
}

/** Whether an HTTP error may pass by itself. A server's own word on that comes first. */
export function mayPass(status: number, headers?: Headers): boolean {
  const advice = headers?.get("x-should-retry");
  if (advice === "true" || advice === "false") return advice === "true";
  return [408, 409, 429].includes(status) || (status >= 500 && status !== 501);
}

/** Whether an error's body says that credit or a spending limit is used up, which no wait mends. */
export function isOutOfCredit(body: string): boolean {
  return /insufficient.(quota|balance)|credit.balance|spend(ing)?.limit|usage.limit|billing_(error|hard_limit)/i
    .test(body);
}

function requestedWait(headers: Headers): number | undefined {
  const after = headers.get("retry-after") ?? "";
  const waits = [
    parseFloat(headers.get("retry-after-ms") ?? ""),
    /^[\d.]+$/.test(after) ? Number(after) * 1000 : Math.max(0, Date.parse(after) - Date.now()),
  ];
  return waits.find((ms) => ms >= 0);
}

/** Half a second, doubling up to 30, less up to a quarter so that clients spread out. */
function backoffMs(retries: number): number {
  return Math.round(Math.min(500 * 2 ** retries, 30_000) * (1 - Math.random() / 4));
}

/** Runs `attempt` again while it throws a {@link TransientError}. The last says why it is the last. */
export async function withRetries<T>(
  attempt: () => Promise<T>,
  { retries, signal, onRetry }: RetryOptions,
): Promise<T> {
  for (let retried = 0;; retried++) {
    try {
      return await attempt();
    } catch (error) {
      signal?.throwIfAborted();
      if (!(error instanceof TransientError)) throw error;
      const { waitMs = backoffMs(retried) } = error;
      if (waitMs > MAX_WAIT_MS) {
        error.message += ` (retry in ${Math.ceil(waitMs / 1000)} s)`;
        throw error;
      }
      if (retried >= retries) {
        if (retried) error.message += ` (tried ${retried + 1} times)`;
        throw error;
      }
      onRetry?.(error.message, waitMs, error.overLimit);
      await sleep(waitMs, signal);
    }
  }
}
