// The one loop, for new, resumed and replayed runs: ask `next` what to do, commit the intent, do it,
// and record what came of it.
import { abortable } from "../base/async.ts";
import { CtxError } from "../base/errors.ts";
import { explain } from "../base/explain.ts";
import type { Action } from "../core/action.ts";
import { budgetError } from "../core/budgets.ts";
import { failure } from "../core/ending.ts";
import type { EventBody } from "../core/events.ts";
import { next } from "../core/next.ts";
import { ModelError } from "../models/model.ts";
import { type ActiveRun, Stopped } from "./active_run.ts";
import { awaitDecision } from "./approvals.ts";
import { askModel } from "./ask_model.ts";
import { settle, startCalls } from "./calls.ts";
import { pinnedText } from "./pinned.ts";
import { prepare } from "./prepare.ts";

/** The calls that a run has in flight. Each records its own result. */
interface InFlight {
  add(calls: Promise<void>[]): void;
  all: Set<Promise<void>>;
}

async function perform(run: ActiveRun, action: Action, inFlight: InFlight): Promise<void> {
  switch (action.do) {
    case "record":
      run.tree.record(run.state, action.event);
      // Someone else may have answered first, and the commit finds that out.
      return action.event.type === "approval_decided" ? await run.tree.commit() : undefined;
    case "prepare":
      return await prepare(run, action.step);
    case "ask_model":
      return await (run.options.askModel ?? askModel)(run, action);
    case "call":
      return inFlight.add(await startCalls(run, action.calls));
    case "settle":
      return await settle(run, action.call);
    case "wait":
      if (action.for !== "approval") {
        const change = action.for === "result" ? Promise.race(inFlight.all) : run.tree.changed();
        return await abortable(change, run.signal);
      }
      if (action.recheck) await perform(run, action.recheck, inFlight);
      return await awaitDecision(run);
    case "stop":
      return;
  }
  action satisfies never;
}

/** How a run stops when `reason` broke its loop. */
function stopEvent({ state, session: { redact } }: ActiveRun, reason: unknown): EventBody {
  if (reason instanceof Stopped) {
    const { by } = reason;
    return by === undefined
      ? { type: "run_paused", status: "interrupted" }
      : { type: "run_cancelled", by };
  }
  const { code, message, hint } = explain(reason);
  const error = { code, message: redact(message), hint: hint && redact(hint) };
  return failure(state, error, reason instanceof ModelError && reason.filtered);
}

/** Drives a run until it stops, and commits how. */
export async function drive(given: ActiveRun): Promise<void> {
  const { plan, state, tree } = given;
  const stop = new AbortController();
  const run = { ...given, signal: AbortSignal.any([given.signal, stop.signal]) };
  const deadline = state.start.active_ms + plan.agent.budgets.timeout_seconds * 1000;
  using _alarm = tree.clock.alarm(deadline, () => {
    const { code, message, hint } = budgetError(plan.agent, "timeout_seconds");
    stop.abort(new CtxError(code, message, { hint }));
  });
  const all = new Set<Promise<void>>();
  const add = (calls: Promise<void>[]) =>
    calls.forEach((call) => {
      const settled = call.catch((error) => stop.abort(error)).then(() => void all.delete(settled));
      all.add(settled);
    });
  try {
    const { instructions } = state.start;
    if (instructions) run.plan = { ...plan, instructions: await pinnedText(tree, instructions) };
    for (let action; (action = next(run.plan, state)).do !== "stop";) {
      // An answer that is in hand is kept, whatever has happened since.
      if (action.do !== "record" || action.event.type !== "run_completed") {
        run.signal.throwIfAborted();
      }
      await perform(run, action, { add, all });
    }
  } catch (thrown) {
    stop.abort(thrown);
    await Promise.all(all);
    if (!state.final) tree.record(state, stopEvent(run, run.signal.reason));
  }
  await Promise.all(all);
  await tree.commit();
}
