import { CtxError } from "../../base/errors.ts";
import { VERSION } from "../../base/version.ts";
import type { Workspace } from "../../config/workspace.ts";
import { withRunning } from "../../host/decisions.ts";
import { loadRun } from "../../host/history.ts";
import { conversationUntil } from "./conversation.ts";
import { renderPage } from "./page.ts";
import { reviewOf } from "./review.ts";
import { viewOf } from "./run_view.ts";
import type { Block, Report, Step } from "./shapes.ts";
import { imageUrl, stepDetail } from "./step_detail.ts";

/** A file or an image that the journal lacks costs only its own part, where the page says so. */
function leaveOut(error: unknown): undefined {
  if (!(error instanceof CtxError)) throw error;
}

/** A run and its children as one HTML file that loads nothing and can change nothing. */
export async function renderReport(
  workspace: Workspace,
  id: string,
): Promise<{ id: string; html: string }> {
  const run = viewOf(await loadRun(workspace, id), ({ id }) => `ctx agent resume ${id}`);
  const conversation = await conversationUntil(workspace, run);
  const parts: Report["parts"] = {
    conversation,
    changes: await reviewOf(workspace, run).catch(leaveOut),
  };
  const shown: (Block | Step)[] = conversation.flatMap(({ asked, work }) => [...asked, ...work]);
  for (const [step, span] of run.spans) {
    const detail = parts[`steps/${step}`] = await stepDetail(workspace, span);
    shown.push(...detail.blocks.filter(({ kind }) => kind === "images"));
  }
  for (const hash of new Set(shown.flatMap((it) => it.kind === "images" ? it.hashes : []))) {
    parts[`images/${hash}`] = await imageUrl(workspace, hash).catch(leaveOut);
  }
  const view = withRunning(workspace, run.view);
  return { id: view.run.id, html: renderPage({ view, parts, version: VERSION }).html };
}
