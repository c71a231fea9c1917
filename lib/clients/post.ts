// How the providers' own clients are set up and called.
import { MAX_TIMER_MS } from "../base/async.ts";
import { request } from "../base/network.ts";
import { VERSION } from "../base/version.ts";
import { keyHeaders } from "../config/providers.ts";
import { ServerError } from "./server_error.ts";

/** The root of an API, and the key for it. */
export interface Address {
  url: string;
  key: string | undefined;
}

/** Sends a request's body, and gives the response once it has begun well. */
export type Post = (body: Uint8Array<ArrayBuffer>, signal: AbortSignal) => Promise<Response>;

/** The method that both clients offer for a body that is already encoded. */
interface Client {
  post(path: string, options: object): { asResponse(): Promise<Response> };
}

/** What both clients throw for an HTTP error. `error` is the body, if that was JSON. */
interface ApiError extends Error {
  status?: number;
  headers?: Headers;
  error?: unknown;
}

/** Our signal passes the client as `cancel`. Joining it to the client's own costs 2% of a long run. */
export function fetchUntilCancelled(
  url: string | URL | Request,
  init?: RequestInit & { cancel?: AbortSignal },
) {
  return request(url, { ...init, signal: init?.cancel });
}

/**
 * A view of `bytes` whose whole `slice` is `bytes`. `fetch` slices its body before it copies it out,
 * and a new array the size of the conversation in every turn costs 6% of a long run.
 */
function unsliced(bytes: Uint8Array<ArrayBuffer>): Uint8Array<ArrayBuffer> {
  function species(...args: [length: number]) {
    return args[0] === bytes.length ? bytes : new Uint8Array(...args);
  }
  return Object.assign(bytes.subarray(), { constructor: { [Symbol.species]: species } });
}

/** The options that both clients take. Waiting, retrying and reporting are ours. */
function clientOptions({ url, key }: Address) {
  const { origin, pathname, searchParams } = new URL(url);
  return {
    baseURL: origin + pathname,
    defaultQuery: Object.fromEntries(searchParams),
    // A client will not start without a key. The headers say which is sent, if any.
    apiKey: "unused",
    defaultHeaders: {
      "content-type": "application/json",
      "user-agent": `ctx/${VERSION}`,
      authorization: null,
      ...keyHeaders(url, key),
    },
    maxRetries: 0,
    timeout: MAX_TIMER_MS,
    logLevel: "off",
    fetch: fetchUntilCancelled,
    // Following a redirect would send the conversation to a host that nobody agreed to.
    fetchOptions: { redirect: "manual" },
  } as const;
}

/**
 * Runs a constructor where it finds no environment. No option stops the clients from taking headers
 * from there, which would then go to any server, and looking costs them Deno's Node layer.
 */
function withoutEnvironment<T>(construct: () => T): T {
  const real = Object.getOwnPropertyDescriptor(globalThis, "process")!;
  Object.defineProperty(globalThis, "process", { value: { env: {} }, configurable: true });
  try {
    return construct();
  } finally {
    Object.defineProperty(globalThis, "process", real);
  }
}

/** Posts to `path` with the client that `construct` makes. */
export function poster(
  server: Address,
  path: string,
  construct: (options: ReturnType<typeof clientOptions>) => Client,
): Post {
  const client = withoutEnvironment(() => construct(clientOptions(server)));
  return (body, signal) =>
    client.post(path, { body: unsliced(body), fetchOptions: { cancel: signal } }).asResponse()
      .catch(
        (thrown: ApiError) => {
          const { status, headers, error, message } = thrown;
          if (!status || !headers) throw thrown;
          throw new ServerError(error ?? message.replace(/^\d+ /, ""), { status, headers });
        },
      );
}
