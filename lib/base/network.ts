// How a request leaves this machine: which proxy it takes, and which certificates it trusts.
import { mayRead, optionalEnv } from "./env.ts";
import { CtxError, messageOf } from "./errors.ts";
import { explain } from "./explain.ts";
import { TransientError } from "./retry.ts";

/** The variables that requests read, and set for a moment. Without them, Deno's defaults stand. */
export const NETWORK_VARIABLES = {
  DENO_TLS_CA_STORE: "the system's certificates",
  NO_PROXY: "loopback past a proxy",
  no_proxy: "loopback past a proxy",
};

const LOOPBACK = "localhost,127.0.0.0/8,::1";

let certificatesLoaded = false;
let directClient: Deno.HttpClient | undefined;

/** Whether a URL's host is this machine. */
export function isLoopback(url: string | URL): boolean {
  return /^(localhost|127\.\d+\.\d+\.\d+|\[::1\])$/.test(URL.parse(url)?.hostname ?? "");
}

/** Gives the function that puts the variable back. */
function setVariable(name: string, value: string): () => void {
  const before = Deno.env.get(name);
  Deno.env.set(name, value);
  return () => before === undefined ? Deno.env.delete(name) : Deno.env.set(name, before);
}

/** A client made while a variable has this value, which is the only way to tell Deno either. */
function clientUnder(
  name: keyof typeof NETWORK_VARIABLES,
  value: string,
): Deno.HttpClient | undefined {
  if (!mayRead(name)) return;
  const restore = setVariable(name, value);
  try {
    return Deno.createHttpClient({});
  } finally {
    restore();
  }
}

/**
 * Trusts the system's certificate authorities beside Deno's own, since a company's is only there.
 * The process and its Workers keep those of the first client that is made.
 */
export function trustSystemCertificates(): void {
  if (certificatesLoaded) return;
  certificatesLoaded = true;
  try {
    clientUnder("DENO_TLS_CA_STORE", optionalEnv("DENO_TLS_CA_STORE") ?? "mozilla,system")?.close();
  } catch {
    // The system has no store that can be read, which leaves Deno's own.
  }
}

/**
 * `fetch` with the system's certificates, and with no proxy for this machine: the proxy would read
 * the request and then look for the server on its own.
 */
export function request(input: string | URL | Request, init?: RequestInit): Promise<Response> {
  trustSystemCertificates();
  if (!isLoopback(input instanceof Request ? input.url : input)) return fetch(input, init);
  directClient ??= clientUnder("NO_PROXY", LOOPBACK);
  return fetch(input, { ...init, client: directClient });
}

let widened: { users: number; restore(): void } | undefined;

/**
 * Gives the request that `send` has a Worker make what {@link request} has. A Worker may set no
 * variable and cannot be handed a client, so `NO_PROXY` names loopback too for as long as it takes.
 */
export async function fromWorker<T>(send: () => Promise<T>): Promise<T> {
  trustSystemCertificates();
  if (!mayRead("NO_PROXY") || !mayRead("no_proxy")) return await send();
  const own = optionalEnv("NO_PROXY") ?? optionalEnv("no_proxy");
  widened ??= { users: 0, restore: setVariable("NO_PROXY", own ? `${own},${LOOPBACK}` : LOOPBACK) };
  widened.users++;
  try {
    return await send();
  } finally {
    if (--widened.users === 0) {
      widened.restore();
      widened = undefined;
    }
  }
}

/** The error at the bottom of a chain of causes. */
function rootCause(error: unknown): unknown {
  return error instanceof Error && error.cause ? rootCause(error.cause) : error;
}

/** Why a connection failed, without the layers that passed it on. */
export function networkCause(error: unknown): string {
  return messageOf(rootCause(error)).replace(
    /^error sending request.*?\): (client error \(\w+\): )?/,
    "",
  );
}

/** The next step, if a connection failed on the server's certificate. */
export function certificateHint(why: string): string | undefined {
  if (!why.includes("invalid peer certificate")) return;
  return why.includes("UnknownIssuer")
    ? "if your company signs its own certificates, set NODE_EXTRA_CA_CERTS to its authority's PEM file"
    : "the server's certificate is not valid for it: check the URL, and this machine's clock";
}

/** The error for a request that got no answer: transient, unless only the user can mend it. */
export function unreachable(host: string, cause: unknown, hint: string): CtxError {
  if (rootCause(cause) instanceof Deno.errors.NotCapable) return explain(rootCause(cause));
  const why = networkCause(cause);
  const message = `cannot reach ${host}: ${why}`;
  const mend = certificateHint(why);
  return mend
    ? new CtxError("unreachable", message, { hint: mend, cause })
    : new TransientError("unreachable", message, { hint, cause });
}
