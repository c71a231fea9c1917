// What a run is told besides its agent's prompt and its input. It is pinned in the run's first
// event, so a resume sends the same request whatever has changed since.
import { count } from "../base/text.ts";
import type { EventBody } from "../core/events.ts";
import type { Budgets } from "../core/plan.ts";
import { seal } from "../journal/blobs.ts";
import type { OwnedTree } from "./owned_tree.ts";
import { pin } from "./pinned.ts";
import type { Session } from "./session.ts";

const SYSTEMS: Record<string, string> = { linux: "Linux", darwin: "macOS", windows: "Windows" };

/** It has the day but no time, so that a day's runs share a provider's cache. */
function situation(budgets: Budgets, now: Date): string {
  const local = new Date(now.getTime() - now.getTimezoneOffset() * 60_000);
  const day = `${local.toUTCString().slice(0, 3)} ${local.toISOString().slice(0, 10)}`;
  const limits = [
    count(budgets.max_turns, "turn"),
    count(budgets.timeout_seconds, "second"),
    budgets.max_total_tokens && `${budgets.max_total_tokens} tokens`,
    budgets.max_cost_usd && `$${budgets.max_cost_usd}`,
  ].filter(Boolean).join(", ");
  return `Today: ${day}. System: ${SYSTEMS[Deno.build.os] ?? Deno.build.os}. ` +
    `Your budget: ${limits}. Near its end, a [ctx: …] note tells you to conclude.`;
}

/** What the project adds to the prompt of `agent`, as it is now. */
export async function pinInstructions(session: Session, tree: OwnedTree, agent: string) {
  const found = await session.instructionsOf(agent);
  if (!found?.text) return;
  const { pinned, bytes } = await pin(found.text, found.shown);
  tree.keep(pinned.blob, () => seal(bytes, session.secrets));
  return Object.assign(pinned, found.skills.length ? { skills: true as const } : {});
}

/** The context of a run of `agent` that starts now. `tree` is given the blob that it needs. */
export async function pinContext(
  session: Session,
  tree: OwnedTree,
  agent: string,
  input: string,
): Promise<Pick<EventBody<"run_started">, "harness" | "situation" | "instructions">> {
  return {
    instructions: await pinInstructions(session, tree, agent),
    harness: await session.harnessOf(agent, input),
    situation: situation(session.plan.agents.get(agent)!.budgets, new Date()),
  };
}
