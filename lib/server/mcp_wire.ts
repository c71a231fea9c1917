// What both transports do with a message before the SDK sees it.
import { isObject, type Json, type JsonObject } from "../base/json.ts";

/** Clients in some languages write null for an empty map, which the SDK would refuse. */
export function dropNullArguments(message: Json): void {
  if (!isObject(message) || !isObject(message.params)) return;
  if (message.params.arguments === null) delete message.params.arguments;
}

/** A JSON-RPC error for what could not be read as a request, with its id where it has one. */
export function unreadable(code: number, message: string, request?: Json): JsonObject {
  const given = isObject(request) ? request.id : null;
  const id = typeof given === "string" || typeof given === "number" ? given : null;
  return { jsonrpc: "2.0", id, error: { code, message } };
}
