// What a store keeps beside a run's events to find it and to sum it, worked out here once so that
// every store gives the same answers.
import { isObject, own } from "../base/json.ts";
import type { EventOf } from "../core/events.ts";
import { usageOf } from "../core/fold.ts";
import { modelOf } from "../core/record.ts";
import { addUsage, NO_USAGE, type RunState } from "../core/state.ts";
import type { Identity } from "../resolve/identity.ts";
import type { Listing, Spent } from "./journal.ts";

const MINUTE_MS = 60_000;

/** Text with no differences of case, Unicode form or spacing left. It holds no control character. */
export function searchable(text: string): string {
  // Through lower case to upper, so that ß, ẞ and ss meet, as do σ and ς. İ leaves a dot behind.
  return text.toWellFormed().normalize("NFKC").toLowerCase().replaceAll("i\u0307", "i")
    .toUpperCase().normalize().replace(/[\s\p{Cc}]{2,}|[^\S ]|\p{Cc}/gu, " ").trim();
}

export function listingOf({ start, output }: RunState): Listing {
  // A model may write JSON with escapes, and people search for the letters.
  const answer = output?.structured ? JSON.stringify(JSON.parse(output.text)) : output?.text ?? "";
  return {
    model: modelOf(start),
    started: Date.parse(start.at),
    batch: start.batch?.id,
    // No search has a line break, so none matches across the two.
    text: `${searchable(start.input)}\n${searchable(answer)}`,
  };
}

/** What a run spent without its children, minute by minute: it may go on days after its start. */
export function spendingOf({ start, events }: RunState): Spent[] {
  const all = [{ at: Date.parse(start.at), runs: 1, usage: NO_USAGE }];
  for (const event of events) {
    if (!("usage" in event)) continue;
    const [last, at] = [all.at(-1)!, Date.parse(event.at)];
    if (Math.floor(at / MINUTE_MS) === Math.floor(last.at / MINUTE_MS)) {
      last.usage = addUsage(last.usage, usageOf(event));
    } else all.push({ at, runs: 0, usage: usageOf(event) });
  }
  return all;
}

/**
 * The alias for a run of format 1, which stored one only if `--model` gave it. Otherwise the
 * provider's name for the model stands in.
 */
export function formerAlias(
  plan: Identity,
  root: EventOf<"run_started">,
  { agent }: EventOf<"run_started">,
): string {
  const nameOf = (agent: string) => {
    const settings = own(plan.agents, agent)?.model;
    return isObject(settings) ? String(settings.model ?? settings.provider) : "unknown";
  };
  return root.model !== undefined && nameOf(agent) === nameOf(root.agent)
    ? root.model
    : nameOf(agent);
}
