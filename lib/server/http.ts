import { Hono } from "hono";
import { CtxError } from "../base/errors.ts";
import { oneLine } from "../base/text.ts";
import { VERSION } from "../base/version.ts";
import type { Access } from "./access.ts";
import { faultOf } from "./faults.ts";
import { hostGuard, originGuard, tokenGuard } from "./guards.ts";
import { mcpEndpoint } from "./mcp_http.ts";
import type { Offer } from "../host/offer/offer.ts";
import { restRoutes } from "./rest.ts";

/** MCP at `/mcp` and the REST routes, behind the guards. */
export function httpApp(offer: Offer, { address, token, origins }: Access): Hono {
  const app = new Hono({ strict: false });
  const mcp = mcpEndpoint(offer);
  // Beyond loopback a server has names that it cannot know, and a rebound page lacks its token.
  if (address.loopback) app.use(hostGuard(origins));
  app.use(originGuard(origins));
  app.get("/health", (c) => c.json({ status: "ok", version: VERSION }));
  if (token) app.use(tokenGuard(token));
  app.all("/mcp", (c) => mcp(c.req.raw));
  app.route("/", restRoutes(offer));
  app.all("*", ({ req }) => {
    throw new CtxError("not_found", `there is no route ${req.method} ${oneLine(req.path, 200)}`, {
      hint: "MCP is at POST /mcp; see also GET /tools/list and GET /profiles/list",
    });
  });
  app.onError((thrown, c) => {
    const { status, code, message } = faultOf(thrown, offer);
    return c.json({ error: { code, message } }, status);
  });
  return app;
}
