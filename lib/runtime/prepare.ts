// Starts what an agent's tools need, such as an MCP server, before the model is told of any of them.
import { CtxError } from "../base/errors.ts";
import { canonicalJson, own } from "../base/json.ts";
import { redactDeep } from "../base/secrets.ts";
import type { Discovered } from "../core/events.ts";
import { isWildcard } from "../core/listed_as.ts";
import type { Preparation } from "../core/plan.ts";
import { misfits } from "../resolve/fixed_arguments.ts";
import type { ToolPlan } from "../resolve/plan.ts";
import { type ActiveRun, checkStopped } from "./active_run.ts";
import { membersOf, toolsOf } from "./run_plan.ts";

function checkFit(plan: ToolPlan, found: Discovered, before: Discovered | undefined): void {
  const refuse = (why: string, hint: string) =>
    new CtxError("preparation_failed", `the tool ${plan.name} no longer fits its binding: ${why}`, {
      hint,
    });
  const schema = canonicalJson(found.parameters);
  if (plan.parameters && canonicalJson(plan.parameters) !== schema) {
    throw refuse(
      `its schema differs from the pinned one and is now ${schema}`,
      "review the change, then update input_schema",
    );
  }
  if (before && canonicalJson(before.parameters) !== schema) {
    throw refuse(
      "its schema changed since the run began",
      "restore the server's earlier version, or start a new run",
    );
  }
  const [misfit] = misfits(found.parameters, plan.fixed);
  if (misfit) throw refuse(misfit.message, misfit.hint);
}

/** What a wildcard stands for. A resumed run keeps the tools that it began with, and gains none. */
async function wildcardTools(
  { session, state, signal }: ActiveRun,
  wildcard: ToolPlan,
  earlier: Record<string, Discovered> | undefined,
): Promise<[string, Discovered][]> {
  const backend = await session.backendOf(wildcard);
  const now = redactDeep(await backend.prepareAll!({ signal, runId: state.id }), session.redact);
  const agent = session.plan.agents.get(state.start.agent)!;
  return membersOf(agent, wildcard, earlier ?? now).map((name) => {
    // One that is gone counts as one whose schema changed.
    checkFit({ ...wildcard, name }, own(now, name) ?? { parameters: {} }, earlier?.[name]);
    return [name, (earlier ?? now)[name]!];
  });
}

/** Does an approved preparation, and records what it found. Throws if a tool cannot work. */
export async function prepare(run: ActiveRun, { name }: Preparation): Promise<void> {
  const { session, tree, state, signal } = run;
  await checkStopped(run);
  tree.record(state, { type: "preparation_started", call_id: name });
  await tree.commit();
  const found: [string, Discovered][] = [];
  for (const tool of toolsOf(session.plan, state.start.agent)) {
    if (tool.preparation?.name !== name) continue;
    if (isWildcard(tool.name)) {
      found.push(...await wildcardTools(run, tool, state.discovered.get(name)));
      continue;
    }
    const backend = await session.backendOf(tool);
    const discovered = redactDeep(
      await backend.prepare?.({ signal, runId: state.id }),
      session.redact,
    );
    if (!discovered) continue;
    const earlier = own(state.discovered.get(name) ?? {}, tool.name);
    checkFit(tool, discovered, earlier);
    // The first description stays, so that a resumed run sends the same request.
    found.push([tool.name, earlier ?? discovered]);
  }
  tree.record(state, {
    type: "preparation_finished",
    call_id: name,
    tools: Object.fromEntries(found),
  });
}
