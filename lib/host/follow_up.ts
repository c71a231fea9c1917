// Which conversation a follow-up or a fork goes on from.
import { InputError } from "../base/errors.ts";
import type { Workspace } from "../config/workspace.ts";
import type { Continues } from "../core/events.ts";
import { pointerTo } from "../core/inheritance.ts";
import { recordOf } from "../core/record.ts";
import { rootOf, type RunState, subtree, uncertainCall } from "../core/state.ts";
import type { Journal } from "../journal/journal.ts";
import { stateOf } from "../journal/rows.ts";
import { ownedError, RunRefused } from "../runtime/take_over.ts";

/** A run to go on from: at its end, or after its event `from`. */
export interface ContinueFrom {
  runId: string;
  from?: number;
}

/** Throws unless the run is a conversation with `agent`. */
export function requireAgent({ id, start }: RunState, agent: string): void {
  if (start.agent === agent) return;
  const message = `the run ${id} is a conversation with ${start.agent}, not ${agent}`;
  throw new InputError("usage", message, { hint: `go on with ${start.agent}, or start a new run` });
}

/** The alias that a run was given in place of its agent's own, if the config still has it. */
export function keptModel({ config }: Workspace, { start }: RunState): string | undefined {
  return Object.hasOwn(config.models, start.model ?? "") ? start.model : undefined;
}

/** The pointer for a follow-up by `agent`. Throws `RunRefused` while it could repeat an effect. */
export async function pointerFor(
  journal: Journal,
  agent: string,
  { runId, from }: ContinueFrom,
): Promise<Continues> {
  const tree = await journal.read(runId);
  const earlier = stateOf(tree);
  const { id, events: { length } } = earlier;
  const root = rootOf(earlier);
  requireAgent(earlier, agent);
  if (from !== undefined && !(Number.isInteger(from) && from >= 1 && from <= length)) {
    throw new InputError("usage", `the run ${id} has no event ${from}`, {
      hint: `give one from 1 to ${length}; \`ctx agent inspect ${id}\` shows them`,
    });
  }
  if (tree.owned && !root.final) throw await ownedError(journal, root.id);
  const call = subtree(root).map(uncertainCall).find(Boolean);
  if (!call) return pointerTo(earlier, from ?? length);
  const record = recordOf(root);
  throw new RunRefused(
    "needs_reconciliation",
    `nothing can go on from the run ${id} yet: its call ${call.id} of ${call.name} may or may not have had its effect`,
    record.pending.length
      ? `find out which and tell \`ctx agent reconcile\`; or end the run with \`ctx agent cancel ${root.id}\`, and the model is told to check`
      : `\`ctx agent resume ${root.id}\` finds that out`,
    record,
  );
}
