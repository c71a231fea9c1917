// Sorts what went wrong into what the user, the run loop and the retry loop each need to know.
import type { CtxError } from "../../base/errors.ts";
import { isObject, type JsonObject } from "../../base/json.ts";
import { isLoopback, networkCause, unreachable } from "../../base/network.ts";
import { isOutOfCredit, mayPass, TransientError } from "../../base/retry.ts";
import { oneLine } from "../../base/text.ts";
import { type Head, ServerError } from "../../clients/server_error.ts";
import { REMOTE_PROVIDERS } from "../../config/providers.ts";
import { ModelError, type ModelErrorCode } from "../model.ts";
import type { Server } from "./server.ts";

/** A request that the server refused as it stood. A changed one may be taken. */
export class Rejection extends ModelError {
  /** The server's own words. */
  readonly said: string;
  /** Whether the cause is unknown to us. */
  readonly unexplained: boolean;

  constructor(
    code: ModelErrorCode,
    message: string,
    details: { hint: string; said: string; unexplained?: boolean; filtered?: boolean },
  ) {
    super(code, message, details);
    this.said = details.said;
    this.unexplained = details.unexplained ?? false;
  }
}

const TRY_LATER = "try again later: `ctx agent resume` continues the run";

/** Servers word an overflow freely, but each names the input or the window, and an excess. */
const INPUT = /context|prompt|input|token|\b(request|messages?|conversation|payload|sequence)\b/i;
const EXCESS =
  /exceed|overflow|too.(long|large|big|many)|(longer|larger|greater|more) than|max\w*.(\w+.)?(length|len\b|context)|not fit|reduce the/i;
/** A busy server speaks of an excess too. */
const BUSY =
  /rate.limit|throttl|per (min|hour|day)|please wait|time.?out|timed out|deadline|overload|concurren|queue|retries/i;
const BAD_KEY =
  /authentication_error|permission_error|invalid_api_key|valid API key|key not valid|incorrect API key/i;
const NO_MODEL =
  /model_not_found|\bmodel\b.{0,100}(not found|not exist|deprecated|retired|shut down|decommissioned)/i;
const WANTS_RESPONSES = /v1\/responses|Responses API/i;
const FILTERED = /_policy|content_filter/;
/** Inside a stream there is no status, and only these say that the request itself is at fault. */
const BAD_REQUEST = /invalid_|not_found|_policy|content_filter/;

/** The error for a response that the server ended for a reason that is not known to be good. */
export function brokeOff(reason: unknown): ServerError {
  return new ServerError(`the response ended early (${reason})`);
}

/** A failure that is retried. */
export function unavailable(message: string, hint = TRY_LATER, headers?: Headers): TransientError {
  return new TransientError("provider_unavailable", message, { hint, headers });
}

/** The error for an answer that no model's API would give. */
export function notAnApi({ host, table }: Server, what: string): ModelError {
  return new ModelError("provider_rejected", `${host} answered with ${what}`, {
    hint: `set base_url in ${table} to the root of the API, which often ends in /v1`,
  });
}

/** The error for a connection that could not be made, or was lost. */
export function connectionError(
  { host, url, table }: Server,
  error: unknown,
  connected: boolean,
): CtxError {
  if (connected) return unavailable(`${host} broke off: ${networkCause(error)}`);
  const check = isLoopback(url) ? "that the server is running" : "the network or proxy";
  return unreachable(
    host,
    error,
    `check base_url in ${table}, and ${check}; --model offline needs no server`,
  );
}

/** Whether a server says that the output limit is too high: alone, or together with the input. */
export function limitFault(said: string): "alone" | "with input" | undefined {
  if (!/max_\w*tokens|in the completion|output tokens/i.test(said)) return;
  if (!/too large|at most|less than|exceed|valid range|maximum|>|<=/i.test(said)) return;
  return /context|input|prompt/i.test(said) ? "with input" : "alone";
}

/** The error object in any of the shapes that servers use. */
function errorObject(body: unknown): JsonObject {
  const outer = Array.isArray(body) ? body[0] : body;
  const inner = isObject(outer) ? outer.error ?? outer : outer;
  return isObject(inner) ? inner : { message: String(inner ?? "") };
}

/** What to change, for a refusal whose cause we can tell. */
function remedy(
  { table, official, provider, model }: Server,
  status: number | undefined,
  whole: string,
): string | undefined {
  if (provider === "openai-chat" && WANTS_RESPONSES.test(whole)) {
    return `this model needs the Responses API: set provider = "openai" in ${table}`;
  }
  if (NO_MODEL.test(whole) || (status === 404 && official)) {
    const example = official ? `, such as "${REMOTE_PROVIDERS[provider]!.model}"` : "";
    return `"${model}" is retired, misspelt or not offered to you there: ` +
      `set model in ${table} to one that is served${example}`;
  }
  if (status === 404 || status === 405 || status === 501) {
    const other = provider === "openai-chat"
      ? ""
      : '; most other servers need provider = "openai-chat"';
    return `check model and base_url in ${table}${other}`;
  }
  if (FILTERED.test(whole)) {
    return "the provider's filter refused the content: reword it, or use another model";
  }
}

/** The error for what a server said: in an HTTP `response`, or without one inside a stream. */
export function providerError(server: Server, body: unknown, response?: Head): CtxError {
  const { host, table, keyEnv, key } = server;
  const location = response?.headers.get("location");
  if (location) return notAnApi(server, `a redirect to ${oneLine(location, 200)}`);
  const error = errorObject(body);
  const hidden = (text: string) => key ? text.replaceAll(key, "[redacted]") : text;
  const whole = hidden(JSON.stringify(error)).slice(0, 4000);
  const said = oneLine(typeof error.message === "string" ? hidden(error.message) : whole, 600) ||
    "no message";
  const message = `${host} ${response ? `answered ${response.status}` : "failed"}: ${said}`;
  const final = (code: ModelErrorCode, hint: string) => new ModelError(code, message, { hint });
  const status = response?.status ??
    (typeof error.code === "number" && error.code < 600 ? error.code : undefined);

  if (status === 402 || isOutOfCredit(whole)) {
    return final("provider_quota", "add credit or raise the limit, then `ctx agent resume`");
  }
  if (status === 401 || status === 403 || BAD_KEY.test(whole)) {
    return final(
      "provider_auth",
      keyEnv
        ? `check that ${keyEnv} holds a valid key that may use this model`
        : `no key was sent: name its variable with api_key_env in ${table}`,
    );
  }
  if (status !== 429 && limitFault(said) === "alone") {
    const hint = `lower max_output_tokens in ${table}`;
    return new Rejection("provider_rejected", message, { hint, said });
  }
  const words = whole.replace(/"\w+":|invalid_request_error/gi, "");
  const busy = [408, 429, 503, 504, 529].includes(status!) || BUSY.test(words);
  if (status === 413 || (!busy && INPUT.test(words) && EXCESS.test(words))) {
    const hint =
      `set context_tokens in ${table} to the model's window, or use a model with a larger one`;
    return new Rejection("context_overflow", message, { hint, said });
  }
  const transient = status === undefined
    ? !BAD_REQUEST.test(`${error.type} ${error.code}`)
    : mayPass(status, response?.headers);
  if (transient) {
    const overLimit = status === 429 || status === 529 || /rate.limit|overloaded/i.test(whole);
    return Object.assign(unavailable(message, TRY_LATER, response?.headers), { overLimit });
  }
  if (status && mayPass(status)) return final("provider_unavailable", TRY_LATER);
  const hint = remedy(server, status, whole);
  return new Rejection("provider_rejected", message, {
    hint: hint ?? `check that the model supports tools and the settings in ${table}`,
    said,
    unexplained: !hint,
    filtered: FILTERED.test(whole),
  });
}
