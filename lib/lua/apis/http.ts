// The script's side of `http`. The request itself is made by sandbox/http.ts, in another Worker.
import { isObject, type Json, type JsonObject } from "../../base/json.ts";
import { utf8 } from "../../base/text.ts";
import { checkHost, type HttpRequest } from "../../sandbox/http.ts";
import type { Access } from "../job.ts";
import type { Answer } from "../mailbox.ts";
import { type Arguments, fault, type HostFunction, type Value } from "../vm/stack.ts";
import { encode, parse } from "./data.ts";

const DEFAULT_TIMEOUT_SECONDS = 30;

function tableOf(value: Json | undefined, what: string): JsonObject {
  if (isObject(value)) return value;
  if (value === null || value === undefined || String(value) === "") return {};
  throw fault(`${what} must be a table of names and values`);
}

/** A list stands for a name that is given several times. */
function pairsOf(value: Json | undefined, what: string): [string, string][] {
  return Object.entries(tableOf(value, what)).flatMap(([name, item]) =>
    [item].flat().map((one): [string, string] => {
      if (typeof one === "object") throw fault(`${what}.${name} must be a string or a number`);
      return [name, String(one)];
    })
  );
}

function requestOf(method: string, args: Arguments, { hosts, remedy }: Access): HttpRequest {
  const url = URL.parse(args.text(1));
  if (!url) throw fault("the URL must be whole, such as https://example.com/path");
  const rules = { who: "the script", hosts, remedy };
  checkHost(url, rules);
  const hasBody = method !== "GET";
  const options = tableOf(args.json(hasBody ? 3 : 2), "opts");
  const query = new URLSearchParams(pairsOf(options.params, "opts.params")).toString();
  if (query) url.search += (url.search ? "&" : "") + query;
  const headers = pairsOf(options.headers, "opts.headers");
  const seconds = Number(options.timeout ?? DEFAULT_TIMEOUT_SECONDS);
  if (!(seconds > 0)) throw fault("opts.timeout must be a number of seconds above 0");
  let body;
  if (hasBody && args.type(2) === "table") {
    body = utf8(encode(args, 2));
    const isTyped = headers.some(([name]) => name.toLowerCase() === "content-type");
    if (!isTyped) headers.push(["content-type", "application/json"]);
  } else if (hasBody && args.type(2) !== "nil") body = args.bytes(2);
  return { method, url: url.href, headers, body, seconds, rules };
}

function jsonIn(body: Uint8Array | undefined): Value {
  try {
    return parse(new TextDecoder().decode(body));
  } catch {
    return undefined;
  }
}

/** `send` blocks until the response is whole. */
export function httpApi(
  access: Access,
  send: (request: HttpRequest) => Answer,
): Record<string, HostFunction> {
  const verb = (method: string): HostFunction => (args) => {
    const { value, bytes } = send(requestOf(method, args, access));
    return { ...value as JsonObject, body: bytes, json: jsonIn(bytes) };
  };
  return { get: verb("GET"), post: verb("POST"), put: verb("PUT") };
}
