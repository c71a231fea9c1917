// What a client is told of a failure: a stable code and a message, never a stack or a secret.
import type { ContentfulStatusCode } from "hono/utils/http-status";
import { InputError } from "../base/errors.ts";
import { explain } from "../base/explain.ts";
import { own } from "../base/json.ts";
import type { Redact } from "../base/secrets.ts";

const STATUSES: Record<string, ContentfulStatusCode> = {
  bad_request: 400,
  embeddings_disabled: 400,
  unauthorized: 401,
  forbidden: 403,
  not_found: 404,
  timeout: 408,
  still_running: 409,
  too_large: 413,
  tool_error: 500,
  internal: 500,
};

/** A failure as a client sees it. */
export interface Fault {
  status: ContentfulStatusCode;
  code: string;
  message: string;
}

/** Turns anything thrown into a fault. The details of a bug go only to `warn`. */
export function faultOf(
  thrown: unknown,
  { redact, warn }: { redact: Redact; warn(message: string): void },
): Fault {
  if (thrown instanceof DOMException && thrown.name === "AbortError") {
    return {
      status: 408,
      code: "timeout",
      message: "the request was stopped before it finished",
    };
  }
  const error = explain(thrown);
  if (error.code === "internal") {
    warn(redact(`a request failed: ${Deno.inspect(thrown)}`));
    return { status: 500, code: "internal", message: "internal error; see the server's log" };
  }
  const code = own(STATUSES, error.code)
    ? error.code
    : error instanceof InputError
    ? "bad_request"
    : "tool_error";
  const message = redact(error.hint ? `${error.message}; ${error.hint}` : error.message);
  return { status: STATUSES[code]!, code, message };
}
