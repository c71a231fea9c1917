// Turns an agent's planned tools into ready ones, before the model is told of any of them.
import { CtxError } from "../base/errors.ts";
import { canonicalJson, own } from "../base/json.ts";
import { redactDeep } from "../base/secrets.ts";
import type { Preparation } from "../catalog/implementation.ts";
import { misfits } from "../resolve/fixed_arguments.ts";
import type { ToolPlan } from "../resolve/plan.ts";
import type { Backend, Discovered } from "./backend.ts";
import type { CallHost } from "./call_host.ts";
import { ReadyTool, type Toolbox } from "./toolbox.ts";

/** A planned tool and its code. */
export interface Unready {
  plan: ToolPlan;
  backend: Backend;
}

/** What preparing needs of the run, besides. */
export interface PreparationHost extends CallHost {
  /** What this preparation found when the run first did it. */
  discoveredBefore(name: string): Record<string, Discovered> | undefined;
}

function denied({ name }: Preparation, why: string, hint: string): CtxError {
  return new CtxError("preparation_denied", `${name} was denied: ${why}`, { hint });
}

/** Checked at every start, since the operator's policy may have changed after an approval. */
function checkAuthority(host: CallHost, step: Preparation): void {
  const lacking = step.capabilities.filter((capability) => host.authority[capability] === "denied");
  if (lacking.length === 0) return;
  const { approved, reason } = host.decisionOn(step.name) ?? {};
  const also = approved === false && reason ? `, and the operator refused it: ${reason}` : "";
  throw denied(
    step,
    `this run does not have ${lacking.join(" or ")}${also}`,
    "see `ctx agent permissions NAME`",
  );
}

async function authorize(host: CallHost, step: Preparation, tools: string[]): Promise<void> {
  const { name, capabilities } = step;
  const { approved, via, reason } = await host.approve({
    call_id: name,
    tool: name,
    arguments: step.arguments,
    capabilities: capabilities.filter((capability) => host.authority[capability] === "approval"),
    warning: step.warning,
  }, tools);
  if (approved) return;
  const why = via === "mode"
    ? "it needs an approval, and nobody can give one"
    : reason ?? "the operator refused it";
  throw denied(step, why, `to allow it, run on a terminal or pass --approve ${tools[0]}`);
}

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

async function prepareGroup(host: PreparationHost, step: Preparation, tools: Unready[]) {
  checkAuthority(host, step);
  const before = host.discoveredBefore(step.name);
  if (!before || step.approveEachTime) {
    await authorize(
      host,
      step,
      tools.map(({ plan }) => plan.name),
    );
  }
  host.checkCancelled();
  host.record({ type: "preparation_started", call_id: step.name });
  host.commit();
  const found: [string, Discovered][] = [];
  for (const { plan, backend } of tools) {
    const discovered = redactDeep(await backend.prepare?.(host.signal), host.redact);
    if (!discovered) continue;
    const earlier = before && own(before, plan.name);
    checkFit(plan, discovered, earlier);
    // The first description stays, so that a resumed run sends the same request.
    found.push([plan.name, earlier ?? discovered]);
  }
  host.record({
    type: "preparation_finished",
    call_id: step.name,
    tools: Object.fromEntries(found),
  });
  return found;
}

/** Runs each preparation that the tools need, under its own approval. Throws if one cannot work. */
export async function prepareTools(
  host: PreparationHost,
  tools: readonly Unready[],
): Promise<Toolbox> {
  const discovered = new Map<string, Discovered>();
  for (const group of Map.groupBy(tools, ({ plan }) => plan.preparation?.name).values()) {
    const step = group[0]!.plan.preparation;
    for (const [name, found] of step ? await prepareGroup(host, step, group) : []) {
      discovered.set(name, found);
    }
  }
  return new Map(
    tools.map((
      { plan, backend },
    ) => [plan.name, new ReadyTool(plan, backend, discovered.get(plan.name))]),
  );
}
