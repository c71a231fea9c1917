// What stands between a batch's runs and their models.
import { abortable } from "../base/async.ts";
import { estimateInput } from "../core/tokens.ts";
import { askModel } from "../runtime/ask_model.ts";
import type { Purse } from "./purse.ts";
import type { OffTheClock, Throttle } from "./throttle.ts";

/** `askModel`, within the batch's cap and its rate. If it only waited, the run decides afresh. */
export function gated(throttle: Throttle, purse: Purse | undefined): typeof askModel {
  return async (given, action) => {
    const { session, state, tree, signal, plan: { agent: { model } } } = given;
    const offTheClock: OffTheClock = (wait) => tree.clock.paused(wait);
    const modelOf = () => throttle.around(session.modelOf(state), offTheClock);
    const run = { ...given, session: { ...session, modelOf } };
    if (!purse || !model.price) return await askModel(run, action);

    const { request, intent } = action;
    const input_tokens = intent.holds?.input_tokens || estimateInput(state, request);
    const most = request.maxOutputTokens ?? model.max_output_tokens ?? Infinity;
    const hold = purse.hold(model, input_tokens, most);
    if (hold instanceof Promise) return await offTheClock(() => abortable(hold, signal));
    // `share` says that the limit is only this request's part of the cap, so a response that it
    // cuts off is continued rather than failed.
    const limited = hold.output_tokens >= most ? action : {
      ...action,
      request: { ...request, maxOutputTokens: hold.output_tokens },
      intent: { ...intent, holds: { input_tokens, ...hold, share: true as const } },
    };
    const before = state.usage.cost_usd ?? 0;
    try {
      await askModel(run, limited);
    } finally {
      purse.settle(hold, (state.usage.cost_usd ?? 0) - before);
    }
  };
}
