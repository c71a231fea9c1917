// The console's server. It shares no app, port or token with MCP, so no MCP client can approve.
import { Hono } from "hono";
import { InputError } from "../../base/errors.ts";
import { oneLine } from "../../base/text.ts";
import { workspaceRedactor } from "../../config/configured_secrets.ts";
import { faultOf } from "../faults.ts";
import { hostGuard, originGuard, tokenGuard } from "../guards.ts";
import { renderPage } from "./page.ts";
import { consoleRoutes, type ConsoleSite } from "./routes.ts";

/** What a console shows, and who may see it. */
export interface ConsoleOptions extends ConsoleSite {
  token: string;
  /** Gets the details of a bug. */
  log(message: string): void;
}

export function consoleApp({ token, log, ...site }: ConsoleOptions): Hono {
  const { html, policy } = renderPage();
  const redact = workspaceRedactor(site.host.workspace);
  const app = new Hono();
  app.use((c, next) => {
    c.header("content-security-policy", `${policy}; frame-ancestors 'none'`);
    c.header("cache-control", "no-store");
    c.header("x-content-type-options", "nosniff");
    c.header("cross-origin-opener-policy", "same-origin");
    c.header("cross-origin-resource-policy", "same-origin");
    return next();
  });
  app.use(hostGuard(), originGuard());
  // The token is in the link's fragment, which a browser never sends, so the empty page needs none.
  app.get("/", (c) => c.html(html));
  app.use(tokenGuard(token));
  app.route("/api", consoleRoutes(site));
  app.all("*", ({ req }) => {
    throw new InputError("not_found", `there is no route ${req.method} ${oneLine(req.path, 200)}`);
  });
  app.onError((thrown, c) => {
    const { status, code, message } = faultOf(thrown, { redact, warn: log });
    return c.json({ error: { code, message } }, status);
  });
  return app;
}
