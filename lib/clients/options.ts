// The settings that both providers' clients are given. Waiting, retrying and reporting are ours.
import { MAX_TIMER_MS } from "../base/async.ts";
import { optionalEnv } from "../base/env.ts";
import { request } from "../base/network.ts";
import { VERSION } from "../base/version.ts";
import { keyHeaders } from "../config/providers.ts";

/** The root of an API, and the key for it. */
export interface Address {
  url: string;
  key: string | undefined;
}

function clientFetch(url: string | URL | Request, init: RequestInit = {}): Promise<Response> {
  const given = init.headers instanceof Headers ? init.headers : new Headers(init.headers);
  // Those only tell of this machine and the client's version.
  const headers = [...given].filter(([name]) => !name.startsWith("x-stainless-"));
  // Following a redirect would send the conversation to a host that nobody agreed to.
  return request(url, { ...init, headers, redirect: "manual" });
}

/** The options that both clients take. */
export function clientOptions({ url, key }: Address) {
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
    fetch: clientFetch,
  } as const;
}

/**
 * Runs a client's constructor with one variable unset. No option stops it from taking headers from
 * there, and they would go to whichever server the config names.
 */
export function withoutVariable<Client>(name: string, construct: () => Client): Client {
  const value = optionalEnv(name);
  if (value === undefined) return construct();
  Deno.env.delete(name);
  try {
    return construct();
  } finally {
    Deno.env.set(name, value);
  }
}
