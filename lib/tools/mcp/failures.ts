// What the SDK's errors mean for a call.
import { ProtocolError, SdkError, SdkErrorCode, SdkHttpError } from "@modelcontextprotocol/client";
import { messageOf } from "../../base/errors.ts";
import { NO_ANSWER } from "./link.ts";

/** No answer came, so the server may or may not have acted. The message completes "the server …". */
export class Unanswered extends Error {}

/** Whether the server turned a request down, with a JSON-RPC error or an HTTP status of 4xx. */
export function isRefusal(error: unknown): boolean {
  if (error instanceof SdkHttpError) return error.status >= 400 && error.status < 500;
  return error instanceof ProtocolError && error.code !== NO_ANSWER;
}

/** Whether the server has forgotten the session. 404 is the standard; many servers send 400. */
export function isExpiry(error: unknown): boolean {
  return error instanceof SdkHttpError &&
    (error.status === 404 || (error.status === 400 && /session/i.test(error.message)));
}

export function isTimeout(error: unknown): boolean {
  if (error instanceof DOMException) return error.name === "TimeoutError";
  return error instanceof SdkError && error.code === SdkErrorCode.RequestTimeout;
}

/** The server's or the network's own words, without those of the SDK around them. */
export function detailOf(error: unknown): string {
  const status = error instanceof SdkHttpError ? `HTTP ${error.status}` : "";
  const text = messageOf((error as Error).cause ?? error)
    .replace(/^(MCP error -?\d+: )+|^Error POSTing to endpoint: /, "");
  return [status, text.trim()].filter(Boolean).join(": ");
}
