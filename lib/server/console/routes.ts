// What the page asks for. It polls, so most answers carry a tag and are sent only when that changes.
import { basename } from "node:path";
import { type Context, Hono } from "hono";
import type { Awaitable } from "../../base/async.ts";
import { InputError } from "../../base/errors.ts";
import { fingerprint } from "../../base/hash.ts";
import { oneLine } from "../../base/text.ts";
import { loadWorkspace } from "../../config/workspace.ts";
import { listBatches } from "../../host/batches.ts";
import { withRunning } from "../../host/decisions.ts";
import { listPending, loadRun, revisionOf } from "../../host/history.ts";
import type { Host } from "../../host/host.ts";
import { agentSheets } from "../../host/permissions.ts";
import { sumUsage } from "../../host/usage.ts";
import { readJson } from "../body.ts";
import { wholeConversation } from "./conversation.ts";
import { batchTable, limitOf, runLines, spendingSince } from "./lists.ts";
import { renderReport } from "./report.ts";
import { moveShown, movesOf, reviewOf } from "./review.ts";
import { type ResumeCommand, shownCall, standingOf, viewOf } from "./run_view.ts";
import { settleShown } from "./settle.ts";
import { imageUrl, stepDetail } from "./step_detail.ts";

export interface ConsoleSite {
  host: Host;
  resumeCommand: ResumeCommand;
}

/** The revision is taken first: an answer that is newer than its tag is only fetched once more. */
async function unlessKnown(c: Context, revision: Awaitable<string>, answer: () => unknown) {
  const tag = `"${await revision}"`;
  c.header("etag", tag);
  return c.req.header("if-none-match") === tag ? c.body(null, 304) : c.json(await answer());
}

/** Keeps the latest answer, for as long as it is asked for under the same key. */
function lastOf<T>(): (key: string, make: () => Awaitable<T>) => Promise<T> {
  let last: { key: string; value: T } | undefined;
  return async (key, make) =>
    (last?.key === key ? last : last = { key, value: await make() }).value;
}

export function consoleRoutes({ host, resumeCommand }: ConsoleSite): Hono {
  const { workspace } = host;
  const hostNow = () => ({ ...host, workspace: loadWorkspace(workspace.locations) });
  const lastPending = lastOf<Awaited<ReturnType<typeof listPending>>>();
  const pending = async () =>
    lastPending(await revisionOf(workspace), () => listPending(workspace));
  // A person looks at one run at a time, and each step that they select would fold it anew.
  const lastRun = lastOf<ReturnType<typeof viewOf>>();
  const read = async (id: string) =>
    lastRun(
      `${id} ${await revisionOf(workspace, id)}`,
      async () => viewOf(await loadRun(workspace, id), resumeCommand),
    );

  const api = new Hono();
  /** A route whose answer changes only when some run does. */
  const overRuns = (path: string, answer: (c: Context) => unknown) =>
    api.get(path, (c) => unlessKnown(c, revisionOf(workspace), () => answer(c)));
  /** A route whose answer changes only when the tree of the run in its path does. */
  const ofRun = (part: string, answer: (id: string) => unknown) =>
    api.get(`/runs/:id/${part}`, (c) => {
      const id = c.req.param("id")!;
      return unlessKnown(c, revisionOf(workspace, id), () => answer(id));
    });

  overRuns("/overview", async () => ({
    workspace: basename(workspace.root),
    waiting: (await pending()).length,
  }));
  overRuns("/runs", (c) => runLines(workspace, c.req.query()));
  overRuns("/spending", (c) => spendingSince(workspace, c.req.query("since")));
  overRuns("/names", async () => {
    const names = async (by: "agent" | "model") =>
      (await sumUsage(workspace, { by })).groups.map(({ key }) => key);
    return { agents: await names("agent"), models: await names("model") };
  });
  api.get("/agents", (c) => c.json(agentSheets(hostNow()) as unknown));
  api.get("/batches", async (c) => c.json(await listBatches(workspace, limitOf(c.req.query()))));
  api.get("/batches/:id", async (c) => {
    // A verdict is stored after its run's last event.
    const tag = fingerprint([await revisionOf(workspace), await listBatches(workspace, 100)]);
    return unlessKnown(c, tag, () => batchTable(workspace, c.req.param("id"), c.req.query()));
  });

  // A program can outlive its run, and then ends without an event. So these two look at processes.
  api.get("/approvals", async (c) => {
    const all = await pending();
    const shown = all.slice(0, limitOf(c.req.query())).map(shownCall);
    const calls = withRunning(workspace, { pending: shown }).pending;
    const tag = fingerprint([all.length, calls.map(({ seen, running }) => [seen, running])]);
    return unlessKnown(c, tag, () => ({ total: all.length, calls }));
  });
  api.get("/runs/:id", async (c) => {
    const revision = await revisionOf(workspace, c.req.param("id"));
    const view = withRunning(workspace, (await read(c.req.param("id"))).view);
    const tag = fingerprint([revision, view.pending.map(({ running }) => running)]);
    return unlessKnown(c, tag, () => view);
  });

  ofRun("standing", async (id) => standingOf(await loadRun(workspace, id), resumeCommand));
  ofRun("changes", async (id) => reviewOf(workspace, await read(id)));
  ofRun("report", async (id) => (await renderReport(workspace, id)).html);
  overRuns(
    "/runs/:id/conversation",
    async (c) => wholeConversation(workspace, await read(c.req.param("id")!)),
  );
  api.get(
    "/runs/:id/images/:hash",
    async (c) => c.json(await imageUrl(workspace, c.req.param("hash"))),
  );
  api.get("/runs/:id/steps/:step", async (c) => {
    const { id, step } = c.req.param();
    const span = (await read(id)).spans.get(step);
    if (!span) throw new InputError("not_found", `the run has no step ${oneLine(step, 40)}`);
    return c.json(await stepDetail(workspace, span) as unknown);
  });
  api.get("/runs/:id/moves/:fingerprint", async (c) => {
    const { id, fingerprint } = c.req.param();
    return c.json(await movesOf(hostNow(), id, fingerprint));
  });
  api.post("/runs/:id/move", async (c) => {
    const { files } = await moveShown(hostNow(), c.req.param("id"), await readJson(c.req.raw));
    return c.json({ files });
  });
  api.post(
    "/runs/:id/decision",
    async (c) =>
      c.json({
        run_id: await settleShown(workspace, c.req.param("id"), await readJson(c.req.raw)),
      }),
  );
  return api;
}
