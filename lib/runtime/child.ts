import type { JsonObject } from "../base/json.ts";
import type { ActiveRun } from "./active_run.ts";
import { pinContext } from "./context.ts";
import { childPlan } from "./run_plan.ts";

/** Drives the child of a call, from its start or from where it stopped. `next` reads how it ends. */
export async function runChild(run: ActiveRun, id: string, args: JsonObject): Promise<void> {
  const { session, tree, state: parent } = run;
  let state = parent.children.get(id);
  if (state) tree.record(state, { type: "run_resumed" });
  else {
    const [agent, input] = [String(args.agent), String(args.input)];
    state = tree.start(crypto.randomUUID(), {
      type: "run_started",
      agent,
      input,
      alias: session.plan.agents.get(agent)!.model.alias,
      ...await pinContext(session, tree, agent, input),
      plan: parent.start.plan,
      parent_id: parent.id,
      parent_call_id: id,
    }, { parent });
  }
  const plan = childPlan(session.plan, run.plan, state.start.agent);
  // If the child's stop cannot be committed, the parent's next commit meets the same fault.
  await run.drive({ ...run, state, plan }).catch(() => {});
}
