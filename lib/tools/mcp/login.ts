// A first login: the authorization code flow, with the browser sent back to a port on loopback.
import {
  auth,
  extractWWWAuthenticateParams,
  type OAuthClientProvider,
} from "@modelcontextprotocol/client";
import { abortable } from "../../base/async.ts";
import { CtxError } from "../../base/errors.ts";
import { isLoopback } from "../../base/network.ts";
import { oneLine } from "../../base/text.ts";
import type { McpSettings } from "./spec.ts";
import type { Login, LoginFile } from "../../config/mcp_logins.ts";
import { detailOf } from "./failures.ts";
import { flowFetch, providerOver } from "./oauth.ts";

const WAIT_MINUTES = 10;

/** How to log in. */
export interface LoginOptions {
  /** A client that was registered beforehand. Without one, ctx registers itself. */
  client?: { client_id: string; client_secret?: string };
  /** By default, what the server asks for. */
  scope?: string;
  /** Where the browser comes back; 0 takes any free port. */
  port: number;
  /** Shows the operator the page to open. */
  visit(url: URL): void;
  signal: AbortSignal;
}

/** Listens for the browser. Only a request that carries `state` counts: any page can send one. */
function awaitBrowser(port: number, state: string) {
  const { promise: returned, resolve } = Promise.withResolvers<URLSearchParams>();
  const server = Deno.serve({ hostname: "127.0.0.1", port, onListen() {} }, ({ url }) => {
    const { searchParams } = new URL(url);
    if (searchParams.get("state") !== state) return new Response("Not found", { status: 404 });
    resolve(searchParams);
    return new Response("You can close this page and go back to ctx.");
  });
  return {
    url: `http://127.0.0.1:${server.addr.port}/callback`,
    returned,
    // A browser may hold a spare connection open, which a shutdown would wait for.
    [Symbol.asyncDispose]: () =>
      abortable(server.shutdown(), AbortSignal.timeout(1000)).catch(() => server.unref()),
  };
}

/** The server's refusal of a bare request says where its OAuth metadata is, and for what scope. */
async function challengeOf(settings: McpSettings, signal: AbortSignal) {
  const response = await flowFetch(settings, signal)(settings.server.url!, {
    method: "POST",
    headers: { "content-type": "application/json", accept: "application/json, text/event-stream" },
    body: JSON.stringify({ jsonrpc: "2.0", id: 0, method: "ping" }),
    redirect: "manual",
  });
  await response.body?.cancel();
  return extractWWWAuthenticateParams(response);
}

async function authorize(settings: McpSettings, options: LoginOptions): Promise<Login> {
  const { signal } = options;
  const state = crypto.randomUUID();
  await using browser = awaitBrowser(options.port, state);
  const login: Partial<Login> = { client: options.client as Login["client"] | undefined };
  const provider: OAuthClientProvider = {
    ...providerOver(login, browser.url),
    state: () => state,
    redirectToAuthorization(url) {
      if (url.protocol === "https:" || (url.protocol === "http:" && isLoopback(url.href))) {
        return options.visit(url);
      }
      throw new Error(`its login page is not on HTTPS: ${url.protocol}//${url.host}`);
    },
  };
  const { resourceMetadataUrl, scope } = await challengeOf(settings, signal);
  const flow = {
    serverUrl: settings.server.url!,
    resourceMetadataUrl,
    scope: options.scope ?? scope,
    fetchFn: flowFetch(settings, signal),
  };
  await auth(provider, flow);
  const patience = AbortSignal.timeout(WAIT_MINUTES * 60_000);
  const answer = await abortable(browser.returned, AbortSignal.any([signal, patience]));
  const authorizationCode = answer.get("code");
  if (!authorizationCode) {
    throw new Error(answer.get("error_description") ?? answer.get("error") ?? "no code came back");
  }
  await auth(provider, { ...flow, authorizationCode, iss: answer.get("iss") ?? undefined });
  return login as Login;
}

/** Logs in and stores the tokens. A login that fails leaves the earlier one as it was. */
export async function logIn(settings: McpSettings, file: LoginFile, options: LoginOptions) {
  file.requireWritable();
  const login = await authorize(settings, options).catch((cause) => {
    options.signal.throwIfAborted();
    const secret = options.client?.client_secret;
    const detail = secret ? detailOf(cause).replaceAll(secret, "[redacted]") : detailOf(cause);
    const hint = cause instanceof Deno.errors.AddrInUse
      ? "choose another --port"
      : /registration/i.test(detail)
      ? "register a client with the service, and give --client-id and --port"
      : `try again, or put a token in the headers of [mcp_servers.${settings.serverName}]`;
    const message = `cannot log in to ${settings.serverName}: ${oneLine(detail, 500)}`;
    throw new CtxError("login_failed", message, { hint });
  });
  file.write(login);
}
