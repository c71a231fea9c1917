// The HTTP request of a script or a tool. It runs in a Worker whose only grant is their hosts.
import { MAX_TIMER_MS } from "../base/async.ts";
import { CtxError, messageOf } from "../base/errors.ts";
import { certificateHint } from "../base/network.ts";
import { bytesOf } from "../base/stream_bytes.ts";
import { ANY, netTarget } from "./grants.ts";

/** Where requests may go. */
export interface HostRules {
  /** Whose rules they are, such as "the script". */
  who: string;
  /** Each is `HOST`, `HOST:PORT`, `*.DOMAIN`, `*.DOMAIN:PORT` or `*`. */
  hosts: readonly string[];
  /** The next step, for the error at any other host. */
  remedy: string;
}

/** A whole response. `url` is where the redirects ended. */
export interface HttpResponse {
  value: { status: number; ok: boolean; headers: Record<string, string> };
  bytes: Uint8Array;
  url: string;
}

export interface HttpRequest {
  method: string;
  url: string;
  headers: [string, string][];
  body?: Uint8Array<ArrayBuffer>;
  seconds: number;
  rules: HostRules;
}

/** The code of the error for a request that may have arrived, and got no whole response. */
export const UNANSWERED = "unanswered";

const MAX_REDIRECTS = 10;
const MAX_BODY_BYTES = 50_000_000;
const REDIRECTS = [301, 302, 303, 307, 308];
/** Any other header may hold a credential, which is for the origin that was first named. */
const PORTABLE_HEADERS = ["accept", "accept-language", "content-type", "user-agent"];

function covers(host: string, url: URL): boolean {
  const names = [url.hostname, netTarget(url.href)];
  return host === ANY ||
    names.some((name) => host.startsWith("*.") ? name.endsWith(host.slice(1)) : name === host);
}

/** Throws unless the rules allow `url`. */
export function checkHost(url: URL, { who, hosts, remedy }: HostRules, how = "connect to"): void {
  if (!/^https?:$/.test(url.protocol)) {
    throw new CtxError("tool_error", `${who} may not ${how} a ${url.protocol} URL`);
  }
  if (hosts.some((host) => covers(host, url))) return;
  throw new CtxError("tool_error", `${who} may not ${how} ${url.host}: ${remedy}`);
}

function headersOf(pairs: [string, string][]): Headers {
  const headers = new Headers();
  for (const [name, value] of pairs) {
    try {
      headers.append(name, value);
    } catch {
      // Deno's own message would quote the value.
      throw new CtxError("tool_error", `the header ${JSON.stringify(name)} is not valid`);
    }
  }
  return headers;
}

async function bodyOf(response: Response): Promise<Uint8Array> {
  const body = await bytesOf(response.body, MAX_BODY_BYTES);
  if (!body) throw new CtxError("tool_error", `the response is over ${MAX_BODY_BYTES} bytes`);
  return body;
}

async function follow(request: HttpRequest, signal: AbortSignal): Promise<HttpResponse> {
  let { method, body, headers: pairs } = request;
  let url = new URL(request.url);
  for (let hops = 0; hops <= MAX_REDIRECTS; hops++) {
    const headers = headersOf(pairs);
    const response = await fetch(url, { method, headers, body, signal, redirect: "manual" });
    const { status, ok } = response;
    const location = REDIRECTS.includes(status) && response.headers.get("location");
    const next = location && URL.parse(location, url);
    if (!next) {
      const value = { status, ok, headers: Object.fromEntries(response.headers) };
      return { value, bytes: await bodyOf(response), url: url.href };
    }
    await response.body?.cancel();
    checkHost(next, request.rules, "follow a redirect to");
    if (next.origin !== url.origin) {
      pairs = pairs.filter(([name]) => PORTABLE_HEADERS.includes(name.toLowerCase()));
    }
    if (status === 303 || (status < 303 && method === "POST")) [method, body] = ["GET", undefined];
    url = next;
  }
  throw new CtxError("tool_error", `more than ${MAX_REDIRECTS} redirects from ${url.host}`);
}

/** Any status is an answer. Errors name the host alone, since a path or a query may hold a key. */
export async function send(request: HttpRequest): Promise<HttpResponse> {
  const { method, seconds } = request;
  const signal = AbortSignal.timeout(Math.min(Math.ceil(seconds * 1000), MAX_TIMER_MS));
  try {
    return await follow(request, signal);
  } catch (error) {
    if (error instanceof CtxError) throw error;
    const detail = messageOf((error as Error).cause ?? error);
    const mend = certificateHint(detail);
    // A script sees only the message, so the next step is part of it.
    const cause = mend
      ? `${detail.slice(detail.lastIndexOf("invalid peer"))}; ${mend}`
      : detail.split(": ").at(-1);
    const why = signal.aborted ? `timed out after ${seconds} s` : cause;
    const neverSent = /\(Connect\)/.test(detail);
    throw new CtxError(
      neverSent || method === "GET" ? "tool_error" : UNANSWERED,
      `${method} to ${new URL(request.url).host} failed: ${why}`,
    );
  }
}
