// Keeps a staged run's journal and its copy in step: after each call that may write, the journal gets
// what changed, or the copy goes back to what the journal has.
import type { PrivateCopy } from "../changes/copy.ts";
import { type Difference, excessOf } from "../changes/snapshot.ts";
import { touchedBy } from "../core/changes.ts";
import type { FileChange } from "../core/events.ts";
import { finished, saidBy } from "../core/result.ts";
import { rootOf } from "../core/state.ts";
import type { ActiveRun } from "./active_run.ts";
import { keepEdits } from "./results.ts";
import { toolNamed } from "./run_plan.ts";
import type { Session } from "./session.ts";
import { isApart, isFileEdit, isUnfenced } from "./staging_rules.ts";

/** Takes differences into the copy's snapshot, and their bytes into the tree's next commit. */
export async function keepChanges(
  run: Pick<ActiveRun, "tree" | "session">,
  { snapshot }: PrivateCopy,
  differences: readonly Difference[],
): Promise<FileChange[]> {
  return keepEdits(run, await snapshot.edits(differences))
    .map((change) => snapshot.walker.ignores(change.path) ? { ...change, ignored: true } : change);
}

export function copyWatch(session: Session, copy: PrivateCopy): Session["watch"] {
  return async (run, { id: call_id, tool: { spec, repeatable, contained } }, edits) => {
    const { state, tree } = run;
    const tool = toolNamed(session.plan, state.start.agent, spec.name);
    if (repeatable || isApart(tool)) return;
    if (isUnfenced(tool)) copy.ignored.fill();
    else if (tool.sandbox) copy.ignored.seed();
    const isBackedUp = Boolean(contained && tool.sandbox) && copy.backUp();
    const steps = touchedBy(rootOf(state)).length;
    await copy.begin({ runId: state.id, callId: call_id, steps, isBackedUp });
    const only = isFileEdit(tool) ? edits?.map(({ path }) => path) : undefined;
    if (!only) copy.snapshot.distrustNewest();
    const rollBack = () => copy.rollBack(copy.lastCall());

    return {
      async finish(result) {
        const failed = (why: string) => {
          const status = result.status === "ok" ? "error" : result.status;
          return { ...finished(call_id, status, `${why}${saidBy(result)}`), touched: [] };
        };
        if (contained && result.status !== "ok") {
          rollBack();
          return failed(only ? "" : "whatever the call changed was rolled back. ");
        }
        const differences = copy.snapshot.compare(only);
        const excess = excessOf(differences);
        if (excess) {
          rollBack();
          return failed(
            `the call's changes to files were rolled back, as ${excess}; ` +
              "write such output to a path that .gitignore lists. It gave: ",
          );
        }
        const touched = await keepChanges(run, copy, differences);
        const stay = only && touched.filter(({ ignored }) => ignored).map(({ path }) => path);
        const note = stay?.length
          ? `\n[git ignores ${stay.join(", ")}, so this will not be applied]`
          : "";
        const unrecorded = copy.snapshot.whyLeftOut();
        const lost = unrecorded ? `\n[${unrecorded}, so that will not be applied]` : "";
        const output = result.output + note + lost;
        return { ...result, output, touched, ...unrecorded && { unrecorded } };
      },
      async cutShort() {
        const differences = contained ? undefined : copy.snapshot.compare();
        if (!differences || excessOf(differences)) return rollBack();
        const touched = await keepChanges(run, copy, differences);
        if (touched.length) tree.record(state, { type: "files_changed", call_id, touched });
      },
    };
  };
}
