// Sorts what went wrong into what the user, the run loop and the retry loop each need to know.
import { isObject, type JsonObject } from "../../base/json.ts";
import { oneLine } from "../../base/text.ts";
import { REMOTE_PROVIDERS } from "../../config/providers.ts";
import { ModelError, type ModelErrorCode } from "../model.ts";
import type { Server } from "./server.ts";

/** A failure that another attempt may not meet. */
export class TransientError extends ModelError {
  /** How long the server asked us to wait. */
  readonly waitMs: number | undefined;

  constructor(message: string, hint: string, waitMs?: number) {
    super("provider_unavailable", message, { hint });
    this.waitMs = waitMs;
  }
}

/** An error that arrived inside a 200 stream. */
export class StreamError extends Error {
  constructor(readonly body: unknown) {
    super("the stream reported an error");
  }
}

/** The error for a response that the server ended for a reason that is not known to be good. */
export function brokeOff(reason: unknown): StreamError {
  return new StreamError(`the response ended early (${reason})`);
}

export const TRY_LATER = "try again later: `ctx agent resume` continues the run";

const QUOTA =
  /insufficient_quota|credit.balance|spend_limit|usage_limit_exceeded|billing_(error|hard_limit)/i;
const OVERFLOW = new RegExp(
  "context_(length|window)_exceeded|exceed_context_size|request_too_large|prompt is too long|" +
    "maximum context length|exceed(s|ed)? (the )?(available )?context (window|size|limit|length)|" +
    "input token count.*exceeds",
  "i",
);
const BAD_KEY =
  /authentication_error|permission_error|invalid_api_key|valid API key|key not valid/i;
const NO_MODEL =
  /model_not_found|\bmodel\b.{0,100}(not found|not exist|deprecated|retired|shut down|decommissioned)/i;
/** Inside a stream there is no status, and only these say that the request itself is at fault. */
const BAD_REQUEST = /invalid_|not_found|_policy|content_filter/;

/** The error object in any of the shapes that servers use. */
function errorObject(body: unknown): JsonObject {
  const outer = Array.isArray(body) ? body[0] : body;
  const inner = isObject(outer) ? outer.error ?? outer : outer;
  return isObject(inner) ? inner : { message: String(inner ?? "") };
}

function requestedWait(headers: Headers): number | undefined {
  const after = headers.get("retry-after") ?? "";
  const waits = [
    parseFloat(headers.get("retry-after-ms") ?? ""),
    /^[\d.]+$/.test(after) ? Number(after) * 1000 : Math.max(0, Date.parse(after) - Date.now()),
  ];
  return waits.find((ms) => ms >= 0);
}

/** The error for what a server said: in an HTTP `response`, or without one inside a stream. */
export function providerError(server: Server, body: unknown, response?: Response): ModelError {
  const { host, table, keyEnv, key } = server;
  const error = errorObject(body);
  const whole = JSON.stringify(error);
  const own = typeof error.message === "string" ? error.message : whole;
  const said = oneLine(key ? own.replaceAll(key, "[redacted]") : own, 600) || "no message";
  const message = `${host} ${response ? `answered ${response.status}` : "failed"}: ${said}`;
  const final = (code: ModelErrorCode, hint: string) => new ModelError(code, message, { hint });
  const status = response?.status ?? (typeof error.code === "number" ? error.code : undefined);

  if (status === 402 || QUOTA.test(whole)) {
    return final("provider_quota", "add credit or raise the limit, then `ctx agent resume`");
  }
  if (status === 413 || (status !== 429 && OVERFLOW.test(whole))) {
    return final(
      "context_overflow",
      `set context_tokens in ${table} to the model's window, or use a model with a larger one`,
    );
  }
  if (status === 401 || status === 403 || BAD_KEY.test(whole)) {
    return final(
      "provider_auth",
      keyEnv
        ? `check that ${keyEnv} holds a valid key that may use this model`
        : `no key was sent: name its variable with api_key_env in ${table}`,
    );
  }
  const advice = response?.headers.get("x-should-retry");
  const transient = status === undefined
    ? !BAD_REQUEST.test(`${error.type} ${error.code}`)
    : [408, 409, 429].includes(status) || (status >= 500 && status !== 501);
  if (advice === "true" || (transient && advice !== "false")) {
    return new TransientError(message, TRY_LATER, response && requestedWait(response.headers));
  }
  if (transient) return final("provider_unavailable", TRY_LATER);
  if (NO_MODEL.test(whole) || (status === 404 && server.official)) {
    const example = server.official
      ? `, such as "${REMOTE_PROVIDERS[server.provider]!.model}"`
      : "";
    return final(
      "provider_rejected",
      `"${server.model}" is retired, misspelt or not offered to you there: ` +
        `set model in ${table} to one that is served${example}`,
    );
  }
  const other = server.official ? "" : '; most other servers need provider = "openai-chat"';
  return final(
    "provider_rejected",
    status === 404 || status === 405 || status === 501
      ? `check model and base_url in ${table}${other}`
      : `check that the model supports tools and the settings in ${table}`,
  );
}

/** The error for an answer that is not an event stream. */
export async function httpError(server: Server, response: Response): Promise<ModelError> {
  let text = "";
  for await (const piece of response.body?.pipeThrough(new TextDecoderStream()) ?? []) {
    if ((text += piece).length > 65_536) break;
  }
  let body: unknown = text;
  try {
    body = JSON.parse(text);
  } catch {
    // A proxy's page or plain text is the message itself.
  }
  if (response.status >= 400) return providerError(server, body, response);
  if (isObject(body) && body.error) return providerError(server, body);
  const location = response.headers.get("location");
  const what = location ? `a redirect to ${oneLine(location, 200)}` : "no event stream";
  return new ModelError("provider_rejected", `${server.host} answered with ${what}`, {
    hint: `set base_url in ${server.table} to the root of the API, which often ends in /v1`,
  });
}
