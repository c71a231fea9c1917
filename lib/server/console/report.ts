import { VERSION } from "../../base/version.ts";
import type { Workspace } from "../../config/workspace.ts";
import { renderPage } from "./page.ts";
import { readRunView } from "./run_view.ts";
import type { StepDetail } from "./shapes.ts";
import { stepDetail } from "./step_detail.ts";

/** A run and its children as one HTML file that loads nothing and can change nothing. */
export async function renderReport(
  workspace: Workspace,
  id: string,
): Promise<{ id: string; html: string }> {
  const { view, spans } = await readRunView(workspace, id, (id) => `ctx agent resume ${id}`);
  const details: Record<string, StepDetail> = {};
  for (const [step, span] of spans) details[step] = await stepDetail(workspace, span);
  return { id: view.run.id, html: renderPage({ view, details, version: VERSION }).html };
}
