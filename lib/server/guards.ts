// Hono middleware that keeps other sites' pages and strangers out. Each refuses by throwing.
import type { MiddlewareHandler } from "hono";
import { CtxError } from "../base/errors.ts";
import { sha256Hex } from "../base/hash.ts";
import { isLoopback } from "../config/providers.ts";

/** In a list of origins, stands for every one. */
export const ANY_ORIGIN = "*";

function hostUrl(host = ""): URL | null {
  return /^[\w.:[\]-]+$/.test(host) ? URL.parse(`http://${host}`) : null;
}

/**
 * Refuses a Host that is neither loopback nor that of one of `origins`. That stops DNS rebinding,
 * where a page's own name comes to mean this machine. Any port passes, so tunnels work.
 */
export function hostGuard(origins: readonly string[] = []): MiddlewareHandler {
  const names = origins.map((origin) => URL.parse(origin)?.hostname);
  return (c, next) => {
    const url = hostUrl(c.req.header("host") ?? URL.parse(c.req.url)?.host);
    if (url && (isLoopback(url.href) || names.includes(url.hostname))) return next();
    throw new CtxError("forbidden", "this server does not answer to that Host", {
      hint: "use 127.0.0.1 or localhost",
    });
  };
}

/** Refuses a request from any page but the server's own and `origins`, which get CORS headers. */
export function originGuard(origins: readonly string[] = []): MiddlewareHandler {
  return async (c, next) => {
    const origin = c.req.header("origin");
    if (origin === undefined) return next();
    if (!origins.includes(origin) && !origins.includes(ANY_ORIGIN)) {
      const port = hostUrl(c.req.header("host"))?.port;
      if (isLoopback(origin) && new URL(origin).port === port) return next();
      throw new CtxError("forbidden", "pages of that Origin may not use this server");
    }
    if (c.req.method === "OPTIONS") {
      c.res = c.body(null, 204, {
        "access-control-allow-methods": "GET, POST, DELETE",
        "access-control-allow-headers":
          "authorization, content-type, mcp-method, mcp-name, mcp-protocol-version, mcp-session-id",
        "access-control-max-age": "600",
      });
    } else await next();
    c.header("access-control-allow-origin", origin);
    c.header("access-control-expose-headers", "mcp-session-id");
    c.header("vary", "origin");
  };
}

/** Refuses a request without `Authorization: Bearer TOKEN`. */
export function tokenGuard(token: string): MiddlewareHandler {
  // Hashes are compared, so the time that it takes says nothing of the token.
  const wanted = sha256Hex(token);
  return (c, next) => {
    const [, given = ""] = /^Bearer +(.+)$/i.exec(c.req.header("authorization") ?? "") ?? [];
    if (sha256Hex(given) === wanted) return next();
    c.header("www-authenticate", "Bearer");
    throw new CtxError("unauthorized", `the bearer token is ${given ? "wrong" : "missing"}`, {
      hint: "send the header `Authorization: Bearer TOKEN`",
    });
  };
}
