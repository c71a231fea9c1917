import { CtxError, InputError } from "../base/errors.ts";
import { unfinished } from "../core/ending.ts";
import { refold } from "../core/fold.ts";
import { recordOf, type RunRecord } from "../core/record.ts";
import type { RunState } from "../core/state.ts";
import { inheritedBy } from "../journal/earlier.ts";
import type { Journal } from "../journal/journal.ts";
import { type Identity, identityChanges, planIdentity } from "../resolve/identity.ts";
import { type Plan, whyNotResumable } from "../resolve/plan.ts";
import { driveTree } from "./drive_tree.ts";
import type { ResumeOptions } from "./options.ts";
import type { OwnedTree } from "./owned_tree.ts";
import { checkApproveNames, type Session } from "./session.ts";
import { traced } from "./tracing.ts";
import { workplaceOf } from "./workplace.ts";
import { ownedError, RunRefused, takeOver } from "./take_over.ts";

/** Where a resume gets today's plan for a run, and then a session for it. The caller closes that. */
export interface SessionSource {
  plan(start: RunState["start"]): Plan;
  session(plan: Plan): Promise<Session>;
}

function refusal(root: RunState, code: string, why: string, hint: string): RunRefused {
  return new RunRefused(code, `the run ${root.id} cannot resume: ${why}`, hint, recordOf(root));
}

/** Today's plan for the tree, provided that it is the plan that the tree started with. */
function samePlan(source: SessionSource, root: RunState, identity: Identity): Plan {
  const changed = (changes: string[]) =>
    refusal(
      root,
      "plan_changed",
      `its plan changed${changes.map((change) => `\n  ${change}`).join("")}`,
      `change that back and resume again, or go on under today's plan with \`ctx agent continue ${root.id} INPUT\``,
    );
  let plan: Plan;
  try {
    plan = source.plan(root.start);
  } catch (error) {
    throw error instanceof InputError ? changed(error.message.split("\n")) : error;
  }
  const changes = identityChanges(identity, planIdentity(plan));
  if (changes.length) throw changed(changes.map(({ description }) => description));
  return plan;
}

/** Stops at a call that may have had its effect. Only the operator can say whether it did. */
async function refuseIfUncertain(tree: OwnedTree, root: RunState): Promise<void> {
  const call = recordOf(root).pending.find(({ reason }) => reason === "uncertain");
  if (!call) return;
  for (const run of unfinished(root)) {
    if (run.status === "needs_reconciliation") continue;
    tree.record(run, { type: "run_paused", status: "needs_reconciliation" });
  }
  await tree.commit();
  throw refusal(
    root,
    "needs_reconciliation",
    `its call ${call.call_id} of ${call.tool} started and never finished, so it may or may not have had its effect`,
    `find out which, tell \`ctx agent reconcile\`, then resume ${root.id}`,
  );
}

/**
 * Goes on with a tree from its journal. A completed run is given back as it is. Throws
 * {@link RunRefused} when the run cannot go on.
 */
export async function resumeTree(
  journal: Journal,
  rootId: string,
  source: SessionSource,
  options: ResumeOptions,
): Promise<RunRecord> {
  await using taken = await takeOver(journal, rootId, options.onEvent);
  if (!taken) throw await ownedError(journal, rootId);
  const { tree, root, identity } = taken;
  if (root.status === "completed") return recordOf(root);
  if (root.final) {
    const why = `it has ended for good (${root.error?.message})`;
    throw refusal(
      root,
      "not_resumable",
      why,
      `go on from it with \`ctx agent continue ${root.id} INPUT\``,
    );
  }
  const plan = samePlan(source, root, identity);
  const obstacle = options.restartMcp ? undefined : whyNotResumable(plan);
  if (obstacle) {
    const hint =
      "if its servers keep no state, resume with --restart-mcp; otherwise use `ctx agent continue`";
    throw refusal(root, "not_resumable", obstacle, hint);
  }
  await refuseIfUncertain(tree, root);
  checkApproveNames(plan, options.approve);

  const session = await source.session(plan);
  const inherited = await inheritedBy(journal, root.start.continues);
  if (inherited) refold(root, root.events, inherited);
  await using place = await workplaceOf(session, tree, root)
    .catch((error) => {
      const isOfBase = error instanceof CtxError && error.code === "base_changed";
      throw isOfBase ? refusal(root, error.code, error.message, error.hint!) : error;
    });
  using _trace = await traced(session, root, identity, options);
  tree.record(root, { type: "run_resumed" });
  await driveTree(place.session, tree, root, {
    ...options,
    approvals: options.approvals ?? "pause",
  });
  (options.stoppedAs ?? place.stoppedAs)?.(root);
  if (root.status === "needs_reconciliation") await refuseIfUncertain(tree, root);
  return recordOf(root);
}
