// The console's routes. They share no app, port or token with MCP, so no MCP client can approve.
import { basename } from "node:path";
import { type Context, Hono } from "hono";
import type { Awaitable } from "../../base/async.ts";
import { InputError } from "../../base/errors.ts";
import { oneLine } from "../../base/text.ts";
import { workspaceRedactor } from "../../config/configured_secrets.ts";
import type { Workspace } from "../../config/workspace.ts";
import { RUN_STATUSES } from "../../core/state.ts";
import type { Extensions } from "../../host/extensions.ts";
import { listPending, listRuns, revisionOf } from "../../host/history.ts";
import { readJson } from "../body.ts";
import { faults } from "../faults.ts";
import { hostGuard, originGuard, tokenGuard } from "../guards.ts";
import { agentSheets } from "./agents.ts";
import { renderPage } from "./page.ts";
import { readRunView, type ResumeCommand, shownCall } from "./run_view.ts";
import { settleShown } from "./settle.ts";
import type { RunLine } from "./shapes.ts";
import { stepDetail } from "./step_detail.ts";

/** What a console shows, and who may see it. */
export interface ConsoleOptions {
  workspace: Workspace;
  extensions: Extensions;
  token: string;
  resumeCommand: ResumeCommand;
  /** Gets the details of a bug. */
  log(message: string): void;
}

async function runLines(
  workspace: Workspace,
  query: Partial<Record<string, string>>,
): Promise<RunLine[]> {
  const status = RUN_STATUSES.find((status) => status === query.status);
  if (query.status && !status) {
    throw new InputError("bad_request", `"${oneLine(query.status, 40)}" is not a status`, {
      hint: `use one of ${RUN_STATUSES.join(", ")}`,
    });
  }
  if (!/^[1-9]\d{0,5}$/.test(query.limit ?? "1")) {
    throw new InputError("bad_request", "limit must be a whole number from 1 to 999999");
  }
  const limit = Number(query.limit ?? 100);
  return (await listRuns(workspace, { limit, status, agent: query.agent || undefined }))
    .map(({ output: _output, output_json: _json, error: _error, pending: _pending, ...line }) => ({
      ...line,
      input: oneLine(line.input, 200),
    }));
}

/** The revision is taken first: an answer that is newer than its tag is only fetched once more. */
async function unlessKnown(
  c: Context,
  revision: Awaitable<string>,
  answer: () => Promise<unknown>,
) {
  const tag = `"${await revision}"`;
  c.header("etag", tag);
  return c.req.header("if-none-match") === tag ? c.body(null, 304) : c.json(await answer());
}

export function consoleApp(options: ConsoleOptions): Hono {
  const { workspace, extensions, token, resumeCommand, log } = options;
  const { html, policy } = renderPage();
  const faultOf = faults(workspaceRedactor(workspace), log);
  // A person looks at one run at a time, and each step that they select would fold it anew.
  let latest: { key: string; read: Awaited<ReturnType<typeof readRunView>> } | undefined;
  const read = async (id: string) => {
    const key = `${id} ${await revisionOf(workspace, id)}`;
    if (latest?.key !== key) {
      latest = { key, read: await readRunView(workspace, id, resumeCommand) };
    }
    return latest.read;
  };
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

  app.get("/api/overview", (c) =>
    unlessKnown(c, revisionOf(workspace), async () => ({
      workspace: basename(workspace.root),
      pending: (await listPending(workspace)).map(shownCall),
    })));
  app.get("/api/agents", (c) => c.json(agentSheets(workspace.locations, extensions) as unknown));
  app.get(
    "/api/runs",
    (c) => unlessKnown(c, revisionOf(workspace), () => runLines(workspace, c.req.query())),
  );
  app.get("/api/runs/:id", (c) => {
    const { id } = c.req.param();
    return unlessKnown(c, revisionOf(workspace, id), async () => (await read(id)).view);
  });
  app.get("/api/runs/:id/steps/:step", async (c) => {
    const { id, step } = c.req.param();
    const span = (await read(id)).spans.get(step);
    if (!span) throw new InputError("not_found", `the run has no step ${oneLine(step, 40)}`);
    return c.json(await stepDetail(workspace, span));
  });
  app.post(
    "/api/runs/:id/decision",
    async (c) =>
      c.json(
        await settleShown(workspace, c.req.param("id"), await readJson(c.req.raw), resumeCommand),
      ),
  );
  app.all("*", ({ req }) => {
    throw new InputError("not_found", `there is no route ${req.method} ${oneLine(req.path, 200)}`);
  });
  app.onError((thrown, c) => {
    const { status, code, message } = faultOf(thrown);
    return c.json({ error: { code, message } }, status);
  });
  return app;
}
