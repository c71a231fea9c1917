// Records what sandboxed programs change in the workspace itself, so that diff and undo cover them.
import { Pack } from "../changes/pack.ts";
import { excessOf, Snapshot } from "../changes/snapshot.ts";
import { Walker } from "../changes/walk.ts";
import { runsDir } from "../config/state_dir.ts";
import type { FileChange } from "../core/events.ts";
import type { ActiveRun } from "./active_run.ts";
import { keepEdits } from "./results.ts";
import { toolNamed } from "./run_plan.ts";
import type { Session, Watch } from "./session.ts";
import type { Workplace } from "./workplace.ts";

function watchOf(run: ActiveRun, call_id: string, snapshot: Snapshot): Watch {
  async function changes(): Promise<{ touched?: FileChange[]; unrecorded?: string }> {
    const differences = snapshot.compare();
    const unrecorded = excessOf(differences);
    if (unrecorded) return { unrecorded };
    const touched = keepEdits(run, await snapshot.edits(differences));
    const why = snapshot.whyLeftOut();
    return { touched, ...why && { unrecorded: why } };
  }
  return {
    finish: async (result) => ({ ...result, ...await changes() }),
    async cutShort() {
      const { touched } = await changes();
      if (touched?.length) run.tree.record(run.state, { type: "files_changed", call_id, touched });
    },
  };
}

export function watchedWorkspace(session: Session): Workplace {
  const { workspace } = session.site;
  let snapshot: Snapshot | undefined;

  const watch: Session["watch"] = (run, { id, tool: { spec, repeatable } }) => {
    const tool = toolNamed(session.plan, run.state.start.agent, spec.name);
    if (repeatable || !tool?.sandbox) return;
    snapshot ??= new Snapshot(new Walker(workspace), Pack.temporary(runsDir(workspace)!), false);
    // What has changed since the last program is someone else's work, or is recorded already.
    snapshot.absorb(snapshot.compare());
    snapshot.whyLeftOut();
    return watchOf(run, id, snapshot);
  };
  return {
    session: { ...session, watch },
    [Symbol.asyncDispose]: () => Promise.resolve(snapshot?.pack[Symbol.dispose]()),
  };
}
