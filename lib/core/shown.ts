// Which parts of the workspace a run's model was given.
import type { Passage } from "./events.ts";
import { REOPEN } from "./plan.ts";
import { type CallState, type RunState, subtree } from "./state.ts";

/** A result that gave way to a stub before it was ever sent counts once all of it is reopened. */
function wasSent({ calls }: RunState, { result, unread, number }: CallState): boolean {
  if (!result || result.truncated) return false;
  if (!unread) return true;
  const pages = calls.values().filter(({ name, started }) =>
    name === REOPEN && started?.arguments.result === number
  ).map((page) => page.result?.output ?? "");
  return [...new Set(pages)].join("").length >= result.output.length;
}

/** From its prompt, attachments and results, those of its children, and the runs that it follows. */
export function passagesShown(state: RunState): Passage[] {
  return subtree(state).flatMap((run) => [
    ...run.inherited?.shown ?? [],
    ...run.start.instructions?.shown ?? [],
    ...run.start.attached?.shown ?? [],
    ...run.calls.values().flatMap((call) => wasSent(run, call) && call.result!.shown || []),
  ]);
}
