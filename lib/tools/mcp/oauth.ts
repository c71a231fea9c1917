// OAuth for remote servers. The SDK runs the flow; this gives it a login to work on.
import {
  auth,
  computeScopeUnion,
  extractWWWAuthenticateParams,
  type FetchLike,
  type OAuthClientProvider,
} from "@modelcontextprotocol/client";
import { sleep } from "../../base/async.ts";
import { CtxError, messageOf } from "../../base/errors.ts";
import { explain } from "../../base/explain.ts";
import type { JsonObject } from "../../base/json.ts";
import { request } from "../../base/network.ts";
import { shellWord } from "../../base/shell.ts";
import { oneLine } from "../../base/text.ts";
import type { McpSettings } from "./spec.ts";
import type { Login, LoginFile } from "../../config/mcp_logins.ts";

const LOCK_POLL_MS = 20;

/** What the SDK asks of a client, answered from `login` and kept there. */
export function providerOver(login: Partial<Login>, redirectUrl: string): OAuthClientProvider {
  let verifier = "";
  const keep = (part: keyof Login) => (value: object) => void (login[part] = value as JsonObject);
  // The SDK gets back the very objects that it gave.
  const give = (part: keyof Login) => () => login[part] as never;
  return {
    redirectUrl,
    clientMetadata: {
      client_name: "Context Harness",
      redirect_uris: [redirectUrl],
      grant_types: ["authorization_code", "refresh_token"],
      response_types: ["code"],
      token_endpoint_auth_method: "none",
    },
    clientInformation: give("client"),
    saveClientInformation: keep("client"),
    tokens: give("tokens"),
    saveTokens: keep("tokens"),
    discoveryState: give("discovery"),
    saveDiscoveryState: keep("discovery"),
    codeVerifier: () => verifier,
    saveCodeVerifier: (value) => void (verifier = value),
    redirectToAuthorization() {},
    // An empty logger, because the default one prints.
    sdkLogger: {},
  };
}

/** For the requests of the flow. They carry none of the server's headers, and each can time out. */
export function flowFetch({ server }: McpSettings, signal?: AbortSignal | null): FetchLike {
  return (url, init) => {
    const timeout = AbortSignal.timeout(Math.ceil(server.timeout_seconds * 1000));
    return request(url, { ...init, signal: AbortSignal.any([timeout, ...signal ? [signal] : []]) });
  };
}

function loginRequired({ serverName }: McpSettings, why: string, flags = ""): CtxError {
  return new CtxError("login_required", `the MCP server ${serverName} ${oneLine(why, 500)}`, {
    hint: `run \`ctx tool login ${shellWord(serverName)}${flags}\``,
  });
}

/** Trades the refresh token for new tokens. Often it works once, so processes take turns. */
async function renewed(settings: McpSettings, file: LoginFile, refused: Login): Promise<Login> {
  using lock = file.openLock();
  const giveUp = AbortSignal.timeout(Math.ceil(settings.server.timeout_seconds * 1000));
  while (!lock.tryLockSync(true)) await sleep(LOCK_POLL_MS, giveUp);
  const login = file.read();
  if (!login) throw new Error("it was logged out");
  if (login.tokens.access_token !== refused.tokens.access_token) return login;
  file.requireWritable();
  let why = "the login gave no refresh token";
  const provider = providerOver(login, "http://127.0.0.1/");
  provider.sdkLogger = { warn: (message) => why = String(message).replace(/^.*?Cause: /s, "") };
  // No signal of the run: an answer that is dropped would take the only refresh token with it.
  const fetchFn = flowFetch(settings);
  if (await auth(provider, { serverUrl: settings.server.url!, fetchFn }) !== "AUTHORIZED") {
    throw new Error(why);
  }
  file.write(login);
  return login;
}

/** Sends the login's token with each request, and renews it when the server refuses it. */
export function withLogin(settings: McpSettings, file: LoginFile, send: FetchLike): FetchLike {
  const sendAs = (login: Login | undefined, ...[url, init]: Parameters<FetchLike>) => {
    const headers = new Headers(init?.headers);
    if (login) headers.set("authorization", `Bearer ${login.tokens.access_token}`);
    return send(url, { ...init, headers });
  };
  return async (url, init) => {
    let login = file.read();
    let response = await sendAs(login, url, init);
    if (response.status === 401 && login) {
      await response.body?.cancel();
      login = await renewed(settings, file, login).catch((error) => {
        const why = error instanceof Deno.errors.NotCapable
          ? explain(error).hint
          : messageOf(error);
        throw loginRequired(settings, `refused its login, which could not be renewed: ${why}`);
      });
      response = await sendAs(login, url, init);
    }
    const { error, scope } = extractWWWAuthenticateParams(response);
    if (response.status === 403 && error === "insufficient_scope") {
      await response.body?.cancel();
      const wanted = computeScopeUnion(login?.tokens.scope as string | undefined, scope) ?? "SCOPE";
      const flags = ` --scope ${shellWord(oneLine(wanted, 500))}`;
      throw loginRequired(settings, "wants more than its login allows", flags);
    }
    // With headers and no login, it is their key that the server refused.
    const hasKey = !login && Object.keys(settings.server.headers).length > 0;
    if (response.status !== 401 || hasKey) return response;
    await response.body?.cancel();
    throw loginRequired(settings, login ? "refused its login" : "needs a login");
  };
}
