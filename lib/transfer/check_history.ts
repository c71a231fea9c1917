// Whether the loop could have written a history. The fold trusts its own journal in ways that a
// file must not be trusted, so each rule here closes a way to mislead a resume or an approver.
import { CtxError } from "../base/errors.ts";
import { fingerprint } from "../base/hash.ts";
import { isObject, own, parseJson } from "../base/json.ts";
import type { RunEvent } from "../core/events.ts";
import { apply, fold, type RunHistory } from "../core/fold.ts";
import { continuesOf } from "../core/inheritance.ts";
import { bindingIn } from "../core/listed_as.ts";
import { DELEGATE, MAX_DELEGATION_DEPTH, REOPEN } from "../core/plan.ts";
import { isPreparation, openCalls, type RunState } from "../core/state.ts";
import type { Identity } from "../resolve/identity.ts";
import { allRuns, type History, inheritedIn } from "./history.ts";

function isRepeatable(plan: Identity, agent: string, tool: string): unknown {
  const capabilities = bindingIn(plan, agent, tool)?.capabilities;
  return tool === REOPEN || (isObject(capabilities) ? capabilities.repeatable : undefined);
}

/** Why `event` cannot follow `state`, beyond what the fold checks. */
function eventFault(plan: Identity, state: RunState, event: RunEvent): string | undefined {
  switch (event.type) {
    case "model_responded":
      return event.calls.some(({ id }) => isPreparation(id)) ? "a call id is reserved" : undefined;
    case "approval_requested": {
      const next = openCalls(state)[0];
      const fits = isPreparation(event.call_id)
        ? event.tool === event.call_id
        : event.call_id === next?.id && event.tool === next.name;
      return fits ? undefined : "it asks about a call that is not next";
    }
    case "preparation_started":
    case "preparation_finished":
      return isPreparation(event.call_id) ? undefined : "it names no preparation";
    case "tool_started":
      if (state.calls.get(event.call_id)?.name !== event.tool) return "no such call was made";
      if (event.repeatable === isRepeatable(plan, state.start.agent, event.tool)) return;
      return "it disagrees with the plan on whether the call can be repeated";
    case "run_completed":
      if (event.structured) parseJson(event.output, "its structured output");
      return;
    case "run_started":
    case "run_resumed":
    case "model_requested":
    case "approval_decided":
    case "tool_finished":
    case "files_changed":
    case "tool_withdrawn":
    case "tool_reconciled":
    case "context_compacted":
    case "context_summarized":
    case "budget_warned":
    case "output_rejected":
    case "output_continued":
    case "run_paused":
    case "run_failed":
    case "run_cancelled":
      return;
  }
  event satisfies never;
}

function damaged(why: string): CtxError {
  return new CtxError("damaged_run", why);
}

function checkedState(plan: Identity, { id, events }: RunHistory): RunState {
  const state = fold(id, events.slice(0, 1));
  for (const event of events.slice(1)) {
    const fault = eventFault(plan, state, event);
    if (fault) throw damaged(`the run's event ${event.sequence} is invalid: ${fault}`);
    apply(state, event);
  }
  return state;
}

function isDelegated(plan: Identity, parent: RunState, { start }: RunState): boolean {
  const call = parent.calls.get(start.parent_call_id ?? "");
  const allowed = own(plan.agents, parent.start.agent)?.delegation;
  return call?.name === DELEGATE && call.started?.arguments.agent === start.agent &&
    Array.isArray(allowed) && allowed.includes(start.agent) && start.run_key === undefined &&
    !start.continues && !start.staged;
}

/** Throws unless these are a tree of runs of the plan. */
function checkTree({ plan, runs }: History): void {
  const hash = fingerprint(plan);
  const seen = new Map<string, { state: RunState; depth: number }>();
  const delegations = new Set<string>();
  for (const run of runs) {
    const state = checkedState(plan, run);
    const { agent, parent_id, parent_call_id } = state.start;
    if (seen.has(run.id)) throw damaged(`it holds the run ${run.id} twice`);
    if (state.start.plan !== hash || !own(plan.agents, agent)) {
      throw damaged(`the run ${run.id} does not belong to its plan`);
    }
    const parent = seen.get(parent_id ?? "");
    const delegation = `${parent_id} ${parent_call_id}`;
    const isPlaced = parent
      ? isDelegated(plan, parent.state, state) && !delegations.has(delegation) &&
        parent.depth < MAX_DELEGATION_DEPTH
      : seen.size === 0 && parent_id === undefined && parent_call_id === undefined;
    if (!isPlaced) throw damaged(`no call in the tree started the run ${run.id}`);
    delegations.add(delegation);
    seen.set(run.id, { state, depth: parent ? parent.depth + 1 : 0 });
  }
}

/** Throws unless each tree is whole, and each goes on from the one before it. */
export function checkHistory(history: History): void {
  const trees = [...history.earlier ?? [], history];
  trees.forEach(checkTree);
  const runs = allRuns(history);
  if (new Set(runs.map(({ id }) => id)).size < runs.length) throw damaged("it holds a run twice");
  let wanted = continuesOf(history.runs[0]!.events);
  for (const { plan, runs } of history.earlier?.toReversed() ?? []) {
    const run = runs.find(({ id }) => id === wanted?.run);
    if (!run || plan.workspace !== history.plan.workspace) {
      throw damaged("an earlier run is not its own");
    }
    wanted = continuesOf(run.events);
  }
  fold("", history.runs[0]!.events, undefined, inheritedIn(history));
}
